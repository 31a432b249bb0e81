package pods_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pods"
)

var shared = pods.Identify(fleet.Key{Namespace: "team", Name: "default"}, "telo-undo")

func withOverlay(t *testing.T, text string) pods.Runner {
	raw, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	r := pods.Runner{Identity: shared, Image: "telo:1"}
	r.Pods.PodTemplate = &runtime.RawExtension{Raw: raw}
	return r
}

func TestArgumentsFollowThePodTemplate(t *testing.T) {
	r := withOverlay(t, "spec: { terminationGracePeriodSeconds: 200, containers: [{ name: telo, resources: { limits: null } }] }")
	r.AllowEgress = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	template, err := r.Template()
	require.NoError(t, err)
	assert.Equal(t, []string{
		"runner", "--namespace=team", "--certificates=/etc/telo/tls", "--control-address=:9465", "--probe-address=:9464",
		"--keep=/run/telo", "--allow-egress=10.0.0.0/8,::1/128", "--grace=200s",
	}, template.Spec.Containers[0].Args)

	template, err = withOverlay(t, "{}").Template()
	require.NoError(t, err)
	assert.Subset(t, template.Spec.Containers[0].Args, []string{"--grace=90s", "--memory=$(TELO_MEMORY_LIMIT)"})
	assert.Equal(t, "512Mi", template.Spec.Containers[0].Resources.Limits.Memory().String())
}

func TestABadPodTemplateIsNamed(t *testing.T) {
	for overlay, cause := range map[string]string{
		"metadata: { labels: { telo.run/runner: other } }":                      "the label telo.run/runner is the operator's",
		"metadata: { labels: { telo.run/generated-for: shop } }":                "the label telo.run/generated-for is the operator's",
		"metadata: { labels: null }":                                            "the label telo.run/component is the operator's",
		"metadata: { namespace: other }":                                        "only labels and annotations",
		"metadata: { finalizers: [keep] }":                                      "only labels and annotations",
		"spec: { containers: [{ name: telo, $patch: delete }] }":                "it removes the container telo",
		"spec: { containers: [{ name: telo, args: [--namespace] }] }":           "the args of the container telo",
		"spec: { containers: [{ image: nameless }] }":                           "merge key: name",
		"spec: { containers: [{ name: { a: b } }, { name: { a: c } }] }":        "the podTemplate is not valid",
		"spec: { hostNetwork: maybe }":                                          "spec.hostNetwork",
		"containers: []":                                                        `unknown field "containers"`,
		"metadata: { annotations: { a: " + strings.Repeat("x", 65<<10) + " } }": "more than 64 KiB",
	} {
		_, err := withOverlay(t, overlay).Template()
		assert.ErrorContains(t, err, cause, "%.80s", overlay)
	}
}

func TestOnlyTheNamespaceOfStandInsSpeaksForAnother(t *testing.T) {
	for _, key := range []fleet.Key{
		{Namespace: "team", Name: "a"}, {Namespace: "team", Name: "a", Dedicated: true},
		{Namespace: "team", Name: "a", Undoing: true}, {Namespace: "team", Name: "a", Dedicated: true, Undoing: true},
	} {
		id := pods.Identify(key, "telo-undo")
		found, isRunners := pods.KeyOf(&metav1.ObjectMeta{Namespace: id.Namespace, Labels: id.Labels()}, "telo-undo")
		assert.True(t, isRunners)
		assert.Equal(t, key, found)
		found, isRunners = pods.KeyOf(&metav1.ObjectMeta{Namespace: "other", Labels: id.Labels()}, "telo-undo")
		assert.False(t, isRunners && found.Namespace == "team")
	}
}

func podWith(t *testing.T, status string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "telo-runner-default-x7k2p", CreationTimestamp: metav1.Now()}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
	return pod
}

func TestAnExitCountsAtOnceAndOnce(t *testing.T) {
	const exit = "{ terminated: { exitCode: 2, startedAt: '2026-01-01T00:00:00Z', finishedAt: '2026-01-01T00:00:09Z' } }"
	const lateExit = "{ terminated: { exitCode: 2, startedAt: '2026-01-01T00:00:00Z', finishedAt: '2026-01-01T09:00:00Z' } }"
	for _, step := range []struct {
		container           string
		exits               int
		running, backingOff bool
	}{
		{"state: { waiting: { reason: ContainerCreating } }", 0, false, false},
		{"state: { running: {} }", 0, true, false},
		{"state: " + exit, 1, false, false},
		{"restartCount: 1, state: { running: {} }, lastState: " + exit, 1, true, false},
		{"restartCount: 1, state: " + exit + ", lastState: " + exit, 2, false, true},
		{"restartCount: 1, state: { waiting: { reason: CrashLoopBackOff } }, lastState: " + exit, 2, false, true},
		{"restartCount: 2, state: " + lateExit, 3, false, false},
	} {
		pod := podWith(t, "{ podIP: 'fd00::1', containerStatuses: [{ name: telo, "+step.container+" }] }")
		place := pods.Workload{Pods: []corev1.Pod{pod}}.Places()[0]
		assert.Equal(t, step.exits, place.Exits, step.container)
		assert.Equal(t, step.exits > 0, place.LastExit == "ended with the exit code 2", step.container)
		assert.Equal(t, step.running, place.Address == "[fd00::1]:9465", step.container)
		assert.Equal(t, !step.running, place.Down, step.container)
		assert.Equal(t, step.backingOff, pods.IsBackingOff(&pod), step.container)
	}

	released := podWith(t, "containerStatuses: [{ name: telo, state: { terminated: { exitCode: 0 } } }]")
	released.DeletionTimestamp = &metav1.Time{Time: time.Now()}
	evicted := podWith(t, "phase: Failed")
	assert.Equal(t, []fleet.Place{{ID: released.Name, Down: true, Ending: true}}, pods.Workload{Pods: []corev1.Pod{released, evicted}}.Places())
}

func TestTroubleNamesTheCauseAndNoPod(t *testing.T) {
	for status, cause := range map[string]string{
		"conditions: [{ type: PodScheduled, status: 'False', message: '0/1 nodes' }]":                                                         "a pod cannot be scheduled: 0/1 nodes",
		"initContainerStatuses: [{ name: side, image: side, state: { waiting: { reason: ImagePullBackOff } } }]":                              "a pod's container side cannot pull the image side",
		"containerStatuses: [{ name: telo, state: { waiting: { reason: CreateContainerConfigError, message: telo-runner-default-x7k2p } } }]": "a pod cannot start: CreateContainerConfigError: …",
		"containerStatuses: [{ name: telo, state: { terminated: { exitCode: 128, reason: StartError, message: no telo } } }]":                 "a pod cannot start: no telo",
		"containerStatuses: [{ name: telo, restartCount: 1, state: { terminated: { exitCode: 2 } } }]":                                        "a pod keeps exiting, and last ended with the exit code 2",
		"containerStatuses: [{ name: telo, state: { terminated: { exitCode: 137, reason: Error } } }]":                                        "a pod was killed (probably for memory)",
		"{ phase: Failed, reason: SysctlForbidden, message: 'Pod was rejected: forbidden sysctl' }":                                           "a pod is refused by its node: SysctlForbidden",
		"containerStatuses: [{ name: telo, state: { terminated: { exitCode: 2 } } }]":                                                         "",
		"containerStatuses: [{ name: telo, state: { waiting: { reason: ContainerCreating } } }]":                                              "",
	} {
		trouble := shared.Trouble(pods.Workload{Deployment: &appsv1.Deployment{}, Pods: []corev1.Pod{podWith(t, status)}})
		assert.Equal(t, cause, strings.Split(trouble, ";")[0], status)
	}
}
