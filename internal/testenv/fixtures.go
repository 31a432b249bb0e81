package testenv

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// CountingClient returns an administrator's client, and the count of the writes that it attempts.
func (c *Cluster) CountingClient(t testing.TB) (client.Client, *atomic.Int64) {
	t.Helper()
	config, writes := rest.CopyConfig(c.Config), &atomic.Int64{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, writes} })
	counting, err := client.New(config, client.Options{Scheme: c.Scheme})
	require.NoError(t, err)
	return counting, writes
}

type writeCounter struct {
	next   http.RoundTripper
	writes *atomic.Int64
}

func (c writeCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		c.writes.Add(1)
	}
	return c.next.RoundTrip(request)
}

// Application creates an application that does nothing, for a test that needs an owner.
func (c *Cluster) Application(t testing.TB, namespace, name string) *v1alpha1.TeloApplication {
	t.Helper()
	app := &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: "kind: Telo.Application\nmetadata: { name: Idle }\n"},
	}
	require.NoError(t, c.Client.Create(t.Context(), app))
	return app
}
