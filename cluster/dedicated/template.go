package dedicated

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/ports"
)

const (
	// revisionLabel is on pods, and bundleLabel also on the ConfigMap and the Secret that they mount.
	revisionLabel = "telo.run/revision"
	bundleLabel   = "telo.run/bundle"
	// claimLabel has a digest, because a claim's name may be too long for a label.
	claimLabel = "telo.run/claim"

	container    = "telo"
	bundleFolder = "/etc/telo"
	volumeFolder = "/data"
	probesName   = "telo-probes"
	// firstProbePort is used unless the application has it.
	firstProbePort = 9464
	// imageGroup is that of the image's user.
	imageGroup = 65532
	// graceSeconds is longer than `telo run` gives its own shutdown.
	graceSeconds = 30
)

func objectName(app, bundle string) string { return app + "-" + bundle }

// template sets every number that the API server would default, so that it can be compared with what is stored.
func (w *Workload) template(app, image string) corev1.PodTemplateSpec {
	settings, mounted := w.Revision.Pods.DeepCopy(), corev1.LocalObjectReference{Name: objectName(app, w.bundle())}
	spec := corev1.PodSpec{
		Containers:   []corev1.Container{w.container(image)},
		NodeSelector: settings.NodeSelector, Tolerations: settings.Tolerations,
		// The account lends its pull secrets and its cloud identity, but not its token.
		ServiceAccountName: w.Revision.ServiceAccount, AutomountServiceAccountToken: new(false),
		EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Volumes: []corev1.Volume{
			{Name: "bundle", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
				{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: mounted}},
				{Secret: &corev1.SecretProjection{LocalObjectReference: mounted}},
			}}}},
			// SQLite sorts large results here.
			{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		},
	}
	if len(w.Ports) > 0 && w.Ports[0].Port < 1024 {
		spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}
	}
	labels := owned.Labels(app)
	labels[revisionLabel], labels[bundleLabel] = w.Revision.ID, w.bundle()
	if claim := settings.VolumeClaimName; claim != "" {
		labels[claimLabel] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(claim)))
		mountClaim(&spec, claim, &metav1.LabelSelector{MatchLabels: map[string]string{claimLabel: labels[claimLabel]}})
	} else {
		siblings := &metav1.LabelSelector{MatchLabels: owned.Labels(app)}
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: siblings},
		}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

// mountClaim keeps the pods of a claim on one node. That lets old and new ones share a ReadWriteOnce
// volume during an update, and is what SQLite's locks need.
func mountClaim(spec *corev1.PodSpec, claim string, sharers *metav1.LabelSelector) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{
		Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	})
	spec.SecurityContext.FSGroup, spec.SecurityContext.FSGroupChangePolicy = new(int64(imageGroup)), new(corev1.FSGroupChangeOnRootMismatch)
	spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: sharers, TopologyKey: corev1.LabelHostname}},
	}}
	c := &spec.Containers[0]
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "data", MountPath: volumeFolder})
	c.Args = slices.Insert(c.Args, 1, "--volume="+volumeFolder)
}

func (w *Workload) container(image string) corev1.Container {
	probePort := int32(firstProbePort)
	for slices.ContainsFunc(w.Ports, func(p ports.Port) bool { return p.Port == probePort }) {
		probePort++
	}
	c := corev1.Container{
		Name: container, Image: image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"telo"},
		Args: []string{
			"run", "--bundle=" + w.digest, fmt.Sprintf("--probe-address=:%d", probePort),
			"--report=" + corev1.TerminationMessagePathDefault, bundleFolder,
		},
		// The log, which the other policy falls back to, may hold secrets.
		TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		Ports:                    []corev1.ContainerPort{{Name: probesName, ContainerPort: probePort}},
		Resources:                *w.Revision.Pods.Resources.DeepCopy(),
		ReadinessProbe:           probe(pod.ReadyPath, 2, 5), LivenessProbe: probe(pod.LivePath, 10, 6),
		VolumeMounts: []corev1.VolumeMount{{Name: "bundle", MountPath: bundleFolder, ReadOnly: true}, {Name: "tmp", MountPath: "/tmp"}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	for _, port := range w.Ports {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: ports.NameOf("", uint16(port.Port)), ContainerPort: port.Port})
	}
	// The collector works harder near the limit, rather than let the pod be killed.
	if limit := c.Resources.Limits.Memory().Value(); limit > 0 {
		c.Env = []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: strconv.FormatInt(limit/10*9, 10)}}
	}
	return c
}

func probe(path string, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(probesName)}},
		PeriodSeconds: period, FailureThreshold: failures, SuccessThreshold: 1, TimeoutSeconds: 5,
	}
}
