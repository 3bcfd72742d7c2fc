package lint

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/condkit/condkit/internal/object/loose"
)

// kind is what the package knows of a kind's own conditions.
type kind struct {
	name, group string
	profile     Profile
	types       map[string]polarity
	closed      bool              // other types are private to their writer, and not judged
	rollsOut    bool              // Progressing is False when a roll-out has failed
	lacks       map[string]string // a type that the kind does not have, and what it has instead
	requires    []string
	waits       []string // reasons that the API defines, and whose words do not show that they are waits
}

var kinds = map[string]kind{
	"ClusterOperator": {
		group: "config.openshift.io", profile: OpenShift, closed: true,
		types: map[string]polarity{
			"Available": positive, "Upgradeable": positive, "Degraded": negative, "Failing": negative,
			"Progressing": neutral,
		},
		lacks:    map[string]string{"Failing": "Degraded", "Ready": "Available"},
		requires: []string{"Available", "Progressing", "Degraded"},
	},
	"ClusterVersion": {
		group: "config.openshift.io", profile: OpenShift, closed: true,
		types: map[string]polarity{
			"Available": positive, "Upgradeable": positive, "ReleaseAccepted": positive, "RetrievedUpdates": positive,
			"Failing": negative, "Degraded": negative, "Invalid": negative, "Progressing": neutral,
		},
		lacks: map[string]string{"Degraded": "Failing", "Ready": "Available"},
	},
	"Deployment": {
		group: "apps", rollsOut: true,
		lacks: map[string]string{"Ready": "Available", "Degraded": "Progressing and ReplicaFailure"},
	},
	"StatefulSet":      {group: "apps"},
	"DaemonSet":        {group: "apps"},
	"ReplicaSet":       {group: "apps"},
	"DeploymentConfig": {group: "apps.openshift.io", rollsOut: true},
	"Rollout":          {group: "argoproj.io", rollsOut: true, types: map[string]polarity{"Completed": unjudged}},
	"Job": {
		group: "batch", lacks: map[string]string{"Ready": "Complete", "Succeeded": "Complete"},
		types: map[string]polarity{"FailureTarget": negative},
	},
	"Node": {lacks: map[string]string{"Available": "Ready"}, types: map[string]polarity{
		"KernelDeadlock": negative, "ReadonlyFilesystem": negative, "OutOfDisk": negative,
	}},
	"Pod": {
		lacks: map[string]string{"Available": "Ready"},
		types: map[string]polarity{"PodScheduled": positive, "Initialized": positive},
		waits: []string{"SchedulingGated", "ReadinessGatesNotReady"},
	},
	"Namespace": {
		types: map[string]polarity{"NamespaceContentRemaining": neutral, "NamespaceFinalizersRemaining": neutral},
	},
	"CertificateSigningRequest": {
		group: "certificates.k8s.io", types: map[string]polarity{"Approved": positive, "Denied": negative},
	},
	"PodCertificateRequest": {
		group: "certificates.k8s.io", types: map[string]polarity{"Issued": positive, "Denied": negative},
	},
	"FlowSchema": {group: "flowcontrol.apiserver.k8s.io", types: map[string]polarity{"Dangling": negative}},
	"CustomResourceDefinition": {group: "apiextensions.k8s.io", types: map[string]polarity{
		"Established": positive, "NamesAccepted": positive, "NonStructuralSchema": negative,
	}},
	"HorizontalPodAutoscaler": {
		group: "autoscaling", types: map[string]polarity{"AbleToScale": positive, "ScalingActive": positive},
		waits: []string{"ScalingDisabled"},
	},
	"PersistentVolumeClaim": {types: map[string]polarity{"Resizing": neutral, "FileSystemResizePending": neutral}},
}

// kindOf finds the subject's kind: the stated one, else its Go type's, else the one that its shape gives away.
func kindOf(root map[string]any, t reflect.Type, stated string) kind {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := cmp.Or(stated, loose.Scalar(root["kind"]))
	// Typed clients leave kind empty. Another project's Job is not batch's.
	builtIn := strings.HasPrefix(t.PkgPath(), "k8s.io/api") || strings.HasPrefix(t.PkgPath(), "github.com/openshift/api/")
	if name == "" && builtIn {
		name = strings.TrimSuffix(t.Name(), "Status")
		if k, known := kinds[name]; known && t.Kind() == reflect.Struct {
			return k.named(name)
		}
		name = ""
	}
	if t == reflect.TypeFor[map[string]any]() || t.Name() == "Unstructured" {
		name = cmp.Or(name, kindByShape(root))
	}
	k := kinds[name]
	version := loose.Scalar(root["apiVersion"])
	if stated == "" && version != "" && version[:max(0, strings.IndexByte(version, '/'))] != k.group {
		return kind{}
	}
	return k.named(name)
}

func (k kind) named(name string) kind {
	k.name = name
	return k
}

// kindByShape serves archives that store typed objects without their kind.
func kindByShape(root map[string]any) string {
	status, _ := root["status"].(map[string]any)
	spec, _ := root["spec"].(map[string]any)
	_, hasExtension := status["extension"]
	switch {
	case spec["clusterID"] != nil && status["desired"] != nil:
		return "ClusterVersion"
	case len(spec) == 0 && hasExtension, len(spec) == 0 && status["relatedObjects"] != nil && status["versions"] != nil:
		return "ClusterOperator"
	}
	return ""
}
