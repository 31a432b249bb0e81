package controllers_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/telo-operator/telo-operator/cluster/owned"
)

func TestS11ARestoredApplicationKeepsItsService(t *testing.T) {
	f := newFixture(t, advertised)
	f.create("shared", to(server("hi")))
	f.await("shared", isReady)
	f.runInPods("pods", inPods(1, server("hi")))
	f.stop()
	before := map[string]*corev1.Service{}
	for _, name := range []string{"shared", "pods"} {
		before[name] = get[corev1.Service](f, name)
		f.add(f.removeByForce(name))
	}
	f.start()
	for name, service := range before {
		f.await(name, has("Ready"), func(a *app) bool { return len(a.Status.Ports) > 0 })
		assert.Equal(t, service.UID, get[corev1.Service](f, name).UID, name)
	}

	f.edit("shared", to())
	f.until("a revision without ports has no Service", func() bool { return get[corev1.Service](f, "shared") == nil })
}

func TestNoRouteIsLeftToAnEarlierManagersAddress(t *testing.T) {
	f := newFixture(t, advertised)
	f.world.deny("drop hook")
	f.create("leaving", to(server("hi"), action("hook", "a")))
	f.create("damaged", to(server("hi")))
	f.await("leaving", isReady)
	f.await("damaged", isReady)
	f.stop()
	f.delete("leaving")
	head := f.head("damaged")
	head.Data["head.json"] = []byte("{")
	require.NoError(t, cluster.Client.Update(t.Context(), head))

	f.advertise = netip.MustParseAddr("192.0.2.2")
	f.start()
	f.await("leaving", has("RecoveryFailed"))
	f.await("damaged", has("Ready", "LedgerUnavailable"))
	assert.Nil(t, get[discoveryv1.EndpointSlice](f, "leaving-shared"))
	assert.Equal(t, []string{"192.0.2.2"}, get[discoveryv1.EndpointSlice](f, "damaged-shared").Endpoints[0].Addresses)
}

func TestPodsStayUntilTheServiceLeadsToTheManager(t *testing.T) {
	f := newFixture(t, advertised)
	f.runInPods("shop", inPods(1, server("hi")))
	obstacle := &discoveryv1.EndpointSlice{ObjectMeta: f.named("shop-shared"), AddressType: discoveryv1.AddressTypeIPv4}
	f.add(obstacle)
	f.edit("shop", inManager)
	f.await("shop", has("Ready", "ServiceFailed"))
	assert.NotNil(t, f.deployment("shop"))

	f.remove(obstacle)
	f.await("shop", isReady)
	f.until("the Deployment is gone", func() bool { return f.deployment("shop") == nil })
}

func TestALabelThatIsRemovedIsPutBack(t *testing.T) {
	f := newFixture(t)
	f.runInPods("shop", inPods(1, server("hi")))
	change(f, "shop", func(s *corev1.Service) { s.Labels = nil })
	change(f, "shop", func(d *appsv1.Deployment) { d.Labels = nil })
	f.until("both have it", func() bool {
		return get[corev1.Service](f, "shop").Labels[owned.Label] == "shop" && f.deployment("shop").Labels[owned.Label] == "shop"
	})
	f.await("shop", isReady)
}
