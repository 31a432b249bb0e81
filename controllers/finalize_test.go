package controllers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
)

func orphan(a *app) { a.Spec.DeletionPolicy = v1alpha1.Orphan }

func TestS2UndoesFromTheLedgerAlone(t *testing.T) {
	f := newFixture(t)
	f.world.change(func() { f.world.token = "sesame" })
	f.setToken("sesame")
	f.create("shop", envFromSecret, to(configMap("settings", "a"),
		strings.Replace(action("hook", "a"), "op: drop, key: hook", `op: drop, key: !cel "resources.settings.object.data.value == 'a' ? 'hook' : ''"`, 1)))
	f.await("shop", isReady)
	f.stop()
	f.remove(get[corev1.Secret](f, "env"))
	f.edit("shop", to("kind: ["))
	f.start()
	f.await("shop", has("Ready", "SourceUnavailable"))
	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
	assert.Nil(t, f.configMap("settings"))
}

func TestS3AnObjectWhoseKindIsGoneIsGone(t *testing.T) {
	f := newFixture(t)
	group := f.ns + ".example.com"
	cluster.Apply(t, f.ns, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.`+group+` }
spec:
  group: `+group+`
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]`)
	f.create("shop", to("kind: Kube.Object\nmetadata: { name: w }\nobject: { apiVersion: "+group+"/v1, kind: Widget, metadata: { name: w } }"))
	f.await("shop", isReady)
	cluster.Kubectl(t, "delete", "crd", "widgets."+group)
	f.delete("shop")
	f.awaitGone("shop")
}

func TestS4KeepsTheFinalizerUntilTheInverseSucceeds(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("base", "a"), action("hook", "!cel resources.base.outputs.id"), action("free", "a")))
	f.await("shop", isReady)
	f.world.deny("drop hook")
	f.delete("shop")
	f.await("shop", has("RecoveryFailed", "cannot drop hook"), has("Ready", "cannot drop hook"), effectCount(2))
	f.restart()
	time.Sleep(lull)
	assert.Equal(t, map[string]string{"base": "a", "hook": "id-of-base"}, f.world.has(), "all goes but what the refusing effect needs")

	f.world.allow("drop hook")
	f.awaitGone("shop")
	assert.Equal(t, []string{"drop free", "drop hook", "drop base"}, f.world.did("drop free", "drop hook", "drop base"))
	assert.Len(t, f.world.did("put base", "put hook", "put free"), 3, "nothing is made again")
}

func TestAProcessInverseThatRefusesKeepsTheFinalizer(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("needed", "a"), configMap("free", "a"), partNamed("db", "needed.object.kind")))
	f.await("shop", isReady)
	f.world.deny("close db")
	f.delete("shop")
	f.await("shop", has("RecoveryFailed", "db (telo.yaml:", "cannot close db"), effectCount(1))
	assert.NotNil(t, f.configMap("needed"))
	f.world.allow("close db")
	f.awaitGone("shop")
	assert.Nil(t, f.configMap("needed"))
}

func TestS5WhatNeverInitializedGoesAtOnce(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.world.hold("run x")
	for name, change := range map[string]edit{"invalid": to("kind: ["), "failing": to(partNamed("db")), "unresolved": envFromSecret, "hanging": to(job("x"))} {
		f.create(name, to(), change)
		f.await(name, has("Ready"))
		f.delete(name)
		f.awaitGone(name)
	}
}

func TestS6NamesAHeldObjectAndKeepsWhatItNeeds(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("base", "a"), configMap("held", "!cel resources.base.object.data.value")))
	f.await("shop", isReady)
	change(f, "held", func(c *corev1.ConfigMap) { c.Finalizers = []string{"example.com/hold"} })
	f.delete("shop")
	f.await("shop", has("Ready", "ConfigMap "+f.ns+"/held", "example.com/hold"), lacks("RecoveryFailed"))
	assert.Nil(t, f.configMap("base").DeletionTimestamp)

	change(f, "held", func(c *corev1.ConfigMap) { c.Finalizers = nil })
	f.awaitGone("shop")
	assert.Nil(t, f.configMap("base"))
}

func TestOrphanLeavesEverythingUnmarked(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("settings", "a"), action("hook", "a")), orphan)
	f.await("shop", isReady)
	f.delete("shop")
	f.awaitGone("shop")
	assert.NotContains(t, f.configMap("settings").Annotations, objects.OwnerAnnotation)
	assert.Contains(t, f.world.has(), "hook")
}

func TestASuspendedApplicationIsStillUndone(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(action("hook", "a")))
	f.await("shop", isReady)
	f.edit("shop", suspend)
	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
}

func TestDependentsThatAreBeingDeletedGoFirst(t *testing.T) {
	f := newFixture(t)
	f.create("registry", to(server("up"), action("base", "a")))
	f.create("shop", to(action("hook", "a")), dependsOn("registry"))
	f.await("shop", isReady)
	f.world.deny("drop hook")
	f.stop()
	f.delete("registry")
	f.delete("shop")
	f.start()
	f.await("registry", has("Ready", "waiting for its dependents to be deleted: shop"))
	f.awaitAnswer("registry", "up")

	f.world.allow("drop hook")
	f.awaitGone("registry")
	assert.Equal(t, []string{"drop hook", "drop base"}, f.world.did("drop hook", "drop base"))
}
