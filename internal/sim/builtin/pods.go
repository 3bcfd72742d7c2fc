package builtin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// readableByAll is the default mode of the files in a volume.
const readableByAll = 0o644

func defaultPodSpec(spec *corev1.PodSpec) {
	fill(&spec.DNSPolicy, corev1.DNSClusterFirst)
	fill(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	fill(&spec.SchedulerName, corev1.DefaultSchedulerName)
	fillPointer(&spec.SecurityContext, corev1.PodSecurityContext{})
	fillPointer(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	fill(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	for _, container := range containersOf(spec) {
		defaultContainer(container)
	}
	for volume := range each(spec.Volumes) {
		defaultVolume(&volume.VolumeSource)
	}
}

// defaultPod adds what a pod gets and a template does not.
func defaultPod(spec *corev1.PodSpec) {
	defaultPodSpec(spec)
	fillPointer(&spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	for _, container := range containersOf(spec) {
		requests := corev1.ResourceList{}
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		container.Resources.Requests = requests
		for port := range each(container.Ports) {
			if spec.HostNetwork {
				fill(&port.HostPort, port.ContainerPort)
			}
		}
	}
}

func containersOf(spec *corev1.PodSpec) []*corev1.Container {
	return slices.AppendSeq(slices.Collect(each(spec.InitContainers)), each(spec.Containers))
}

func defaultContainer(c *corev1.Container) {
	fill(&c.ImagePullPolicy, pullPolicy(c.Image))
	fill(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	fill(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for port := range each(c.Ports) {
		fill(&port.Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil {
			defaultFieldRef(variable.ValueFrom.FieldRef)
		}
	}
	for _, amounts := range []corev1.ResourceList{c.Resources.Limits, c.Resources.Requests} {
		for name, amount := range amounts {
			amount.RoundUp(resource.Milli)
			amounts[name] = amount
		}
	}
	for _, probe := range probesOf(c) {
		fill(&probe.TimeoutSeconds, 1)
		fill(&probe.PeriodSeconds, 10)
		fill(&probe.SuccessThreshold, 1)
		fill(&probe.FailureThreshold, 3)
		defaultHTTPGet(probe.HTTPGet)
		if probe.GRPC != nil {
			fillPointer(&probe.GRPC.Service, "")
		}
	}
	hooks := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
	for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
		if hook != nil {
			defaultHTTPGet(hook.HTTPGet)
		}
	}
}

// pullPolicy is Always for the tag latest, which an image with neither a tag nor a digest has too.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":")
	if tag == "latest" || image != "" && !hasTag && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// probesOf returns the probes that a container has, by the name of their field.
func probesOf(c *corev1.Container) map[string]*corev1.Probe {
	probes := map[string]*corev1.Probe{
		"livenessProbe": c.LivenessProbe, "readinessProbe": c.ReadinessProbe, "startupProbe": c.StartupProbe,
	}
	maps.DeleteFunc(probes, func(_ string, probe *corev1.Probe) bool { return probe == nil })
	return probes
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		fill(&get.Path, "/")
		fill(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		fill(&ref.APIVersion, "v1")
	}
}

func defaultVolume(v *corev1.VolumeSource) {
	defaultFiles := func(files []corev1.DownwardAPIVolumeFile) {
		for _, file := range files {
			defaultFieldRef(file.FieldRef)
		}
	}
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.Secret != nil:
		fillPointer(&v.Secret.DefaultMode, readableByAll)
	case v.ConfigMap != nil:
		fillPointer(&v.ConfigMap.DefaultMode, readableByAll)
	case v.HostPath != nil:
		fillPointer(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		fillPointer(&v.Ephemeral.VolumeClaimTemplate.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case v.DownwardAPI != nil:
		fillPointer(&v.DownwardAPI.DefaultMode, readableByAll)
		defaultFiles(v.DownwardAPI.Items)
	case v.Projected != nil:
		fillPointer(&v.Projected.DefaultMode, readableByAll)
		for _, source := range v.Projected.Sources {
			if source.DownwardAPI != nil {
				defaultFiles(source.DownwardAPI.Items)
			}
			if source.ServiceAccountToken != nil {
				fillPointer(&source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
		}
	}
}

// checkTemplate checks a pod template. claims are the volumes that a StatefulSet adds.
func checkTemplate(f *faults, path *field.Path, template *corev1.PodTemplateSpec, claims ...string) {
	f.add(metavalidation.ValidateLabels(template.Labels, path.Child("labels"))...)
	f.add(apivalidation.ValidateAnnotations(template.Annotations, path.Child("annotations"))...)
	checkPodSpec(f, path.Child("spec"), &template.Spec, claims...)
}

func checkPodSpec(f *faults, path *field.Path, spec *corev1.PodSpec, claims ...string) {
	f.require(len(spec.Containers) > 0, path.Child("containers"))
	f.add(metavalidation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector"))...)
	var volumes, containers []string
	for i, volume := range spec.Volumes {
		f.name(path.Child("volumes").Index(i).Child("name"), volume.Name, validation.IsDNS1123Label)
		f.unique(path.Child("volumes").Index(i).Child("name"), volume.Name, &volumes)
	}
	volumes = append(volumes, claims...)
	checkAll := func(path *field.Path, list []corev1.Container) {
		for i := range list {
			f.unique(path.Index(i).Child("name"), list[i].Name, &containers)
			checkContainer(f, path.Index(i), &list[i], volumes)
		}
	}
	checkAll(path.Child("containers"), spec.Containers)
	checkAll(path.Child("initContainers"), spec.InitContainers)
}

func checkContainer(f *faults, path *field.Path, c *corev1.Container, volumes []string) {
	f.name(path.Child("name"), c.Name, validation.IsDNS1123Label)
	f.require(c.Image != "", path.Child("image"))
	oneOf(f, path.Child("imagePullPolicy"), c.ImagePullPolicy,
		corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	var portNames, mountPaths []string
	for i, port := range c.Ports {
		at := path.Child("ports").Index(i)
		f.port(at.Child("containerPort"), port.ContainerPort)
		oneOf(f, at.Child("protocol"), port.Protocol, protocols...)
		if port.Name != "" {
			f.name(at.Child("name"), port.Name, validation.IsValidPortName)
			f.unique(at.Child("name"), port.Name, &portNames)
		}
	}
	for i, variable := range c.Env {
		at := path.Child("env").Index(i)
		f.name(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
		if variable.Value != "" && variable.ValueFrom != nil {
			f.add(field.Invalid(at.Child("valueFrom"), "", "may not be specified when `value` is not empty"))
		}
	}
	for i, mount := range c.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		if !slices.Contains(volumes, mount.Name) {
			f.add(field.NotFound(at.Child("name"), mount.Name))
		}
		f.require(mount.MountPath != "", at.Child("mountPath"))
		f.unique(at.Child("mountPath"), mount.MountPath, &mountPaths)
	}
	for name, limit := range c.Resources.Limits {
		if request := c.Resources.Requests[name]; request.Cmp(limit) > 0 {
			detail := "must be less than or equal to " + string(name) + " limit of " + limit.String()
			f.add(field.Invalid(path.Child("resources", "requests"), request.String(), detail))
		}
	}
	for name, probe := range probesOf(c) {
		handlers := []bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil}
		if len(slices.DeleteFunc(handlers, func(isSet bool) bool { return !isSet })) != 1 {
			f.add(field.Invalid(path.Child(name), field.OmitValueType{}, "must specify exactly one handler type"))
		}
	}
}

// admitPod does what the admission plug-ins do that every cluster has, and that need no other object.
func admitPod(spec *corev1.PodSpec) {
	if spec.PriorityClassName == "" {
		fillPointer(&spec.Priority, 0)
		fillPointer(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	}
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		tolerates := func(t corev1.Toleration) bool {
			return cmp.Or(t.Key, taint) == taint && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute)
		}
		if !slices.ContainsFunc(spec.Tolerations, tolerates) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists,
				Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](300),
			})
		}
	}
}

func checkPodUpdate(f *faults, spec, old *corev1.PodSpec) {
	fixedPart := func(spec *corev1.PodSpec) *corev1.PodSpec {
		spec = spec.DeepCopy()
		for _, container := range containersOf(spec) {
			container.Image = ""
		}
		spec.ActiveDeadlineSeconds, spec.TerminationGracePeriodSeconds = nil, nil
		spec.Tolerations, spec.SchedulingGates = nil, nil
		spec.Priority, spec.PreemptionPolicy = nil, nil
		if old.NodeName == "" { // a test that plays the scheduler has no other way to bind a pod
			spec.NodeName = ""
		}
		if len(old.SchedulingGates) > 0 {
			spec.NodeSelector, spec.Affinity = nil, nil
		}
		return spec
	}
	f.immutable(specPath, fixedPart(spec), fixedPart(old))
}
