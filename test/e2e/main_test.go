//go:build e2e

// Package e2e tests the real manager binary as users meet it: through an API server and kubectl.
// Most tests share a cluster, so they run one at a time, each with a manager of its own. Those that
// mostly wait have a cluster of their own too, and run together at the end.
package e2e

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

const patience, pause = 2 * time.Minute, 50 * time.Millisecond

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	// The default is the number of processors, which says nothing of tests that wait.
	_ = flag.Set("test.parallel", "16") // The flag exists.
	os.Exit(testenv.Run(m, testenv.Options{Controllers: true}, &cluster))
}

// tenant is one test's namespace.
type tenant struct {
	*testing.T
	cluster   *testenv.Cluster
	namespace string
}

// newTenant's applications are removed by force when the test ends, so that no later manager runs them.
func newTenant(t *testing.T) tenant {
	namespace := cluster.Namespace(t)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		assert.NoError(t, cluster.Client.DeleteAllOf(ctx, &v1alpha1.TeloApplication{}, client.InNamespace(namespace)))
		var apps v1alpha1.TeloApplicationList
		assert.NoError(t, cluster.Client.List(ctx, &apps, client.InNamespace(namespace)))
		for _, app := range apps.Items {
			patch := client.MergeFrom(app.DeepCopy())
			app.Finalizers = nil
			assert.NoError(t, client.IgnoreNotFound(cluster.Client.Patch(ctx, &app, patch)))
		}
		ledgers := client.MatchingLabels{ledger.NamespaceLabel: namespace}
		assert.NoError(t, cluster.Client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(testenv.StateNamespace), ledgers))
	})
	return tenant{t, cluster, namespace}
}

// newLoneTenant has a control plane to itself.
func newLoneTenant(t *testing.T) tenant {
	own := cluster.Another(t)
	return tenant{t, own, own.Namespace(t)}
}

func (t tenant) kubectl(args ...string) string {
	t.Helper()
	return t.cluster.Kubectl(t, append(args, "--namespace", t.namespace)...)
}

func (t tenant) application(name string) *v1alpha1.TeloApplication {
	t.Helper()
	app := &v1alpha1.TeloApplication{}
	require.NoError(t, t.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: t.namespace, Name: name}, app))
	return app
}

// await returns an application once a condition is true of its present spec.
func (t tenant) await(name, condition string) *v1alpha1.TeloApplication {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		app := t.application(name)
		if app.Status.ObservedGeneration == app.Generation && meta.IsStatusConditionTrue(app.Status.Conditions, condition) {
			return app
		}
		require.True(t, time.Now().Before(deadline), "%s is not %s: %+v", name, condition, app.Status)
	}
}

// awaitReason returns an application once Ready has a reason. A slow boot shows other conditions before that.
func (t tenant) awaitReason(name, reason string) (app *v1alpha1.TeloApplication) {
	t.Helper()
	t.until(name+" is "+reason, func() bool {
		app = t.application(name)
		ready := meta.FindStatusCondition(app.Status.Conditions, v1alpha1.ReadyCondition)
		return app.Status.ObservedGeneration == app.Generation && ready != nil && ready.Reason == reason
	})
	return app
}

func (t tenant) setEnv(name string, variables ...v1alpha1.EnvVar) {
	t.Helper()
	app := t.application(name)
	patch := client.MergeFrom(app.DeepCopy())
	app.Spec.Env = variables
	require.NoError(t, t.cluster.Client.Patch(t.Context(), app, patch))
}

// url waits until an application is ready, and returns where its first port is served.
func (t tenant) url(name string) string {
	t.Helper()
	ports := t.await(name, v1alpha1.ReadyCondition).Status.Ports
	require.NotEmpty(t, ports)
	return "http://" + ports[0].Address
}

func (t tenant) get(url string) string {
	t.Helper()
	body, err := testenv.Get(t.Context(), url)
	require.NoError(t, err)
	return body
}

func projectPath(path string) string { return filepath.Join(testenv.Root(), path) }
