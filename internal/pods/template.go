package pods

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// KeptFile is the key of the Secret that has Identity.KeptName.
const KeptFile = "revision"

// ContainerName is that of the container in which the runner runs.
const ContainerName = "telo"

const (
	probesName = "telo-probes"

	certificateFolder = "/etc/telo/tls"
	keptFolder        = "/etc/telo/kept"
	keepFolder        = "/run/telo"
	claimFolder       = "/data"
	// sharedLayout is the folder of a shared runner's claim that holds the applications' folders.
	sharedLayout = "v1"

	memoryVariable = "TELO_MEMORY_LIMIT"
	// imageGroup is that of the image's user.
	imageGroup = 65532
	// graceSeconds is how long a pod that is ending may go on serving while its replacement starts.
	graceSeconds = 90
)

// ErrNoImage is returned for a pod that has no image to run.
var ErrNoImage = errors.New("the manager knows no image for pods; start it with --runtime-image")

// Runner is all that a runner's pods are made from. It names no application of a shared runner, so
// that adding or changing one restarts no pod.
type Runner struct {
	Identity
	Image       string
	PullSecrets []corev1.LocalObjectReference
	AllowEgress []netip.Prefix
	Pods        v1alpha1.PodSettings
	// ServiceAccount and Settings are those of fleet.Dedicated.
	ServiceAccount, Settings string
	// LimitRanges are those of the pods' namespace.
	LimitRanges []corev1.LimitRange
}

// Template returns the template of the runner's pods, or why there can be none.
func (r Runner) Template() (*corev1.PodTemplateSpec, error) {
	if r.Key.Undoing {
		r = r.standIn()
	}
	template, err := overlay(r.base(), r.Pods.PodTemplate)
	if err != nil {
		return nil, fmt.Errorf("the podTemplate is not valid: %w", err)
	}
	container := containerOf(template)
	if container.Image == "" {
		return nil, ErrNoImage
	}
	// These follow from fields that the podTemplate may have changed.
	grace := ptr.Deref(template.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	container.Args = append(r.arguments(), fmt.Sprintf("--grace=%ds", grace))
	if hasMemoryLimit(container.Resources, r.LimitRanges) {
		container.Args = append(container.Args, "--memory=$("+memoryVariable+")")
		container.Env = append(container.Env, corev1.EnvVar{
			Name: memoryVariable, ValueFrom: &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory"}},
		})
	}
	template.Labels[templateLabel] = Digest(template)
	return template, nil
}

// standIn keeps the image, which may have modules that an `undo` needs, and nothing else that a
// tenant has chosen: the pod runs in a namespace that is not the tenant's.
func (r Runner) standIn() Runner {
	if template, err := overlay(r.base(), r.Pods.PodTemplate); err == nil {
		r.Image = containerOf(template).Image
	}
	r.Pods, r.ServiceAccount = v1alpha1.PodSettings{}, ""
	return r
}

func (r Runner) arguments() []string {
	args := []string{"runner", "--namespace=" + r.Key.Namespace}
	if r.Key.Dedicated {
		args = append(args, "--dedicated="+r.Key.Name)
	}
	args = append(args, "--certificates="+certificateFolder,
		fmt.Sprintf("--control-address=:%d", runner.ControlPort), fmt.Sprintf("--probe-address=:%d", runner.ProbePort))
	if !r.Key.Undoing {
		args = append(args, "--keep="+keepFolder)
	}
	if r.Key.Dedicated && !r.Key.Undoing {
		args = append(args, "--kept="+path.Join(keptFolder, KeptFile))
	}
	if len(r.AllowEgress) > 0 {
		var prefixes []string
		for _, prefix := range r.AllowEgress {
			prefixes = append(prefixes, prefix.String())
		}
		args = append(args, "--allow-egress="+strings.Join(prefixes, ","))
	}
	if claim := r.Pods.VolumeClaimName; claim != "" {
		folder := sharedLayout
		if r.Key.Dedicated {
			folder = ""
		}
		args = append(args, "--files="+path.Join(claimFolder, folder), "--location="+runner.ClaimPrefix+path.Join(claim, folder))
	}
	return args
}

// base is the template before the podTemplate is laid over it.
func (r Runner) base() *corev1.PodTemplateSpec {
	settings := r.Pods.DeepCopy()
	template := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: r.Labels(),
			// `kubectl logs` then finds the runner among sidecars.
			Annotations: map[string]string{"kubectl.kubernetes.io/default-container": ContainerName},
		},
		Spec: corev1.PodSpec{
			Containers:   []corev1.Container{r.container()},
			NodeSelector: settings.NodeSelector, Tolerations: settings.Tolerations, ImagePullSecrets: slices.Clone(r.PullSecrets),
			// The account lends its pull secrets and its cloud identity, but not its token.
			ServiceAccountName: r.ServiceAccount, AutomountServiceAccountToken: new(false),
			EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(graceSeconds)),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	if r.Settings != "" {
		template.Labels[settingsLabel] = r.Settings
	}
	mount(template, "telo-tls", certificateFolder, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: r.CertificateName()}})
	// SQLite sorts large results here.
	mount(template, "tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	if r.Key.Undoing {
		return template
	}

	// Revisions hold secrets, which must not reach the node's disk.
	mount(template, "telo-keep", keepFolder, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	if r.Key.Dedicated {
		mount(template, "telo-kept", keptFolder, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: r.KeptName(), Optional: new(true)}})
	}
	// A later revision may listen on port 80, and must not need another pod for that.
	template.Spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}
	if settings.VolumeClaimName != "" {
		mountClaim(template, settings.VolumeClaimName)
	} else {
		template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: r.selector()},
			// Otherwise a rollout spreads the new pods around the old ones, and leaves them uneven.
			MatchLabelKeys: []string{templateLabel},
		}}
	}
	return template
}

func (r Runner) container() corev1.Container {
	resources := *r.Pods.Resources.DeepCopy()
	if !r.Key.Dedicated || r.Key.Undoing {
		resources = withDefaults(resources, r.LimitRanges)
	}
	return corev1.Container{
		Name: ContainerName, Image: r.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"telo"},
		Ports: []corev1.ContainerPort{
			{Name: probesName, ContainerPort: runner.ProbePort},
			{Name: "telo-control", ContainerPort: runner.ControlPort},
		},
		Resources:      resources,
		ReadinessProbe: probe(runner.ReadyPath, 1), LivenessProbe: probe(runner.LivePath, 5),
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

// probe is slow to give up, since a runner that is merely busy still serves.
func probe(path string, periodSeconds int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(probesName)}},
		PeriodSeconds: periodSeconds, TimeoutSeconds: 5, FailureThreshold: 6,
	}
}

// mount uses no subPath, so that a Secret that changes reaches the pod.
func mount(template *corev1.PodTemplateSpec, name, folder string, source corev1.VolumeSource) {
	container := containerOf(template)
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: folder, ReadOnly: source.Secret != nil})
	template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
}

// mountClaim keeps the pods of a claim on one node. That lets old and new ones share a ReadWriteOnce
// volume during an update, and is what SQLite's locks need.
func mountClaim(template *corev1.PodTemplateSpec, claim string) {
	mount(template, "data", claimFolder, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}})
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(claim)))
	template.Labels[claimLabel] = digest
	spec := &template.Spec
	spec.SecurityContext.FSGroup = new(int64(imageGroup))
	spec.SecurityContext.FSGroupChangePolicy = new(corev1.FSGroupChangeOnRootMismatch)
	spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{claimLabel: digest}}, TopologyKey: corev1.LabelHostname,
	}}}}
}

// containerOf returns the runner's own container, or nil.
func containerOf(template *corev1.PodTemplateSpec) *corev1.Container {
	for i := range template.Spec.Containers {
		if container := &template.Spec.Containers[i]; container.Name == ContainerName {
			return container
		}
	}
	return nil
}
