package main

import (
	"context"

	routeclient "github.com/openshift/client-go/route/clientset/versioned"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/management"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
)

type webController struct {
	settings
	operator  v1helpers.OperatorClient
	kube      kubernetes.Interface
	routes    routeclient.Interface
	workloads workload.Collector
	balancers lbstatus.Collector
	versions  status.VersionGetter
	status    *librarygo.Publisher
}

func (c *webController) sync(ctx context.Context, syncCtx factory.SyncContext) (err error) {
	pass := c.status.Begin(syncCtx)
	defer pass.End(ctx, &err)
	spec, _, _, err := c.operator.GetOperatorState()
	if err != nil {
		return err
	}
	if !management.IsOperatorManaged(spec.ManagementState) {
		c.versions.SetVersion("operator", c.release) // No roll-out will come, and the upgrade must go on.
		return nil
	}

	apply := metav1.ApplyOptions{FieldManager: name, Force: true}
	deployment, err := c.kube.AppsV1().Deployments(c.namespace).Apply(ctx, c.deployment(), apply)
	if err != nil {
		return err
	}
	service, err := c.kube.CoreV1().Services(c.namespace).Apply(ctx, c.service(), apply)
	if err != nil {
		return err
	}
	route, err := c.routes.RouteV1().Routes(c.namespace).Apply(ctx, c.route(), apply)
	if err != nil {
		return err
	}

	rollout := c.workloads.Check(ctx, deployment)
	if pass.Step(RolledOut, rollout) {
		c.versions.SetVersion("operator", c.release)
	}
	if conditions.CheckAvailable(deployment) == nil {
		pass.Step(Serving, nil)
		pass.Step(Responding, healthz.Prober{Client: c.prober}.Check(ctx, "http://"+name+"."+c.namespace+".svc/readyz"))
	} else {
		pass.Step(Serving, rollout) // It names the pods' fault.
	}
	pass.Step(LoadBalancerReady, c.balancers.Check(ctx, service))
	pass.Step(RouteAdmitted, routestatus.Check(route))
	return nil
}
