package controllers_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/objects"
)

func countOf(writes []string, write string) int {
	return len(slices.DeleteFunc(slices.Clone(writes), func(other string) bool { return other != write }))
}

func TestAWaitingObjectHoldsUpOnlyItsReaders(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(
		configMap("source", "a", `readyWhen: !cel object.data.filled != ""`),
		configMap("reader", "!cel resources.source.object.data.filled"), configMap("other", "a")))
	f.await("shop", has("Ready", "Waiting", "source (telo.yaml:7): ConfigMap "+f.ns+"/source is not ready"), has("Deferred", "blocked by source: reader"))
	assert.NotNil(t, f.configMap("other"))
	assert.Nil(t, f.configMap("reader"))

	change(f, "source", func(c *corev1.ConfigMap) { c.Data["filled"] = "by a controller" })
	f.await("shop", isReady)
	f.awaitValue("reader", "by a controller")
}

func TestTheModulesExample(t *testing.T) {
	f := newFixture(t)
	example, err := os.ReadFile("../internal/modules/kube/example.yaml")
	require.NoError(t, err)
	f.create("example", func(a *app) { a.Spec.Manifest = string(example) })
	f.await("example", isReady, shows(`{"queueNames": ["queue-orders", "queue-mail"]}`))
	assert.Equal(t, string(get[corev1.ServiceAccount](f, "worker").UID), f.configMap("worker-settings").Data["accountUID"])
}

func TestReadinessGoesByKstatus(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(`kind: Kube.Object
metadata: { name: claim }
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: claim }
  spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }`))
	f.await("shop", has("Ready", "Waiting", "not Bound"))
	claim := get[corev1.PersistentVolumeClaim](f, "claim")
	claim.Status.Phase = corev1.ClaimBound
	require.NoError(t, cluster.Client.Status().Update(t.Context(), claim))
	f.await("shop", isReady)
}

func TestAChangeToAFieldThatWasReadBootsAnew(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(job("x"), partNamed("db"), configMap("source", "a"), action("hook", `!cel "resources.source.object.data.?extra.orValue('none')"`),
		configMap("reader", "!cel resources.source.object.metadata.uid")))
	f.await("shop", isReady)
	change(f, "source", func(c *corev1.ConfigMap) { c.Labels = map[string]string{"unread": "yes"} })
	f.assertQuiet()
	assert.Len(t, f.world.did("init db"), 1, "nobody read that field")

	old := f.configMap("source")
	f.remove(old)
	f.until("the reader has the new UID", func() bool {
		source := f.configMap("source")
		return source != nil && f.configMap("reader").Data["value"] == string(source.UID)
	})
	f.await("shop", isReady)

	f.stop()
	change(f, "source", func(c *corev1.ConfigMap) { c.Data["extra"] = "meanwhile" })
	f.start()
	f.until("the action has its new input", func() bool { return f.world.has()["hook"] == "meanwhile" })
	assert.Len(t, f.world.did("run x"), 1, "the job had finished")
}

func TestS13RepairsDrift(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("settings", "a"),
		"kind: Kube.Object\nmetadata: { name: key }\nobject: { apiVersion: v1, kind: Secret, metadata: { name: key }, stringData: { k: sesame } }"))
	f.await("shop", isReady)
	change(f, "settings", func(c *corev1.ConfigMap) {
		c.Data, c.Annotations = map[string]string{"value": "edited", "theirs": "kept"}, nil
	})
	repaired := f.awaitValue("settings", "a")
	assert.Equal(t, "kept", repaired.Data["theirs"])
	assert.Equal(t, f.ns+"/shop", repaired.Annotations[objects.OwnerAnnotation])

	change(f, "key", func(s *corev1.Secret) { s.Data["k"] = []byte("edited") })
	f.until("the Secret is repaired", func() bool { return string(get[corev1.Secret](f, "key").Data["k"]) == "sesame" })

	f.restart()
	f.remove(repaired)
	f.awaitValue("settings", "a")
}

func TestDriftIsFoundWithoutTheRightToWatch(t *testing.T) {
	f := newFixture(t)
	f.add(&corev1.ServiceAccount{ObjectMeta: f.named("limited")})
	f.allow("limited", "get", "create", "patch", "delete")
	f.create("shop", to(configMap("settings", "a")), as("limited"))
	f.await("shop", isReady)
	f.remove(f.configMap("settings"))
	f.awaitValue("settings", "a")
}

func TestObjectsAreAppliedAsTheServiceAccount(t *testing.T) {
	f := newFixture(t)
	f.add(&corev1.ServiceAccount{ObjectMeta: f.named("nobody")})
	f.create("shop", to(configMap("settings", "a")), as("nobody"))
	f.await("shop", has("Ready", "forbidden", f.user("nobody")))
	f.delete("shop")
	f.awaitGone("shop")
}

func TestS7KeepsTrackingWhatItMayNotDelete(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("kept", "a"), configMap("dropped", "a")))
	f.await("shop", isReady)
	f.allow("default", "get", "watch", "create", "patch")
	f.edit("shop", to(configMap("kept", "a")))
	a := f.await("shop", isReady, has("RecoveryFailed", "dropped", "forbidden"), effectCount(2))
	assert.Equal(t, "Refusing", a.Status.Effects[0].State)

	f.restart()
	f.allow("default", "*")
	f.await("shop", isReady, lacks("RecoveryFailed"), effectCount(1))
	assert.Nil(t, f.configMap("dropped"))
}

func TestS8HandsARetainedObjectOver(t *testing.T) {
	f := newFixture(t)
	f.create("first", to(configMap("shared", "first", "retain: true")))
	f.await("first", isReady)
	uid := f.configMap("shared").UID
	f.create("second", to(configMap("shared", "second", "adopt: true")))
	f.await("second", has("Ready", objects.Conflict, "belongs to the application "+f.ns+"/first"))

	f.delete("first")
	f.awaitGone("first")
	assert.Equal(t, uid, f.awaitValue("shared", "second").UID)
	f.await("second", isReady)
	f.delete("second")
	f.awaitGone("second")
	assert.Nil(t, f.configMap("shared"), "deletion deletes adopted objects too")
}

func TestS9NeitherWritesNorDeletesWhatIsNotItsOwn(t *testing.T) {
	f := newFixture(t)
	theirs := &corev1.ConfigMap{ObjectMeta: f.named("theirs")}
	f.add(theirs)
	f.create("stranger", to(configMap("theirs", "a")))
	f.create("twice", to(configMap("same", "a"), strings.Replace(configMap("same", "b"), "name: same", "name: again", 1)))
	// Racing for one object, exactly one application wins.
	const rivals = 4
	for i := range rivals {
		f.create(fmt.Sprint("rival", i), to(configMap("contested", fmt.Sprint("rival", i))))
	}
	f.await("stranger", has("Ready", objects.Conflict, "adopt: true"))
	f.await("twice", has("Ready", "ERR_DUPLICATE_EFFECT", "also declared by 'same'"))
	f.until("one has won", func() bool { return f.configMap("contested") != nil })
	won := f.configMap("contested")
	for i := range rivals {
		if name := fmt.Sprint("rival", i); name != won.Data["value"] {
			f.await(name, has("Ready", objects.Conflict))
			f.delete(name)
			f.awaitGone(name)
		}
	}
	f.delete("stranger")
	f.awaitGone("stranger")
	assert.Equal(t, won.ResourceVersion, f.configMap("contested").ResourceVersion)
	assert.Equal(t, theirs.ResourceVersion, f.configMap("theirs").ResourceVersion)
}

func TestAFailingSiblingNeverDeletesAnObject(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.create("shop", func(a *app) {
		a.Spec.Manifest = "kind: Telo.Application\nmetadata: { name: A }\nimports: { Lib: ./lib }"
		a.Spec.Files = map[string]string{"lib/telo.yaml": "kind: Telo.Library\nmetadata: { name: L }\n" +
			"imports: { World: builtin:world, Kube: builtin:kube }\n---\n" + configMap("settings", "a") + "\n---\n" + partNamed("db")}
	})
	f.await("shop", has("Ready", "Lib.db"))
	f.until("the import has been discarded a few times", func() bool { return len(f.world.did("open db")) > 4 })
	f.world.allow("init db")
	f.await("shop", isReady)
	writes := f.takeWrites()
	assert.Equal(t, 1, countOf(writes, "PATCH configmaps/settings"))
	assert.Zero(t, countOf(writes, "DELETE configmaps/settings"))
}

func TestTwoLiveRevisionsNeverFight(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("old"), configMap("settings", "old")))
	f.await("web", isReady)
	f.world.deny("init db")
	f.takeWrites()
	f.edit("web", to(server("new"), configMap("settings", "new"), partNamed("db")))
	f.await("web", has("Ready", "InitFailed"))
	f.restart()
	f.awaitAnswer("web", "old")
	time.Sleep(lull)
	assert.Equal(t, "new", f.configMap("settings").Data["value"])
	assert.Equal(t, 1, countOf(f.takeWrites(), "PATCH configmaps/settings"))

	f.edit("web", to(server("old"), configMap("settings", "old")))
	f.await("web", isReady)
	f.awaitValue("settings", "old")
}
