package runners_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/fleet"
)

func TestAStandInRunsOnlyForANamespaceThatIsBeingDeleted(t *testing.T) {
	f := newFixture(t, func(o *runners.Options) { o.MayWrite = true })
	f.teloRunner("pool", `{ replicas: 3, podTemplate: { metadata: { labels: { team: a } }, spec: {
		serviceAccountName: theirs, containers: [{ name: telo, image: custom, env: [{ name: ADDED, value: "1" }] }, { name: side, image: side }] } } }`)
	f.use("shop", f.shared("pool"), nil)
	await(f, f.ns, "pool", func(r *v1alpha1.TeloRunner) bool { return len(r.Finalizers) == 1 })
	standIn := fleet.Key{Namespace: f.ns, Name: "pool", Undoing: true}
	undo, name := f.options.UndoNamespace, "telo-undo-"+standIn.Digest()
	f.use("early", standIn, nil)
	f.troubled("early", "is not being deleted")
	assert.Empty(t, cluster.Kubectl(t, "get", "deployments,secrets", "-n", undo, "-o", "name"))
	f.leave("early")

	// No controller empties the namespace here, so the test does.
	f.kubectl("delete", "namespace", f.ns, "--wait=false")
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) { assert.Equal(c, fleet.Observation{}, seen) })
	writes := f.writes.Load()
	f.kubectl("delete", "deployments,secrets", "--all")
	f.briefly(func() bool { return f.writes.Load() <= writes+1 }) // That one is the TeloRunner's status.
	f.kubectl("delete", "telorunner/pool", "--wait=false")

	f.use("shop", standIn, nil)
	d := await[appsv1.Deployment](f, undo, name)
	spec := d.Spec.Template.Spec
	require.Len(t, spec.Containers, 1)
	assert.Equal(t, "custom", spec.Containers[0].Image)
	assert.Contains(t, spec.Containers[0].Args, "--namespace="+f.ns)
	for _, theirs := range []string{"theirs", "ADDED", "team", "ClaimName", "--keep"} {
		assert.NotContains(t, d.Spec.Template.String(), theirs)
	}
	pod := f.pod(d, serving())
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
		assert.Len(c, seen.Places, 1)
		assert.EqualValues(c, 1, seen.Wanted)
	})
	assert.True(t, f.exists(f.ns, "pool", &v1alpha1.TeloRunner{}))

	f.stop()
	f.leave("shop")
	f.end(pod)
	f.restart()
	f.awaitGone(undo, name, &appsv1.Deployment{})
	f.awaitGone(undo, name+".tls", &corev1.Secret{})
	f.awaitGone(f.ns, "pool", &v1alpha1.TeloRunner{})
}

func TestStandInsNeverRunInTheManagersNamespace(t *testing.T) {
	provider := runners.New(runners.Options{StateNamespace: "telo-system", UndoNamespace: "telo-system"})
	assert.ErrorContains(t, provider.Setup(t.Context(), nil, nil), "--undo-namespace")
}
