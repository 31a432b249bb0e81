//go:build linux

package controllers_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/pods"
)

// stateful answers with the output of an action and the data of an object, and opens the part db at each boot.
func stateful(value string) edit {
	return to(server(`"${{ resources.hook.outputs.id }} ${{ resources.settings.object.data.value }}"`),
		action("hook", "a"), configMap("settings", value), partNamed("db"))
}

// awaitKept waits until a pod has mounted a ready revision.
func (n *node) awaitKept(p *pod, otherThan []byte) (kept []byte) {
	n.f.Helper()
	n.f.until("a ready revision is mounted", func() bool {
		kept, _ = os.ReadFile(filepath.Join(n.folder, p.name, "telo-kept", pods.KeptFile))
		return len(kept) > 0 && !bytes.Equal(kept, otherThan)
	})
	return kept
}

func TestPodsR4ServeWithoutTheManagerWhichTakesOverWithoutABoot(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", stateful("a"))
	f.create("alone", to(migrating("migration")), dedicated(1))
	f.create("seed", to(job("seed")))
	for _, name := range []string{"shop", "alone", "seed"} {
		f.await(name, isReady)
	}
	f.edit("alone", suspend)
	stopShop, stopAlone := n.load("shop"), n.load("alone")
	f.assertQuiet()

	f.stop()
	time.Sleep(lull)
	f.takeWrites()
	f.start()
	var writes []string
	f.until("it has written", func() bool { writes = f.takeWrites(); return len(writes) > 0 })
	time.Sleep(2 * lull)
	assert.Equal(t, []string{"PUT state/secrets/" + f.head("shop").Name}, append(writes, f.takeWrites()...),
		"it only fences the last manager off the ledger that has effects")
	change(f, "settings", func(c *corev1.ConfigMap) { c.Data = nil })
	f.awaitValue("settings", "a")
	assert.Equal(t, []string{"id-of-hook a"}, stopShop())
	assert.Equal(t, []string{"hi"}, stopAlone())
	assert.ElementsMatch(t, []string{"init db", "put hook", "run migration", "run seed"}, f.world.did("init db", "put hook", "run migration", "run seed"))
	assert.Equal(t, 2, n.starts())
}

func TestPodsR4ARestartedContainerBootsWhatItKept(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", stateful("old"))
	f.create("sibling", to(server("hi")))
	f.create("deleted", to(server("hi"), partNamed("deleted")))
	f.create("seed", to(job("seed")))
	for _, name := range []string{"shop", "sibling", "deleted", "seed"} {
		f.await(name, isReady)
	}
	f.edit("shop", stateful("ready"))
	n.awaitAnswers("shop", "id-of-hook ready", 1)
	f.edit("sibling", to("kind: Nope"))
	f.await("sibling", has("Stalled", "InvalidManifest"))
	f.delete("deleted")
	f.awaitGone("deleted")
	f.assertQuiet()
	object, boots := f.configMap("settings"), len(f.world.did("init db"))

	f.stop()
	f.takeWrites()
	n.kill(n.awaitPods(defaultRunner, 1)[0], "Error")
	n.awaitAnswers("shop", "id-of-hook ready", 1)
	n.awaitAnswers("sibling", "hi", 1)
	assert.Empty(t, f.takeWrites(), "neither the action nor the job runs again")
	assert.Len(t, f.world.did("init deleted"), 1)

	stop := n.load("shop")
	f.start()
	f.assertQuiet()
	assert.Equal(t, object, f.configMap("settings"))
	assert.Len(t, f.world.did("init db"), boots+1, "the new manager boots nothing")
	f.remove(object)
	f.awaitValue("settings", "ready")
	assert.Equal(t, []string{"id-of-hook ready"}, stop())
	assert.ElementsMatch(t, []string{"put hook", "run seed"}, f.world.did("put hook", "run seed"))
}

func TestPodsR4ANewDedicatedPodBootsFromItsMount(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", stateful("old"), dedicated(1))
	f.await("shop", isReady)
	first := n.awaitPods("shop", 1)[0]
	old := n.awaitKept(first, nil)
	f.edit("shop", stateful("ready"))
	f.await("shop", isReady)
	n.awaitKept(first, old)
	f.assertQuiet()
	assert.Equal(t, 1, n.starts(), "an update happens inside the pod")

	f.stop()
	f.takeWrites()
	n.losePods()
	n.awaitAnswers("shop", "id-of-hook ready", 1)
	assert.Empty(t, f.takeWrites())
	boots, stop := len(f.world.did("init db")), n.load("shop")
	f.start()
	f.assertQuiet()
	stop()
	assert.True(t, isReady(f.await("shop")))
	assert.Len(t, f.world.did("init db"), boots)
	assert.Len(t, f.world.did("put hook"), 1)
}

func TestPodsR6TroubleIsNamedAlsoWhileAnOldPodServes(t *testing.T) {
	f, n := newPodFixture(t)
	const unpullable = "{ podTemplate: { spec: { containers: [{ name: telo, image: '" + absentImage + "' }] } } }"
	f.setRunner("default", unpullable)
	f.create("shop", to(server("hi")))
	f.await("shop", has("Ready", "RunnerUnavailable", "cannot pull the image "+absentImage))
	f.setRunner("default", "{}")
	f.await("shop", isReady, lacks("RunnerDegraded"))
	// A rollout spares an old pod only once that has been ready for minReadySeconds.
	f.until("the pod is available", func() bool { return pods.IsRolledOut(get[appsv1.Deployment](f, defaultRunner)) })

	stop := n.load("shop")
	for _, trouble := range []struct{ spec, cause string }{
		{unpullable, "cannot pull the image " + absentImage},
		{"{ podTemplate: { spec: { nodeSelector: { pool: none } } } }", "cannot be scheduled: no node matches"},
		{"{ podTemplate: { spec: { hostPID: true } } }", "violates PodSecurity"},
		{"{ resources: { requests: { memory: 2Gi }, limits: { memory: 1Gi } } }", "must be less than or equal to memory limit"},
	} {
		f.setRunner("default", trouble.spec)
		assert.True(t, isReady(f.await("shop", has("RunnerDegraded", trouble.cause))), trouble.cause)
	}
	f.setRunner("default", unpullable)
	f.await("shop", has("RunnerDegraded", "cannot pull"))
	f.edit("shop", to(server("new")))
	f.await("shop", isReady)
	n.awaitAnswers("shop", "new", 1)
	stop()

	n.losePods()
	assert.False(t, isReady(f.await("shop", has("Ready", "RunnerUnavailable", "cannot pull the image"))))
	f.setRunner("default", "{ replicas: 0 }")
	f.await("shop", has("Ready", "RunnerUnavailable", "scaled to zero"))
	assert.NotNil(t, f.service("shop"))
}

func TestPodsR7APodThatRunsOutOfMemoryIsNamedAndReplaced(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(migrating("migration")))
	f.await("shop", isReady)
	first := n.awaitPods(defaultRunner, 1)[0]
	f.world.hold("run migration")
	n.kill(first, "OOMKilled")
	f.await("shop", has("Ready", "RunnerUnavailable", "ran out of memory"))
	f.world.allow("run migration")
	f.await("shop", isReady, lacks("RunnerDegraded"))

	// After this exit the kubelet backs off.
	n.kill(first, "OOMKilled")
	n.awaitPods(defaultRunner, 1, first)
	n.awaitAnswers("shop", "hi", 1)
	f.await("shop", isReady, lacks("RunnerDegraded"))
}
