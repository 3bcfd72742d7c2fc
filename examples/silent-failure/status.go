package main

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	webhookAvailable       conditions.Positive = "WebhookAvailable"
	credentialsProvisioned conditions.Positive = "CredentialsProvisioned"
	rootSecretPresent      conditions.Positive = "RootSecretPresent"
)

func policy() merge.Policy {
	return openshift.Policy(openshift.Leaves{
		Available: []merge.Leaf{{Type: webhookAvailable}},
		// Past its deadline, waiting is no longer Progressing but Degraded.
		Progressing: []merge.Leaf{{Type: credentialsProvisioned, Deadline: 15 * time.Minute}},
		// Without the root Secret nothing new can be issued. Until something is asked for, only an upgrade minds.
		Upgradeable: []merge.Leaf{{Type: rootSecretPresent}},
	})
}

// cluster is what the operator would read from its cache.
type cluster struct {
	cloud         string
	webhook       *appsv1.Deployment
	hasRootSecret bool
	requests      map[string]request
}

type request struct {
	cloud       string
	provisioned bool
}

// observe is one pass. Each error goes into a condition, not only into the log.
func (c *cluster) observe() []metav1.Condition {
	rootErr := c.readRootSecret()
	outcomes := map[string]error{}
	for name, r := range c.requests {
		switch {
		case r.cloud != c.cloud: // it does not apply here, so it is not counted
		case r.provisioned:
			outcomes[name] = nil
		case rootErr != nil:
			outcomes[name] = fmt.Errorf("reading the root credentials: %w", rootErr)
		default:
			outcomes[name] = reasons.Pending.Errorf("the cloud has not issued it yet")
		}
	}
	return []metav1.Condition{
		webhookAvailable.FromError(conditions.CheckAvailable(c.webhook)),
		conditions.AggregateErrors(credentialsProvisioned, outcomes, conditions.AggregateOptions{Label: "provisioned"}),
		rootSecretPresent.FromError(rootErr),
	}
}

func (c *cluster) readRootSecret() error {
	if !c.hasRootSecret {
		return apierrors.NewNotFound(corev1.Resource("secrets"), c.cloud+"-credentials")
	}
	return nil
}
