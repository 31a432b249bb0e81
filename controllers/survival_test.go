package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
)

func TestRetainHoldsBeforeItsRevisionIsReady(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("data", "a")))
	f.await("shop", isReady)
	f.world.deny("init db")
	f.edit("shop", to(configMap("data", "a", "retain: true"), partNamed("db")))
	f.await("shop", has("Ready", "cannot init db"))
	f.delete("shop")
	f.awaitGone("shop")
	require.NotNil(t, f.configMap("data"))
	assert.NotContains(t, f.configMap("data").Annotations, objects.OwnerAnnotation)
}

func TestAMarkThatIsRemovedWhileTheManagerIsDownIsPutBack(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	mark := f.await("shop", isReady).Annotations[v1alpha1.DurableAnnotation]
	require.NotEmpty(t, mark)
	f.stop()
	f.edit("shop", func(a *app) { a.Annotations = nil })
	f.start()
	f.await("shop", func(a *app) bool { return a.Annotations[v1alpha1.DurableAnnotation] == mark })
}

func TestAnApplicationRestoredInTheMiddleOfItsDeletionStartsOver(t *testing.T) {
	f := newFixture(t)
	f.world.deny("drop hook")
	f.create("shop", to(job("seed"), configMap("settings", "a"), action("hook", "a")))
	old := f.await("shop", isReady)
	f.delete("shop")
	f.await("shop", has("RecoveryFailed", "cannot drop hook"), effectCount(1))
	f.stop()
	f.edit("shop", func(a *app) { a.Finalizers = nil })
	f.create("shop", func(a *app) { a.Spec, a.Annotations = old.Spec, old.Annotations })
	f.world.allow("drop hook")
	f.start()
	f.await("shop", isReady, lacks("RecoveryFailed"), effectCount(2))
	assert.Empty(t, f.world.did("drop hook"), "what is left is taken back")
	assert.Len(t, f.world.did("run seed"), 2, "what the job built on was undone")

	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
	assert.Nil(t, f.configMap("settings"))
}

func TestAnObjectWhoseNamespaceIsGoneIsGone(t *testing.T) {
	f := newFixture(t)
	other := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.ns + "-other"}}
	f.add(other)
	f.allowIn(other.Name, "default", "*")
	f.create("shop", to(configMapIn(other.Name)))
	f.await("shop", isReady)

	f.allowIn(other.Name, "default", "list")
	f.delete("shop")
	f.await("shop", has("RecoveryFailed", "forbidden"))

	// No namespace controller runs here.
	f.remove(other)
	require.NoError(t, cluster.Client.Get(t.Context(), f.key(other.Name), other))
	other.Spec.Finalizers = nil
	require.NoError(t, cluster.Client.SubResource("finalize").Update(t.Context(), other))
	f.awaitGone("shop")
}

func TestRollingBackAnAdoptionKeepsWhatOthersWroteSince(t *testing.T) {
	f := newFixture(t)
	f.create("first", to(configMap("shared", "first, handed: over", "retain: true")))
	f.await("first", isReady)
	f.delete("first")
	f.awaitGone("first")
	change(f, "shared", func(c *corev1.ConfigMap) { c.Data["theirs"], c.Data["taken"] = "old", "old" })

	adopting := func(data string) edit { return to(configMap("shared", data, "adopt: true", "readyWhen: !cel 1 == 2")) }
	f.create("second", adopting("second, taken: new"))
	f.awaitValue("shared", "second")
	f.edit("second", adopting("third, added: new"))
	f.awaitValue("shared", "third")
	change(f, "shared", func(c *corev1.ConfigMap) { c.Data["theirs"] = "new" })
	f.edit("second", rollBackAfter(time.Second))
	f.await("second", has("Stalled", "was rolled back"), effectCount(0))
	assert.Equal(t, map[string]string{"value": "first", "handed": "over", "taken": "old", "theirs": "new"}, f.configMap("shared").Data)
	assert.Empty(t, f.configMap("shared").Annotations)
}

func TestUndoReadsObjectsAsThePresentServiceAccount(t *testing.T) {
	f := newFixture(t)
	f.add(&corev1.ServiceAccount{ObjectMeta: f.named("next")})
	f.allow("next", "*")
	f.create("shop", to(configMap("settings", "hook"), "kind: Effect.Action\nmetadata: { name: hook }\n"+
		"do: ["+step("put", "hook", "a")+"]\nundo: ["+step("drop", "!cel resources.settings.object.data.value", `""`)+"]"))
	f.await("shop", isReady)
	f.allow("default", "list")
	f.edit("shop", to(configMap("settings", "hook")), as("next"))
	f.await("shop", isReady, effectCount(1))
	assert.Empty(t, f.world.has())
}
