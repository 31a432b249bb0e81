//go:build linux

package controllers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
)

// numericToken fails at init unless TOKEN is a number, answers with it, and keeps another resource waiting.
func numericToken() edit {
	return to(strings.Replace(server("!cel secrets.token"), "mounts:", "baseUrl: !cel string(int(secrets.token))\nmounts:", 1),
		"kind: Run.Sequence\nmetadata: { name: after }\ntargets: [!ref server]\nsteps: [{ name: nothing, invoke: { kind: Run.Value, value: 1 } }]")
}

func (f *fixture) scaleOf(name string) *autoscalingv1.Scale {
	f.Helper()
	scale := &autoscalingv1.Scale{}
	require.NoError(f, cluster.Client.SubResource("scale").Get(f.Context(), &app{ObjectMeta: f.named(name)}, scale))
	return scale
}

// autoscale updates the scale that it has read, as an autoscaler does, and waits for the Deployment to follow.
func (f *fixture) autoscale(name string, replicas int32) {
	f.Helper()
	require.NoError(f, retry.RetryOnConflict(stubborn, func() error {
		scale := f.scaleOf(name)
		scale.Spec.Replicas = replicas
		return cluster.Client.SubResource("scale").Update(f.Context(), &app{ObjectMeta: f.named(name)}, client.WithSubResourceBody(scale))
	}))
	f.until("the Deployment is scaled", func() bool { return *f.deployment(name).Spec.Replicas == replicas })
}

func TestPodsDedicatedScaleWithoutANewRevision(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shared", to(server("hi")))
	f.create("shop", to(server("hi")), dedicated(1), func(a *app) { a.Spec.Dedicated.Replicas = nil })
	first := f.await("shop", isReady)
	assert.Equal(t, []v1alpha1.PortStatus{{Name: "http", Port: 8080, TargetPort: 8080, Address: "shop." + f.ns + ".svc:8080"}}, first.Status.Ports)
	assert.EqualValues(t, 1, f.scaleOf("shop").Spec.Replicas)
	f.edit("shop", suspend)
	for _, replicas := range []int32{2, 0, 1} {
		f.autoscale("shop", replicas)
		var want []string
		for _, p := range n.awaitPods("shop", int(replicas)) {
			want = append(want, p.name)
		}
		f.await("shop", isReady, func(a *app) bool { return a.Status.Replicas == replicas && a.Status.ReadyReplicas == replicas })
		n.awaitAnswers("shop", "hi", int(replicas))
		scale := f.scaleOf("shop")
		assert.Equal(t, replicas, scale.Status.Replicas)
		selected := cluster.Kubectl(t, "get", "pods", "-n", f.ns, "-l", scale.Status.Selector, "-o", "jsonpath={.items[*].metadata.name}")
		assert.ElementsMatch(t, want, strings.Fields(selected))
	}
	assert.Equal(t, first.Status.Revision, f.await("shop").Status.Revision)

	output, err := cluster.TryKubectl(t, "", "scale", "telo/shared", "-n", f.ns, "--replicas=2")
	require.Error(t, err, output)
	assert.Nil(t, get[app](f, "shared").Spec.Dedicated)
}

func TestPodsDedicatedFailAsSharedOnesDo(t *testing.T) {
	f, _ := newPodFixture(t)
	f.setToken("hunter2-hunter2")
	f.create("shared", numericToken(), envFromSecret)
	f.create("shop", numericToken(), envFromSecret, dedicated(1))
	failed := has("Ready", "InitFailed", "server (telo.yaml:")
	shared, alone := f.await("shared", failed), f.await("shop", failed)
	assert.Equal(t, shared.Status.Resources, alone.Status.Resources)
	require.Len(t, alone.Status.Conditions, len(shared.Status.Conditions))
	for i, want := range shared.Status.Conditions {
		want.LastTransitionTime = alone.Status.Conditions[i].LastTransitionTime
		assert.Equal(t, want, alone.Status.Conditions[i])
	}
	f.assertQuiet()
	assert.NotContains(t, cluster.Kubectl(t, "get", "telo,pods,deployments,configmaps,events", "-n", f.ns, "-o", "yaml")+f.runnersLog(), "hunter2")
}

func TestPodsDedicatedFollowASecretAndRollBackWhileTheyAreScaled(t *testing.T) {
	f, n := newPodFixture(t)
	f.setToken("1000001")
	f.create("shop", numericToken(), envFromSecret, dedicated(2))
	n.awaitAnswers("shop", "1000001", 2)
	first, stop := f.await("shop", isReady), n.load("shop")
	f.setToken("1000002")
	n.awaitAnswers("shop", "1000002", 2)
	good := f.await("shop", isReady, otherRevisionThan(first))

	f.setToken("not a number")
	f.await("shop", has("Ready", "InitFailed"))
	f.restart()
	f.edit("shop", rollBackAfter(3*time.Second))
	rolledBack, replicas := has("Stalled", "RolledBack"), int32(2)
	f.until("scaling has not put the rollback off", func() bool {
		replicas = replicas%2 + 1
		f.autoscale("shop", replicas)
		time.Sleep(lull / 2)
		return rolledBack(get[app](f, "shop"))
	})
	f.autoscale("shop", 3)
	n.awaitAnswers("shop", "1000002", 3)
	assert.Equal(t, good.Status.Revision, f.await("shop", has("Stalled", "RolledBack", "was rolled back")).Status.ReadyRevision)
	assert.Equal(t, []string{"1000001", "1000002"}, stop())

	f.edit("shop", suspend)
	f.await("shop", has("Ready", "Suspended"))
	assert.NotContains(t, string(f.head("shop").Data["head.json"]), "rolledBack", "any other change ends it")
}

func TestPodsDedicatedRollForTheirSettingsAndBackIfNoneStarts(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("one")), dedicated(1))
	f.await("shop", isReady)
	first, stop := n.awaitPods("shop", 1), n.load("shop")
	memory := func(request, limit string) edit {
		return func(a *app) {
			a.Spec.Dedicated.Resources = corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(request)},
				Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(limit)},
			}
		}
	}
	f.edit("shop", to(server("two")), memory("64Mi", "0.5Gi"))
	good := f.await("shop", isReady)
	second := n.awaitPods("shop", 1, first...)
	n.awaitAnswers("shop", "two", 1)

	f.edit("shop", to(server("never")), func(a *app) { a.Spec.Dedicated.NodeSelector = map[string]string{"pool": "none"} })
	f.await("shop", has("Ready", "PodFailed", "cannot be scheduled"))
	f.edit("shop", rollBackAfter(time.Second))
	assert.Equal(t, good.Status.Revision, f.await("shop", has("Stalled", "RolledBack", "cannot be scheduled")).Status.ReadyRevision)
	assert.Equal(t, second, n.awaitPods("shop", 1))

	f.edit("shop", memory("2Gi", "1Gi"), timeout(time.Hour))
	refused := has("Ready", "PodFailed", "must be less than or equal to memory limit")
	f.await("shop", refused)
	f.autoscale("shop", 2)
	n.awaitAnswers("shop", "two", 2)
	f.await("shop", refused)
	assert.Equal(t, []string{"one", "two"}, stop())
}

func TestPodsDedicatedScaleWhileTheLedgerCannotBeWritten(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("one")), dedicated(1))
	f.await("shop", isReady)
	f.fillQuota(f.state)
	f.edit("shop", to(server("two")))
	f.await("shop", has("Ready", "LedgerUnavailable"))
	f.autoscale("shop", 2)
	n.awaitAnswers("shop", "one", 2)
}

func TestPodsDedicatedWaitForDependenciesAndDrainBeforeTheApplicationGoes(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("one"), action("hook", "a")), dedicated(1), dependsOn("setup"))
	f.await("shop", has("Ready", "DependencyNotReady"))
	assert.Nil(t, f.deployment("shop"))
	f.create("setup", to(job("setup")), dedicated(1))
	f.await("setup", has("Ready", "Completed"))
	f.await("shop", isReady)

	before := f.deployment("shop").Spec
	f.edit("shop", to(server("two")), suspend, func(a *app) { a.Spec.Dedicated.NodeSelector = map[string]string{"pool": "none"} })
	f.await("shop", has("Ready", "Suspended"))
	n.awaitAnswers("shop", "one", 1)
	assert.Equal(t, before, f.deployment("shop").Spec)

	// Undoing its action takes a pod, even at zero.
	f.autoscale("shop", 0)
	n.awaitPods("shop", 0)
	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
	assert.Len(t, f.world.did("run setup"), 1)
	assert.Empty(t, cluster.Kubectl(t, "get", "pods,deployments,services", "-n", f.ns, "-l", owned.Label+"=shop", "-o", "name"))
	f.until("its Secrets are gone", func() bool {
		return cluster.Kubectl(t, "get", "secrets", "-n", f.ns, "-l", owned.Label+"=shop", "-o", "name") == ""
	})
}
