//go:build e2e

package e2e

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

const kills = 50

// gauntlet takes an application through its life while it kills the manager. A moment is a number of
// ledger writes and then a delay, so that every kill hits work in progress, however fast the machine.
type gauntlet struct {
	tenant
	remote  *provider
	manager *testenv.Manager
	random  *rand.Rand
	writes  <-chan watch.Event
	killed  int
}

func TestSIGKILLAtSeededMoments(t *testing.T) {
	g := &gauntlet{tenant: newTenant(t), remote: newProvider(t), random: rand.New(rand.NewPCG(1, 2))}
	g.mayEdit(g.tenant)
	writes, err := cluster.Client.Watch(t.Context(), &corev1.SecretList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
		client.InNamespace(testenv.StateNamespace), client.MatchingLabels{ledger.NamespaceLabel: g.namespace})
	require.NoError(t, err)
	defer writes.Stop()
	g.writes, g.manager = writes.ResultChan(), cluster.StartManager(t, reachProvider)
	for g.killed < kills {
		g.live()
	}
}

func (g *gauntlet) live() {
	_, removedBefore := g.remote.state()
	g.put("shop", g.remote, objectDocument("kept", "one"), actionDocument("hook", "one"), objectDocument("early", "one"), actionDocument("first", "one"))
	g.endure(4, "has completed")
	uid := g.expect(map[string]string{"kept": "one", "early": "one", "hook": "one", "first": "one"})

	g.put("shop", g.remote, objectDocument("kept", "two"), actionDocument("hook", "two"))
	g.endure(2, "has completed")
	assert.Equal(g, uid, g.expect(map[string]string{"kept": "two", "hook": "two"}))

	g.put("shop", g.remote, objectDocument("kept", "three"), actionDocument("hook", "three"),
		actionDocument("last", "three"), objectDocument("late", "three")+"\nreadyWhen: !cel 1 == 2")
	g.endure(4, "is not ready")
	g.kubectl("patch", "telo", "shop", "--type=merge", "-p", `{"spec":{"onFailure":"Rollback","timeout":"1ms"}}`)
	g.endure(2, "was rolled back")
	assert.Equal(g, uid, g.expect(map[string]string{"kept": "two", "hook": "two"}))
	_, removed := g.remote.state()
	assert.NotContains(g, removed[len(removedBefore):], "hook")

	require.NoError(g, cluster.Client.Delete(g.Context(), g.application("shop")))
	g.endure(0, "")
	g.expect(map[string]string{})
}

// endure kills the manager again and again, until the application has the given status, or is gone.
func (g *gauntlet) endure(effects int, ready string) {
	g.Helper()
	app := &v1alpha1.TeloApplication{}
	reached := func() bool {
		if *app = (v1alpha1.TeloApplication{}); !g.exists("shop", app) {
			return true
		}
		condition := meta.FindStatusCondition(app.Status.Conditions, v1alpha1.ReadyCondition)
		return ready != "" && app.Status.ObservedGeneration == app.Generation &&
			len(app.Status.Effects) == effects && strings.Contains(condition.Message, ready)
	}
	// A new manager's first write is its claim, so two are the least that makes progress.
	left := 2 + g.random.IntN(5)
	for deadline := time.Now().Add(patience); ; {
		select {
		case _, open := <-g.writes:
			require.True(g, open, "the watch has ended")
			if left--; left == 0 && g.killed < kills {
				g.kill()
				left, deadline = 2+g.random.IntN(5), time.Now().Add(patience)
			}
		case <-time.After(pause):
			if reached() {
				return
			}
			require.True(g, time.Now().Before(deadline), "%+v", app.Status)
		}
	}
}

func (g *gauntlet) kill() {
	time.Sleep(time.Duration(g.random.IntN(8000)) * time.Microsecond)
	g.manager.Kill()
	g.killed++
	if left, _ := g.world(); len(left) > 0 {
		require.Contains(g, g.application("shop").Finalizers, v1alpha1.Finalizer)
	}
	g.manager = cluster.StartManager(g.T, reachProvider)
}

// expect checks that exactly the given effects exist, and returns the UID of the object that must last.
func (g *gauntlet) expect(want map[string]string) types.UID {
	g.Helper()
	found, uid := g.world()
	require.Equal(g, want, found, "after %d kills", g.killed)
	return uid
}

func (g *gauntlet) world() (values map[string]string, kept types.UID) {
	values, _ = g.remote.state()
	var objects corev1.ConfigMapList
	require.NoError(g, cluster.Client.List(g.Context(), &objects, client.InNamespace(g.namespace)))
	for _, object := range objects.Items {
		if text, applied := object.Data["value"]; applied {
			values[object.Name] = text
		}
		if object.Name == "kept" {
			kept = object.UID
		}
	}
	return values, kept
}
