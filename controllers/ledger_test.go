package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// removeByForce deletes an application without its finalizer, and returns it as a backup holds it.
func (f *fixture) removeByForce(name string) *app {
	f.Helper()
	old := get[app](f, name)
	f.edit(name, func(a *app) { a.Finalizers = nil })
	f.delete(name)
	backup := &app{ObjectMeta: f.named(name), Spec: old.Spec}
	backup.Annotations, backup.Finalizers = old.Annotations, old.Finalizers
	return backup
}

func (f *fixture) head(name string) *corev1.Secret {
	f.Helper()
	secrets := f.ledger(name)
	at := slices.IndexFunc(secrets, func(s corev1.Secret) bool { return s.Data["head.json"] != nil })
	require.GreaterOrEqual(f, at, 0)
	return &secrets[at]
}

func TestS10AFailedInitDeletesOnlyWhatItCreated(t *testing.T) {
	for name, before := range map[string]func(*fixture){
		"after an update":         func(*fixture) {},
		"after a restart":         (*fixture).restart,
		"after losing the ledger": func(f *fixture) { f.stop(); f.loseLedger("shop"); f.world.deny("put hook"); f.start() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create("shop", to(configMap("settings", "a"), action("hook", "a")))
			f.await("shop", isReady)
			uid := f.configMap("settings").UID
			before(f)
			f.edit("shop", to(configMap("settings", "a"), action("hook", "a"), configMap("added", "a"), action("broken", "bad")))
			f.await("shop", has("Ready", "cannot put broken"))
			assert.NotNil(t, f.configMap("added"))

			f.edit("shop", rollBackAfter(time.Second))
			f.await("shop", has("Stalled", "was rolled back"))
			assert.Nil(t, f.configMap("added"))
			assert.Equal(t, uid, f.configMap("settings").UID)
			assert.Empty(t, f.world.did("drop hook"))
		})
	}
}

func TestS11ARestoredApplicationTakesItsEffectsBack(t *testing.T) {
	for name, lose := range map[string]bool{"without its ledger": true, "with its ledger": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create("shop", to(configMap("settings", "a"), action("hook", "a")))
			before := f.await("shop", isReady)
			uid := f.configMap("settings").UID
			f.stop()
			backup := f.removeByForce("shop")
			if lose {
				f.loseLedger("shop")
				timeout(time.Second)(backup)
			}
			f.add(backup)
			f.start()
			after := f.await("shop", isReady, lacks("RecoveryFailed"))
			assert.Equal(t, before.Status.Effects, after.Status.Effects)
			assert.Equal(t, uid, f.configMap("settings").UID)

			f.delete("shop")
			f.awaitGone("shop")
			assert.Nil(t, f.configMap("settings"))
			assert.Empty(t, f.world.has())
		})
	}
}

func TestALostLedgerIsNeverTakenAsEmpty(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	f.stop()
	f.loseLedger("shop")
	f.delete("shop")
	f.start()
	f.await("shop", has("RecoveryFailed", "LedgerLost", "Orphan"))
	f.edit("shop", orphan)
	f.awaitGone("shop")
}

func TestALedgerThatIsDeletedUnderTheManagerIsWrittenAgain(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	require.NoError(t, cluster.Client.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(f.state)))
	f.until("it is back", func() bool { return len(f.ledger("shop")) == 2 })
	f.restart()
	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
}

func TestAnUnreadableLedgerStopsEverything(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	f.stop()
	head := f.head("shop")
	head.Data["version"] = []byte("2")
	require.NoError(t, cluster.Client.Update(t.Context(), head))
	f.edit("shop", to(action("hook", "b")))
	f.start()
	f.await("shop", has("Ready", "LedgerUnavailable", head.Name, `its format is "2"`))
	f.delete("shop")
	f.await("shop", has("Ready", "LedgerUnavailable"))
	assert.Equal(t, map[string]string{"hook": "a"}, f.world.has())
	f.edit("shop", orphan)
	f.awaitGone("shop")
}

func TestALedgerThatCannotBeWrittenStopsTheAction(t *testing.T) {
	f := newFixture(t)
	f.create("first", to())
	f.await("first", isReady)
	quota := f.fillQuota(f.state)
	f.create("shop", to(action("hook", "a"), configMap("settings", "a")))
	f.await("shop", has("Ready", "cannot write the ledger", "forbidden"))
	assert.Empty(t, f.world.has())
	assert.Nil(t, f.configMap("settings"))
	f.remove(quota)
	f.await("shop", isReady)
}

func TestADeposedManagerCannotAct(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	head := f.head("shop")
	head.Data["head.json"] = []byte(strings.Replace(string(head.Data["head.json"]), `"holder":"`, `"holder":"another `, 1))
	require.NoError(t, cluster.Client.Update(t.Context(), head))
	f.edit("shop", to(action("hook", "b")))
	f.await("shop", has("Ready", "another manager has claimed it"))
	assert.Equal(t, "a", f.world.has()["hook"])
	f.restart()
	f.await("shop", isReady)
}

func TestS20AThousandEditsLeaveNothingBehind(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to())
	for i := range 1000 {
		patch := fmt.Appendf(nil, `{"spec":{"manifest":%q}}`, manifest(action("hook", fmt.Sprint("v", i)), configMap(fmt.Sprint("settings", i/100), "a")))
		require.NoError(t, cluster.Client.Patch(t.Context(), &app{ObjectMeta: f.named("shop")}, client.RawPatch("application/merge-patch+json", patch)))
		if i%100 == 0 {
			f.await("shop", isReady)
			f.until("the revisions in between are gone", func() bool { return len(f.ledger("shop")) <= 3 })
		}
	}
	f.await("shop", isReady, effectCount(2))
	f.until("only the head and one revision are left", func() bool { return len(f.ledger("shop")) == 2 })
	assert.Less(t, len(f.head("shop").Data["head.json"]), 2048)
	var configMaps corev1.ConfigMapList
	require.NoError(t, cluster.Client.List(t.Context(), &configMaps, client.InNamespace(f.ns)))
	assert.Len(t, configMaps.Items, 2, "the last object and the validators")
}
