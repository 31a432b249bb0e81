//go:build linux

package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func TestPodsOfSiblingsThatAllWant8080KeepTheirTargetPorts(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("first", to(server("first")))
	assert.Equal(t, []v1alpha1.PortStatus{{Name: "http", Port: 8080, TargetPort: 8080, Address: "first." + f.ns + ".svc:8080"}}, f.await("first", isReady).Status.Ports)
	stop := n.load("first")
	names := []string{"first", "second", "third"}
	targets := func() (numbers []int32) {
		for _, name := range names {
			n.awaitAnswers(name, name, 1)
			port := f.await(name, isReady).Status.Ports[0]
			assert.Equal(t, port.TargetPort, f.service(name).Spec.Ports[0].TargetPort.IntVal)
			assert.EqualValues(t, 8080, f.service(name).Spec.Ports[0].Port)
			numbers = append(numbers, port.TargetPort)
		}
		return numbers
	}
	f.create("second", to(server("second")))
	f.create("third", to(server("third")))
	before := targets()
	assert.Len(t, sets.New(before...), 3)
	f.edit("second", to(server("second"), partNamed("db")))
	assert.Equal(t, before, targets(), "after an update")
	assert.Equal(t, 1, n.starts(), "adding or changing an application restarts no pod")

	f.restart()
	old := n.awaitPods(defaultRunner, 1)
	f.rollPods(defaultRunner)
	n.awaitPods(defaultRunner, 1, old...)
	assert.Equal(t, before, targets(), "in a new pod, under a new manager")
	assert.Equal(t, []string{"first"}, stop())

	f.delete("first")
	f.awaitGone("first")
	assert.Nil(t, f.service("first"))
	f.create("fourth", to(server("fourth")))
	assert.NotContains(t, before, f.await("fourth", isReady).Status.Ports[0].TargetPort, "a proxy may still lead the clients of the first there")
}

func TestPodsS12TheServiceCopiesNoLabelAndKeepsWhatOthersSet(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("first", to(job("x")))
	f.await("first", isReady)
	n.awaitPods(defaultRunner, 1)
	f.assertQuiet()

	tracking := map[string]string{"app.kubernetes.io/instance": "shop", "kustomize.toolkit.fluxcd.io/name": "shop"}
	f.create("web", to(server("hi")), func(a *app) { a.Labels = tracking }, annotate("argocd.argoproj.io/tracking-id", "shop"))
	web := f.await("web", isReady)
	// A slow boot shows its progress in status, and the Events of the first application may come late.
	writes := slices.DeleteFunc(f.takeWrites(), func(write string) bool {
		return strings.HasSuffix(write, "/status") || strings.Contains(write, "events")
	})
	// The head is written twice, since it records the UID of its own Secret.
	assert.LessOrEqual(t, len(writes), 6, writes)
	assert.True(t, metav1.IsControlledBy(f.service("web"), web))
	assert.NotContains(t, fmt.Sprint(f.service("web").ObjectMeta, f.deployment(defaultRunner)), "shop")

	change(f, "web", func(s *corev1.Service) { s.Labels, s.Spec.Type, s.Spec.Selector = nil, corev1.ServiceTypeNodePort, nil })
	f.until("its label and selector are back", func() bool {
		service := f.service("web")
		return service.Labels[owned.Label] == "web" && service.Spec.Selector != nil
	})
	before := f.service("web")
	f.edit("web", to(server("new")))
	n.awaitAnswers("web", "new", 1)
	assert.Equal(t, corev1.ServiceTypeNodePort, before.Spec.Type)
	assert.Equal(t, before, f.service("web"))

	f.edit("web", to())
	f.until("a revision without ports has no Service", func() bool { return f.service("web") == nil })
}

func TestPodsS9AServiceOrADeploymentWhoseNameIsTaken(t *testing.T) {
	f, _ := newPodFixture(t)
	service := &corev1.Service{ObjectMeta: f.named("web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 1}}}}
	f.add(service)
	cluster.Kubectl(t, "create", "deployment", "shop", "--image=theirs", "-n", f.ns)
	deployment := f.deployment("shop")
	f.create("web", to(server("hi")))
	f.create("shop", to(server("hi")), dedicated(1))
	f.await("web", has("Ready", "ServiceFailed", "the Service web exists and is not this application's"))
	f.await("shop", has("Ready", "PodFailed", "the Deployment shop exists"))
	for _, name := range []string{"web", "shop"} {
		f.delete(name)
		f.awaitGone(name)
	}
	assert.Equal(t, service.ResourceVersion, f.service("web").ResourceVersion)
	assert.Equal(t, deployment, f.deployment("shop"))
}

func TestPodsS11ARestoredApplicationKeepsItsService(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shared", to(server("shared")))
	f.create("alone", to(server("alone")), dedicated(1))
	before := map[string]*corev1.Service{}
	for _, name := range []string{"shared", "alone"} {
		f.await(name, isReady)
		before[name] = f.service(name)
	}
	f.stop()
	for name := range before {
		f.add(f.removeByForce(name))
	}
	f.start()
	for name, service := range before {
		restored := f.await(name, isReady)
		n.awaitAnswers(name, name, 1)
		assert.Equal(t, service.Spec, f.service(name).Spec, name)
		assert.True(t, metav1.IsControlledBy(f.service(name), restored), name)
	}
}

// asInTheFirstRelease leaves what a manager did that served an application itself, once it has stopped.
func (f *fixture) asInTheFirstRelease(name string) {
	f.Helper()
	a := get[app](f, name)
	// This address is reserved for documentation. Nothing dials it.
	a.Status.Ports = []v1alpha1.PortStatus{{Name: "http", Port: 8080, Address: "192.0.2.1:11000"}}
	require.NoError(f, cluster.Client.Status().Update(f.Context(), a))
	change(f, name, func(s *corev1.Service) { s.Spec.Selector, s.Spec.Ports[0].TargetPort = nil, intstr.FromInt32(8080) })
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: f.named(name + "-shared"), AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}},
	}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: name}
	owned.Mark(a, slice)
	f.add(slice)
}

func TestPodsLeaveNoRouteToAManagerOfTheFirstRelease(t *testing.T) {
	f, n := newPodFixture(t)
	names := []string{"healthy", "leaving", "damaged"}
	for _, name := range names {
		f.create(name, to(server(name), action(name, "a")))
	}
	for _, name := range names {
		f.await(name, isReady)
	}
	f.stop()
	f.remove(f.deployment(defaultRunner))
	n.losePods()
	for _, name := range names {
		f.asInTheFirstRelease(name)
	}
	address := f.service("healthy").Spec.ClusterIP
	f.world.deny("drop leaving")
	f.delete("leaving")
	head := f.head("damaged")
	head.Data["head.json"] = []byte("{")
	require.NoError(t, cluster.Client.Update(t.Context(), head))

	f.start()
	n.awaitAnswers("healthy", "healthy", 1)
	assert.Equal(t, address, f.service("healthy").Spec.ClusterIP)
	f.await("leaving", has("RecoveryFailed"))
	f.await("damaged", has("Ready", "LedgerUnavailable"))
	for _, name := range names {
		f.until("the slice of "+name+" is gone", func() bool { return get[discoveryv1.EndpointSlice](f, name+"-shared") == nil })
	}
}

func TestPodsChangeWithTheRunnerWithoutAGap(t *testing.T) {
	f, n := newPodFixture(t)
	f.setRunner("other", "{}")
	// It has 8080, so the target port changes with each move to and from a dedicated runner.
	f.create("sibling", to(server("sibling")))
	f.await("sibling", isReady)
	f.create("shop", to(server("!cel resources.hook.outputs.id"), action("hook", "a"), configMap("settings", "a")))
	f.await("shop", isReady)
	before, stop := f.service("shop"), n.load("shop")

	for _, move := range []struct {
		edit       edit
		deployment string
	}{{onRunner("other"), "telo-runner-other"}, {dedicated(1), "shop"}, {onRunner(""), defaultRunner}} {
		f.edit("shop", move.edit)
		f.await("shop", isReady)
		assert.Equal(t, f.deployment(move.deployment).Spec.Selector.MatchLabels, f.service("shop").Spec.Selector, "once it is Ready")
	}
	for _, former := range []string{"telo-runner-other", "shop"} {
		n.awaitPods(former, 0)
		assert.Nil(t, f.deployment(former))
	}
	assert.Equal(t, []string{"id-of-hook"}, stop())
	assert.Equal(t, before.UID, f.service("shop").UID)
	assert.Equal(t, before.Spec, f.service("shop").Spec)
	assert.Equal(t, []string{"put hook"}, f.world.did("put hook", "drop hook"))
	assert.NotNil(t, f.configMap("settings"))
	f.assertQuiet()
}

func TestPodsStayUntilTheServiceLeadsToTheNextRunner(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("hi")), dedicated(1))
	f.await("shop", isReady)
	stop := n.load("shop")
	// The manager may not write a Service that has another controller.
	foreign := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "theirs", UID: "theirs", Controller: new(true)}
	change(f, "shop", func(s *corev1.Service) { s.OwnerReferences = []metav1.OwnerReference{foreign} })
	f.edit("shop", onRunner(""))
	f.await("shop", has("Ready", "ServiceFailed"))
	n.awaitPods(defaultRunner, 1)
	time.Sleep(runner.Linger + lull)
	assert.NotNil(t, f.deployment("shop"))

	change(f, "shop", func(s *corev1.Service) { s.OwnerReferences = nil })
	f.await("shop", isReady)
	f.until("the Deployment is gone", func() bool { return f.deployment("shop") == nil })
	stop()
}
