package controllers_test

import (
	"fmt"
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
)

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

func TestDedicatedScaleTellsAnAutoscalerItsPods(t *testing.T) {
	f := newFixture(t)
	f.runInPods("other", inPods(1, server("one")))
	first := f.runInPods("shop", inPods(1, server("one")), func(a *app) { a.Spec.Dedicated.Replicas = nil })
	assert.EqualValues(t, 1, f.scaleOf("shop").Spec.Replicas)

	for _, replicas := range []int32{3, 0, 2} {
		f.autoscale("shop", replicas)
		var want []string
		for _, pod := range f.finishRollout(f.deployment("shop")) {
			want = append(want, pod.Name)
		}
		f.await("shop", isReady, func(a *app) bool { return a.Status.Replicas == replicas })
		scale := f.scaleOf("shop")
		assert.Equal(t, replicas, scale.Status.Replicas)
		selected := cluster.Kubectl(t, "get", "pods", "-n", f.ns, "-l", scale.Status.Selector, "-o", "jsonpath={.items[*].metadata.name}")
		assert.ElementsMatch(t, want, strings.Fields(selected))
	}
	assert.Equal(t, first.Status.Revision, f.await("shop").Status.Revision)
}

func TestDedicatedScalingNeitherPutsOffNorEndsARollback(t *testing.T) {
	f := newFixture(t)
	good := f.runInPods("shop", inPods(1, server("one")))
	f.edit("shop", inPods(1, server("never ready")), rollBackAfter(3*time.Second))
	rolledBack, replicas := has(v1alpha1.StalledCondition, v1alpha1.RolledBackReason), int32(1)
	f.until("it is rolled back", func() bool {
		replicas = replicas%2 + 1
		f.autoscale("shop", replicas)
		return rolledBack(get[app](f, "shop"))
	})
	f.awaitDeployment("shop", good.Status.Revision)

	f.autoscale("shop", 5)
	assert.Equal(t, good.Status.Revision, f.deployment("shop").Spec.Template.Labels["telo.run/revision"])
	assert.True(t, rolledBack(f.await("shop")))

	f.edit("shop", suspend)
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.SuspendedReason))
	assert.NotContains(t, string(f.head("shop").Data["head.json"]), "rolledBack", "any other change ends it, even one that is taken back")
}

func TestDedicatedScalesAndPilesUpNothingWhileItsPodsAreRefused(t *testing.T) {
	f := newFixture(t)
	f.setToken("first")
	a := f.runInPods("shop", inPods(1, server("one")), envFromSecret)
	f.edit("shop", func(a *app) {
		a.Spec.Dedicated.Resources = corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("2Gi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
		}
	})
	refused := has(v1alpha1.ReadyCondition, v1alpha1.PodFailedReason, "must be less than or equal to memory limit")
	for i := range 3 {
		a = f.await("shop", refused, otherRevisionThan(a))
		f.setToken(fmt.Sprint("token ", i))
	}
	f.await("shop", refused, otherRevisionThan(a))
	f.until("only the ready and the attempted bundle are left", func() bool { return len(f.bundles("shop")) == 2 })
	f.autoscale("shop", 3)
	f.await("shop", refused)
}

func TestDedicatedScalesWhileTheLedgerCannotBeWritten(t *testing.T) {
	f := newFixture(t)
	f.runInPods("shop", inPods(1, server("one")))
	f.fillQuota(f.state)
	f.edit("shop", inPods(1, server("two")))
	f.finishRollout(f.awaitAttempt("shop"))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.LedgerUnavailableReason))
	f.autoscale("shop", 3)
}
