package ports

import (
	"net/netip"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/test/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, testenv.Options{}, &cluster)) }

// advertised is only ever written into objects.
var advertised = Options{Advertise: netip.MustParseAddr("192.0.2.10")}

type published struct {
	*testing.T
	table   *Table
	clients owned.Clients
	writes  *atomic.Int64
	app     *v1alpha1.TeloApplication
	key     client.ObjectKey
}

func newPublished(t *testing.T) *published {
	counting, writes := cluster.CountingClient(t)
	app := cluster.Application(t, cluster.Namespace(t), "shop")
	p := &published{t, newTable(t, advertised), owned.Clients{Cached: counting, Live: counting}, writes, app, client.ObjectKeyFromObject(app)}
	p.table.numbers.host = "127.0.0.1"
	serve(t, p.table, p.key, "shop", 8080)
	return p
}

func (p *published) publish() error { return p.table.Publish(p.Context(), p.clients, p.app) }

func (p *published) number() uint16 { return p.table.routes(p.key)[0].target.Port() }

func (p *published) service() *corev1.Service {
	service := &corev1.Service{}
	require.NoError(p, cluster.Client.Get(p.Context(), p.key, service))
	return service
}

func (p *published) slices() []discoveryv1.EndpointSlice {
	var list discoveryv1.EndpointSliceList
	require.NoError(p, cluster.Client.List(p.Context(), &list, client.InNamespace(p.key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: "shop"}))
	return list.Items
}

func TestTheServiceLeadsToTheManagerAndCopiesNoLabelS12(t *testing.T) {
	p := newPublished(t)
	p.app.Labels = map[string]string{"app.kubernetes.io/instance": "shop"}
	require.NoError(t, p.publish())

	service, slice := p.service(), p.slices()[0]
	assert.Empty(t, service.Spec.Selector)
	assert.EqualValues(t, 8080, service.Spec.Ports[0].Port)
	assert.Equal(t, service.Spec.Ports[0].Name, *slice.Ports[0].Name)
	assert.EqualValues(t, p.number(), *slice.Ports[0].Port)
	assert.Equal(t, []string{"192.0.2.10"}, slice.Endpoints[0].Addresses)
	for _, object := range []client.Object{service, &slice} {
		assert.True(t, metav1.IsControlledBy(object, p.app))
		assert.NotContains(t, object.GetLabels(), "app.kubernetes.io/instance")
	}

	service.Spec.Type = corev1.ServiceTypeNodePort
	require.NoError(t, cluster.Client.Update(t.Context(), service))
	require.NoError(t, p.publish())
	assert.EqualValues(t, 2, p.writes.Load(), "nothing of ours changed")

	require.NoError(t, Withdraw(t.Context(), p.clients, p.clients.Live, p.app))
	assert.Empty(t, p.slices())
	assert.Empty(t, cluster.Kubectl(t, "get", "services", "-n", p.key.Namespace, "-o", "name"))
}

func TestATakenServiceIsNeitherWrittenNorDeletedS9(t *testing.T) {
	p := newPublished(t)
	cluster.Kubectl(t, "create", "service", "clusterip", "shop", "--tcp=80", "-n", p.key.Namespace)

	var conflict *owned.ConflictError
	require.ErrorAs(t, p.publish(), &conflict)
	assert.Equal(t, &owned.ConflictError{Kind: "Service", Name: "shop"}, conflict)
	require.NoError(t, Withdraw(t.Context(), p.clients, p.clients.Live, p.app))
	assert.Zero(t, p.writes.Load())
}

func TestARestoredApplicationTakesItsServiceBackS11(t *testing.T) {
	p := newPublished(t)
	require.NoError(t, p.publish())
	before := p.service()
	require.NoError(t, cluster.Client.Delete(t.Context(), p.app))
	p.app = cluster.Application(t, p.key.Namespace, "shop")

	require.NoError(t, p.publish())
	assert.Equal(t, before.UID, p.service().UID)
	assert.True(t, metav1.IsControlledBy(p.service(), p.app))
}

func TestTheServiceKeepsItsAddressWhenItGetsASelector(t *testing.T) {
	p := newPublished(t)
	require.NoError(t, p.publish())
	before, selector := p.service(), owned.Labels("shop")

	require.NoError(t, PublishPods(t.Context(), p.clients, p.app, p.table.Ports(p.key)))
	assert.Equal(t, before.Spec.ClusterIP, p.service().Spec.ClusterIP)
	assert.Equal(t, selector, p.service().Spec.Selector)
	assert.Empty(t, p.slices())
}

func TestAfterARestartNoRouteLeadsToAnotherApplication(t *testing.T) {
	record := func(app *v1alpha1.TeloApplication, port Port) {
		app.Status.Ports = []v1alpha1.PortStatus{{Name: port.Name, Port: port.Port, Address: port.Address}}
		require.NoError(t, cluster.Client.Status().Update(t.Context(), app))
	}
	recorded, unrecorded := newPublished(t), newPublished(t)
	require.NoError(t, recorded.publish())
	require.NoError(t, unrecorded.publish())
	ports, stale := recorded.table.Ports(recorded.key), unrecorded.number()
	record(recorded.app, ports[0])
	claimant := cluster.Application(t, recorded.key.Namespace, "claimant")
	record(claimant, unrecorded.table.Ports(unrecorded.key)[0])

	restarted := newTable(t, advertised)
	require.NoError(t, restarted.Restore(t.Context(), cluster.Client))
	assert.Equal(t, ports, restarted.Ports(recorded.key))
	assert.Empty(t, restarted.Ports(client.ObjectKeyFromObject(claimant)))
	assert.True(t, restarted.numbers.held[stale])

	recorded.table = restarted
	require.NoError(t, recorded.publish())
	assert.EqualValues(t, 2, recorded.writes.Load(), "the restart wrote nothing")
}
