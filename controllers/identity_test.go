package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAServiceAccountThatDoesNotExistIsNotImpersonated(t *testing.T) {
	f := newFixture(t)
	account, missing := &corev1.ServiceAccount{ObjectMeta: f.named("ghost")}, "the ServiceAccount "+f.ns+"/ghost does not exist"
	f.allow("ghost", "*")
	f.create("shop", to(configMap("settings", "a")), as("ghost"))
	f.await("shop", has("Ready", "InitFailed", missing))
	assert.Nil(t, f.configMap("settings"))
	f.add(account.DeepCopy())
	f.await("shop", isReady)

	f.remove(account)
	// One look for the account stands for a second.
	time.Sleep(lull)
	change(f, "settings", func(c *corev1.ConfigMap) { c.Data["value"] = "by hand" })
	f.await("shop", has("Healthy", "Unhealthy", missing))
	f.delete("shop")
	f.await("shop", has("RecoveryFailed", missing))
	assert.Equal(t, "by hand", f.configMap("settings").Data["value"], "it is neither repaired nor deleted")

	f.edit("shop", as("default"))
	f.awaitGone("shop")
	assert.Nil(t, f.configMap("settings"))
}

func TestUndoOutlastsTheServiceAccountsOfANamespaceThatIsBeingDeleted(t *testing.T) {
	f := newFixture(t)
	other := cluster.Namespace(t)
	f.allowIn(other, "default", "*")
	f.create("shop", to(configMapIn(other), "kind: Effect.Action\nmetadata: { name: hook }\n"+
		"do: ["+step("put", "o", "a")+"]\nundo: ["+step("drop", "!cel resources.o.object.metadata.name", `""`)+"]"))
	f.await("shop", isReady)

	// No namespace controller runs here.
	f.stop()
	f.remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.ns}})
	f.remove(&corev1.ServiceAccount{ObjectMeta: f.named("default")})
	f.edit("shop", as("ghost"))
	f.delete("shop")
	f.start()
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
	assert.NotContains(t, cluster.Kubectl(t, "get", "configmaps", "-n", other, "-o", "name"), "configmap/o")
}
