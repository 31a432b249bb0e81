package runners_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/internal/fleet"
)

func TestANewImageThatCannotBePulledIsNamedWhileTheOldPodServes(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	first := f.deployment(defaultName)
	f.pod(first, serving())
	f.options.Image = "registry.example/telo:2"
	f.restart()
	f.use("shop", f.shared("default"), nil)
	status := waiting("ErrImagePull")
	status.ContainerStatuses[0].Image = f.options.Image
	f.pod(f.deployment(defaultName, func(d *appsv1.Deployment) bool { return d.Generation > first.Generation }), status)
	f.troubled("shop", "a pod cannot pull the image registry.example/telo:2")
}

func TestAPodThatIsNotAdmittedIsNamed(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	d := f.deployment(defaultName)
	setStatus(f, d, func() {
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Conditions: []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue,
			Message: `pods "telo-runner-default-6d4b-x7k2p" is forbidden: exceeded quota: small`,
		}}}
	})
	f.troubled("shop", "a pod cannot be created: exceeded quota: small")
}

func TestAVolumeThatCannotBeMountedIsNamed(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	pod := f.pod(f.deployment(defaultName), waiting("ContainerCreating"))
	require.NoError(t, cluster.Client.Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: f.ns, Name: "failure"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: f.ns, Name: pod.Name, UID: pod.UID},
		Reason:         "FailedMount", Message: `MountVolume.SetUp failed for volume "extra" of ` + pod.Name + `: secret "absent" not found`,
	}))
	f.troubled("shop", `a pod cannot mount a volume: MountVolume.SetUp failed for volume "extra" of …: secret "absent" not found`)
	setStatus(f, pod, func() { pod.Status = serving() })
	f.troubled("shop", "")
}

func TestR7APodThatTheKubeletBacksOffFromIsReplacedAtABoundedRate(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	d := f.deployment(defaultName)
	for range 5 {
		pod := f.pod(d, killedForMemory(0))
		f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
			assert.Equal(c, []fleet.Place{{ID: pod.Name, IP: "127.0.0.1", Down: true, Current: true, Exits: 1, LastExit: "ran out of memory"}}, seen.Places)
		})
		require.False(t, f.isEnding(pod), "the kubelet restarts it at once")
		setStatus(f, pod, func() { pod.Status = killedForMemory(1) })
		require.Eventually(t, func() bool { return f.isEnding(pod) }, patience, tick)
		f.end(pod)
		f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
			assert.Empty(c, seen.Places)
			assert.Contains(c, seen.Trouble, "a pod ran out of memory; raise spec.resources.limits.memory of the TeloRunner default")
		})
	}
	pod := f.pod(d, killedForMemory(1))
	f.briefly(func() bool { return !f.isEnding(pod) })
	setStatus(f, pod, func() {
		pod.Status.ContainerStatuses, pod.Status.Conditions = serving().ContainerStatuses, serving().Conditions
	})
	f.troubled("shop", "")
}

func TestR9ReplaceDeletesThatPodGracefully(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	d := f.deployment(defaultName)
	hung, other := f.pod(d, serving()), f.pod(d, serving())
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) { assert.Len(c, seen.Places, 2) })
	f.provider.Replace(f.shared("default"), hung.Name)
	ending := await(f, f.ns, hung.Name, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	assert.EqualValues(t, 90, *ending.DeletionGracePeriodSeconds)
	assert.False(t, f.isEnding(other))
}
