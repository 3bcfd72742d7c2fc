// Package openshift follows the conventions of ClusterOperator and ClusterVersion.
//
// A new operator declares its checks in a [Policy]. One built on library-go
// keeps its FooDegraded conditions, which a [Union] rolls up into its
// ClusterOperator; package librarygo has the controllers for that. [ClusterFailing] sums up a
// whole cluster.
package openshift

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/condkit/condkit/conditions"
)

// The five types of a ClusterOperator. It has no Failing, and a ClusterVersion has no Degraded.
const (
	Available                    = conditions.Positive(configv1.OperatorAvailable)
	Progressing                  = conditions.Neutral(configv1.OperatorProgressing)
	Degraded                     = conditions.Negative(configv1.OperatorDegraded)
	Upgradeable                  = conditions.Positive(configv1.OperatorUpgradeable)
	EvaluationConditionsDetected = conditions.Negative(configv1.EvaluationConditionsDetected)
)

const (
	degradedGrace    = 2 * time.Minute // library-go's inertia
	degradedRecovery = time.Minute
	// healthyGap ends an input's trouble for a Union, which so stays as quiet as library-go while nodes reboot in turn.
	healthyGap       = time.Minute
	progressDeadline = 20 * time.Minute // what openshift/api allows for a version change
)
