//go:build linux

package controllers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// deleteNamespace does what its controller would, which takes the pods away first.
func (n *node) deleteNamespace() {
	n.f.Helper()
	n.f.remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.f.ns}})
	cluster.Kubectl(n.f, "delete", "pods", "--all", "--wait=false", "-n", n.f.ns)
	n.f.until("its pods have ended", func() bool { return len(n.podsWhere(func(p *pod) bool { return !p.gone })) == 0 }, n.show)
	cluster.Kubectl(n.f, "delete", "deployments,secrets,serviceaccounts,rolebindings,telorunners,telo", "--all", "--wait=false", "-n", n.f.ns)
}

func TestPodsOfAStandInUndoTheActionsOfANamespaceThatIsDeleted(t *testing.T) {
	f, n := newPodFixture(t)
	f.world.change(func() { f.world.token = "sesame" })
	f.setToken("sesame")
	f.setRunner("other", "{}")
	f.create("shop", envFromSecret, onRunner("other"), to(server("hi"), configMap("settings", "a"), action("hook", "a")))
	f.create("alone", envFromSecret, dedicated(1), to(server("hi"), action("alone", "a")))
	f.create("stuck", envFromSecret, onRunner("other"), to(action("stuck", "a"), action("free", "a")))
	for _, name := range []string{"shop", "alone", "stuck"} {
		f.await(name, isReady)
	}
	f.world.deny("drop stuck")

	n.deleteNamespace()
	f.awaitGone("shop")
	f.awaitGone("alone")
	f.await("stuck", has("RecoveryFailed", "cannot drop stuck"))
	f.edit("stuck", timeout(time.Second))
	f.until("what cannot be undone lets the namespace go", func() bool { return get[app](f, "stuck") == nil })
	assert.Equal(t, map[string]string{"stuck": "a"}, f.world.has())
	for _, deed := range n.deedsOf("drop") {
		assert.Equal(t, n.undo, deed.pod.deployment.Namespace)
	}
	f.until("an administrator is told", func() bool {
		note := cluster.Kubectl(t, "get", "events", "-n", f.state, "--field-selector=reason=EffectsAbandoned", "-o", "jsonpath={.items[*].message}")
		return strings.Contains(note, f.ns+"/stuck") && strings.Contains(note, "cannot drop stuck")
	})
	f.until("nothing is left of the stand-ins or the TeloRunner", func() bool {
		return get[v1alpha1.TeloRunner](f, "other") == nil && cluster.Kubectl(t, "get", "pods,deployments,secrets", "-n", n.undo, "-o", "name") == ""
	})
	f.restart()
	time.Sleep(lull)
	assert.Contains(t, string(f.head("stuck").Data["head.json"]), "cannot drop stuck")
}

func TestPodsR11ANamespaceWithoutActionsNeedsNoStandIn(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("objects", to(server("hi"), configMap("settings", "a")))
	f.create("orphaned", to(action("hook", "a")), orphan)
	f.await("objects", isReady)
	f.await("orphaned", isReady)
	n.deleteNamespace()
	f.awaitGone("objects")
	f.awaitGone("orphaned")
	assert.Len(t, n.podsWhere(func(*pod) bool { return true }), 1)
}
