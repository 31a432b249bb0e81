package controllers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
)

func TestAnActionIsDoneOnceForItsInputs(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	f.restart()
	f.edit("shop", to(strings.Replace(action("hook", "a"), "metadata: { name: hook }", "metadata: { name: renamed }\nkey: hook", 1)))
	assert.Equal(t, "renamed", f.await("shop", isReady).Status.Effects[0].Resource)
	assert.Len(t, f.world.did("put hook", "drop hook"), 1)

	f.edit("shop", to(action("hook", "b")))
	f.await("shop", isReady)
	f.edit("shop", to(action("other", "a")))
	f.await("shop", isReady, effectCount(1))
	assert.Equal(t, []string{"put hook", "put hook", "put other", "drop hook"}, f.world.did("put hook", "put other", "drop hook"))
}

func TestAFailedUpdateNeverRunsUndo(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(strings.Replace(action("hook", "a"), "op: drop, key: hook", "op: drop, key: !cel outputs.id.substring(6)", 1)))
	f.await("shop", isReady)
	f.edit("shop", to(strings.Replace(action("hook", "bad"), "op: drop", "op: wrong", 1)))
	f.await("shop", has("Ready", "cannot put hook"))
	f.restart()
	time.Sleep(lull)
	assert.Empty(t, f.world.did("drop hook", "wrong hook"))

	f.delete("shop")
	f.awaitGone("shop")
	assert.Equal(t, []string{"drop hook"}, f.world.did("drop hook", "wrong hook"), "undo is that of the revision that did it, with its outputs")
}

func TestUndoWorksAfterItsTokenHasRotated(t *testing.T) {
	f := newFixture(t)
	f.setToken("first")
	f.create("shop", envFromSecret, to(action("hook", "a")))
	f.await("shop", isReady)
	f.stop()
	f.world.change(func() { f.world.token = "second" })
	f.setToken("second")
	f.delete("shop")
	f.start()
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
}

func TestAFailingDoWithAFailingUndoIsWithheldUntilUndoSucceeds(t *testing.T) {
	f := newFixture(t)
	f.world.deny("put hook")
	f.world.deny("drop hook")
	f.create("shop", to(action("hook", "a")))
	withheld := []func(*app) bool{
		has("Withheld", "cannot put hook", "cannot drop hook"), has("RecoveryFailed", "cannot put hook", "cannot drop hook"), has("Stalled", "Withheld"),
	}
	f.await("shop", withheld...)

	f.world.allow("put hook")
	f.restart()
	f.edit("shop", to(action("hook", "b")))
	f.await("shop", withheld...)
	assert.Empty(t, f.world.did("put hook"), "neither a restart nor a new revision releases it")

	f.world.allow("drop hook")
	f.await("shop", isReady, lacks("Withheld"), lacks("RecoveryFailed"))
	assert.Equal(t, []string{"drop hook", "put hook"}, f.world.did("put hook", "drop hook"))
}

func TestTheCommandInTheMessageForgetsAnEffect(t *testing.T) {
	f := newFixture(t)
	f.world.deny("put hook")
	f.world.deny("drop hook")
	f.create("shop", to(action("hook", "a"), action("sound", "a")))
	a := f.await("shop", has("Withheld"), effectCount(2))
	f.edit("shop", annotate(v1alpha1.ForgetAnnotation, a.Status.Effects[1].ID))
	f.awaitEvent("NothingForgotten")
	f.await("shop", func(a *app) bool { return a.Annotations[v1alpha1.ForgetAnnotation] == "" })

	f.world.allow("put hook")
	_, command, found := strings.Cut(message(a, "Withheld"), "kubectl ")
	require.True(t, found)
	cluster.Kubectl(t, strings.Fields(command)...)
	a = f.await("shop", isReady, effectCount(2))
	assert.NotContains(t, a.Annotations, v1alpha1.ForgetAnnotation)
	assert.Empty(t, f.world.did("drop hook"))
}

func TestRollbackPutsBackWhatWasThere(t *testing.T) {
	f := newFixture(t)
	theirs := &corev1.ConfigMap{ObjectMeta: f.named("theirs"), Data: map[string]string{"value": "theirs"}}
	f.add(theirs)
	f.create("web", to(server("old"), configMap("settings", "old"), action("hook", "old")))
	good := f.await("web", isReady)
	uid := f.configMap("settings").UID

	f.world.deny("init db")
	f.edit("web", to(server("new"), configMap("settings", "new"), action("hook", "new"),
		configMap("added", "new"), action("extra", "new"), configMap("theirs", "new", "adopt: true"), partNamed("db")))
	f.await("web", has("Ready", "cannot init db"), effectCount(5))
	f.edit("web", rollBackAfter(time.Second))
	a := f.await("web", has("Stalled", "RolledBack", "cannot init db", "was rolled back"), effectCount(2))
	assert.Equal(t, good.Status.Revision, a.Status.ReadyRevision)
	assert.Equal(t, uid, f.awaitValue("settings", "old").UID)
	assert.Nil(t, f.configMap("added"))
	assert.NotContains(t, f.awaitValue("theirs", "theirs").Annotations, objects.OwnerAnnotation)
	assert.Equal(t, map[string]string{"hook": "old"}, f.world.has())
	assert.Empty(t, f.world.did("drop hook"))

	f.world.allow("init db")
	f.restart()
	f.awaitAnswer("web", "old")
	time.Sleep(lull)
	assert.Empty(t, f.world.did("init db"), "it waits for a change")
	f.edit("web", retryNow(), timeout(time.Hour))
	f.awaitAnswer("web", "new")
}

func TestRollbackOfAFirstRevisionLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a"), configMap("never", "a", "readyWhen: !cel 1 == 2")))
	f.await("shop", has("Ready", "Waiting"), effectCount(2))
	f.edit("shop", rollBackAfter(time.Second))
	f.await("shop", has("Stalled", "was rolled back"), effectCount(0))
	assert.Empty(t, f.world.has())
	assert.Nil(t, f.configMap("never"))
}
