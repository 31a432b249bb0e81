package controllers_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/owned"
)

// brokenServer fails at init unless TOKEN is a number, and keeps another resource waiting.
func brokenServer() []string {
	return []string{
		strings.Replace(server("one"), "mounts:", "baseUrl: !cel string(int(secrets.token))\nmounts:", 1),
		"kind: Run.Sequence\nmetadata: { name: after }\ntargets: [!ref server]\nsteps: [{ name: nothing, invoke: { kind: Run.Value, value: 1 } }]",
	}
}

func TestDedicatedPodsAreRestrictedAndSettle(t *testing.T) {
	f := newFixture(t)
	cluster.Kubectl(t, "label", "namespace", f.ns, "pod-security.kubernetes.io/enforce=restricted")
	f.setToken("hunter2-hunter2")
	a := f.runInPods("shop", inPods(3, server("one")), envFromSecret, func(a *app) {
		a.Spec.Env = []v1alpha1.EnvVar{{Name: "PORT", Value: "80"}}
		a.Spec.Dedicated.VolumeClaimName = "data"
		a.Spec.Dedicated.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("0.25Gi")}
	})
	assert.True(t, has(v1alpha1.ReadyCondition, v1alpha1.RunningReason)(a))
	assert.Equal(t, []v1alpha1.PortStatus{{Name: "http", Port: 80, Address: "shop." + f.ns + ".svc:80"}}, a.Status.Ports)
	assert.Equal(t, owned.Labels("shop"), get[corev1.Service](f, "shop").Spec.Selector)
	assert.False(t, *f.deployment("shop").Spec.Template.Spec.AutomountServiceAccountToken)
	assert.NotContains(t, cluster.Kubectl(t, "get", "deployments,configmaps", "-n", f.ns, "-o", "yaml"), "hunter2")

	f.assertQuiet()
	f.stop()
	f.takeWrites()
	f.start()
	time.Sleep(lull)
	assert.Empty(t, f.takeWrites())

	change(f, "shop", func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "other" })
	f.remove(&corev1.Secret{ObjectMeta: f.named(f.bundles("shop")[0])})
	f.until("drift is repaired", func() bool {
		return f.deployment("shop").Spec.Template.Spec.Containers[0].Image == runtimeImage && len(f.bundles("shop")) == 1
	})
}

func TestDedicatedScalingMakesNoRevision(t *testing.T) {
	f := newFixture(t)
	before := f.runInPods("shop", inPods(1, server("one")))
	f.edit("shop", suspend)
	cluster.Kubectl(t, "scale", "telo/shop", "-n", f.ns, "--replicas=4")
	f.until("the Deployment is scaled", func() bool { return *f.deployment("shop").Spec.Replicas == 4 })
	assert.True(t, isReady(f.await("shop")), "one pod still serves")

	f.finishRollout(f.deployment("shop"))
	after := f.await("shop", isReady, func(a *app) bool { return a.Status.ReadyReplicas == 4 })
	assert.Equal(t, before.Status.Revision, after.Status.Revision)
	assert.Equal(t, "4 telo.run/generated-for=shop",
		cluster.Kubectl(t, "get", "telo/shop", "-n", f.ns, "--subresource=scale", "-o", "jsonpath={.status.replicas} {.status.selector}"))

	f.create("shared", to(server("one")))
	output, err := cluster.TryKubectl(t, "", "scale", "telo/shared", "-n", f.ns, "--replicas=2")
	require.Error(t, err, output)
	assert.Nil(t, get[app](f, "shared").Spec.Dedicated)
}

func TestDedicatedInitFailureReadsAsInTheManager(t *testing.T) {
	f := newFixture(t)
	f.setToken("hunter2-hunter2")
	f.create("shared", inPods(1, brokenServer()...), inManager, envFromSecret)
	f.create("shop", inPods(1, brokenServer()...), envFromSecret)
	d := f.awaitAttempt("shop")
	status := f.runFailingPod(d)
	assert.NotContains(t, status.ContainerStatuses[0].LastTerminationState.Terminated.Message, "hunter2")
	pod := f.addPod(d, status)

	failed := has(v1alpha1.ReadyCondition, v1alpha1.InitFailedReason, "server (telo.yaml:")
	shared, inPod := f.await("shared", failed), f.await("shop", failed)
	assert.Equal(t, shared.Status.Resources, inPod.Status.Resources)
	require.Len(t, inPod.Status.Conditions, len(shared.Status.Conditions))
	for i, want := range shared.Status.Conditions {
		want.LastTransitionTime = inPod.Status.Conditions[i].LastTransitionTime
		assert.Equal(t, want, inPod.Status.Conditions[i])
	}

	f.assertQuiet()
	status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	f.setStatus(pod, status)
	time.Sleep(lull / 2)
	assert.Empty(t, f.takeWrites(), "a crash loop is no news")

	f.edit("shop", retryNow())
	f.until("the pods are replaced", func() bool {
		return f.deployment("shop").Spec.Template.Annotations[v1alpha1.RequestedAtAnnotation] != ""
	})
}

func TestDedicatedRotatedSecretRollsAndAFailureRollsBack(t *testing.T) {
	f := newFixture(t)
	f.setToken("1000001")
	first := f.runInPods("shop", inPods(2, brokenServer()...), envFromSecret)
	f.setToken("1000002")
	d := f.awaitAttempt("shop")
	assert.Len(t, f.bundles("shop"), 2, "a pod of the ready revision may restart")
	assert.Equal(t, first.Status.Revision, f.await("shop").Status.ReadyRevision)
	f.finishRollout(d)
	second := f.await("shop", isReady, otherRevisionThan(first))
	f.until("the first bundle is gone", func() bool { return len(f.bundles("shop")) == 1 })

	f.setToken("not a number")
	d = f.awaitAttempt("shop")
	f.addPod(d, f.runFailingPod(d))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.InitFailedReason))
	f.restart()
	// A new generation shows when the restarted manager has read the pods.
	f.edit("shop", rollBackAfter(time.Hour))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.InitFailedReason))
	assert.Equal(t, d.Generation, f.deployment("shop").Generation, "a restart does not roll to and fro")

	f.edit("shop", rollBackAfter(time.Second))
	f.await("shop", has(v1alpha1.StalledCondition, v1alpha1.RolledBackReason, "server (telo.yaml:"))
	f.awaitDeployment("shop", second.Status.Revision)
}

func TestDedicatedPodTroubleIsNamed(t *testing.T) {
	f := newFixture(t)
	f.setToken("hunter2-hunter2")
	f.create("shop", inPods(1, server("one")), envFromSecret)
	pod := f.finishRollout(f.awaitAttempt("shop"))[0]
	f.await("shop", isReady)

	for want, status := range map[string]corev1.PodStatus{
		"out of memory":    crashed(corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}),
		"exit code 2":      crashed(corev1.ContainerStateTerminated{ExitCode: 2, Message: `{"telo":1,"stage":"init","resources":[{"state":"Ready"}]}`}),
		"revision:  [2J [": crashed(corev1.ContainerStateTerminated{ExitCode: 1, Message: `{"telo":1,"stage":"load","message":"\u001b[2J hunter2-hunter2"}`}),
		"scheduled: full":  {Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "full"}}},
		"pull the image":   {ContainerStatuses: []corev1.ContainerStatus{{Name: "telo", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}}}},
	} {
		f.setStatus(pod, status)
		a := f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.PodFailedReason, want))
		assert.NotContains(t, message(a, v1alpha1.ReadyCondition), "hunter2")
	}
}

func TestDedicatedRefusesWhatPodsCannotRun(t *testing.T) {
	f := newFixture(t)
	f.create("job", inPods(1, "targets: []"))
	f.create("durable", inPods(1, server("one"), configMap("settings", "a")))
	f.await("job", has(v1alpha1.StalledCondition, v1alpha1.InvalidSpecReason, "no target is a service", "spec.dependsOn"))
	f.await("durable", has(v1alpha1.ValidatedCondition, v1alpha1.InvalidSpecReason, "settings (telo.yaml:", "Kube.Object"))
	assert.Nil(t, f.deployment("job"))
	assert.Nil(t, f.deployment("durable"))

	cluster.Kubectl(t, "create", "deployment", "taken", "--image=theirs", "-n", f.ns)
	f.create("taken", inPods(1, server("one")))
	f.await("taken", has(v1alpha1.ReadyCondition, v1alpha1.PodFailedReason, "the Deployment taken exists"))
	f.delete("taken")
	f.awaitGone("taken")
	assert.Equal(t, "theirs", f.deployment("taken").Spec.Template.Spec.Containers[0].Image)
	assert.Empty(t, f.bundles("taken"))
}

func TestDedicatedWaitsForDependenciesAndSuspension(t *testing.T) {
	f := newFixture(t)
	f.create("shop", inPods(1, server("one")), func(a *app) { a.Spec.DependsOn = []v1alpha1.Reference{{Name: "setup"}} })
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.DependencyNotReadyReason))
	assert.Nil(t, f.deployment("shop"))
	f.create("setup", to(job("setup")))
	f.finishRollout(f.awaitAttempt("shop"))
	ready := f.await("shop", isReady)

	f.edit("shop", inPods(1, server("two")), suspend)
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.SuspendedReason))
	f.awaitDeployment("shop", ready.Status.Revision)

	f.delete("shop")
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.DeletingReason, "pods to drain"))
	assert.Nil(t, f.deployment("shop"))
	f.removePods("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.bundles("shop"))
	assert.Nil(t, get[corev1.Service](f, "shop"))
}

func TestDedicatedAndBackKeepsTheService(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.advertise = netip.MustParseAddr("192.0.2.10") })
	leadsToManager := func() bool { return get[discoveryv1.EndpointSlice](f, "shop-shared") != nil }
	f.create("shop", to(server("one"), configMap("settings", "a")))
	f.await("shop", isReady)
	before := get[corev1.Service](f, "shop")

	f.edit("shop", inPods(1, server("two")))
	d := f.awaitAttempt("shop")
	assert.True(t, leadsToManager(), "the shared revision serves until the pods do")
	f.finishRollout(d)
	f.await("shop", isReady, effectCount(0))
	f.until("the Service leads to the pods alone", func() bool { return !leadsToManager() })
	assert.Nil(t, f.configMap("settings"))

	f.edit("shop", inManager)
	back := f.await("shop", isReady)
	f.until("the pods' objects are gone", func() bool { return f.deployment("shop") == nil && len(f.bundles("shop")) == 0 })
	assert.True(t, leadsToManager())
	assert.Contains(t, back.Status.Ports[0].Address, "192.0.2.10:")
	assert.Equal(t, before.UID, get[corev1.Service](f, "shop").UID)
	f.assertQuiet()
}
