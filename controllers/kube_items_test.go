package controllers_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/objects"
)

// configMaps declares one for each item.
func configMaps(resource, forEach, name, value string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Objects\nmetadata: { name: %s }\nforEach: %s\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: %s }, data: { value: %s } }\n%s",
		resource, forEach, name, value, strings.Join(fields, "\n"))
}

func (f *fixture) awaitObjects(want map[string]string) {
	f.Helper()
	f.until(fmt.Sprint("the objects are ", want), func() bool { return maps.Equal(want, f.objects()) }, func() any { return f.objects() })
}

// versions changes whenever a ConfigMap or a Secret of an application's is written.
func (f *fixture) versions() string {
	return f.kubectl("get", "configmaps,secrets", "-l", objects.ApplicationLabel, "-o", "jsonpath={.items[*].metadata.resourceVersion}")
}

func TestAnItemIsKnownByTheObjectThatItNames(t *testing.T) {
	f := newFixture(t)
	regions := func(forEach string) edit {
		return to(configMaps("regions", forEach, "!cel item", "!cel item", `when: !cel item != "off"`, `retain: !cel item == "eu"`),
			output("names", "!cel resources.regions.objects.map(o, o.metadata.name)"))
	}
	f.create("shop", regions("[eu, off, us, ap]"))
	f.await("shop", isReady, effectCount(3), shows(`{"names": ["eu", "us", "ap"]}`))
	before := f.versions()

	f.edit("shop", regions("[ap, us, eu]"))
	f.await("shop", isReady, shows(`{"names": ["ap", "us", "eu"]}`))
	assert.Equal(t, before, f.versions())

	f.remove(f.configMap("us"))
	f.awaitValue("us", "us")

	for forEach, want := range map[string]string{
		"[ap, new, ap]": "forEach[2]: ConfigMap " + f.ns + "/ap is also named by forEach[0]",
		`!cel "secrets.token == '' ? null : ['ap']"`: "forEach must be a list or a map",
		"!cel range(1001)":                           "may have 1000",
		`!cel "['new', '']"`:                         "forEach[1]: ",
	} {
		f.edit("shop", regions(forEach))
		f.await("shop", has("Ready", "InitFailed", want))
		assert.Equal(t, map[string]string{"eu": "eu", "us": "us", "ap": "ap"}, f.objects())
	}

	f.edit("shop", to(configMaps("renamed", "{ ap: one, sa: two }", "!cel item.key", "!cel item.value")))
	f.await("shop", isReady, effectCount(2), shows(`{}`))
	f.awaitObjects(map[string]string{"eu": "eu", "ap": "one", "sa": "two"})
	assert.Empty(t, f.configMap("eu").Annotations[objects.OwnerAnnotation], "it was retained")

	f.edit("shop", regions("[eu]"))
	f.await("shop", has("Ready", "ERR_OBJECT_CONFLICT", "ConfigMap "+f.ns+"/eu"))
	f.edit("shop", to(configMaps("regions", "[eu]", "!cel item", "adopted", `adopt: !cel item == "eu"`)))
	f.awaitObjects(map[string]string{"eu": "adopted"})

	f.edit("shop", to(configMaps("regions", "!cel range(1 / 0)", "!cel item", "a", "when: false"), output("off", "!cel resources.regions.objects == null")))
	f.await("shop", isReady, effectCount(0), shows(`{"off": true}`))
	assert.Empty(t, f.objects())
}

func TestEachItemKeepsItsOwnValues(t *testing.T) {
	f := newFixture(t)
	logins := func(users string) edit {
		return to(`kind: Kube.Objects
metadata: { name: logins }
forEach: `+users+`
replace: true
createOnly: [stringData.note]
object:
  apiVersion: v1
  kind: Secret
  metadata: { name: !cel item.name }
  type: !cel item.type
  stringData: { password: !cel uuidv4(), token: !cel item.token, salted: !cel item.type + uuidv4(), note: !cel item.type }`,
			configMaps("drawn", "[x, y]", `!interpolate "${{ item }}-${{ uuidv4() }}"`, "a"),
			configMaps("mapped", `!cel "['m', 'n'].map(n, {'name': n, 'id': uuidv4()})"`, "!cel item.name", "!cel item.id"))
	}
	user := func(name, kind string) string {
		return "{ name: " + name + ", type: " + kind + ", token: !cel uuidv7() }"
	}
	f.create("shop", logins("["+user("ann", "a/first")+", "+user("bob", "a/first")+"]"))
	f.await("shop", isReady, effectCount(6))
	ann, bob, before := f.secret("ann"), f.secret("bob"), f.versions()
	assert.NotEqual(t, ann.Data["password"], bob.Data["password"])

	f.restart()
	f.edit("shop", logins("["+user("bob", "a/first")+", "+user("ann", "a/first")+"]"))
	f.await("shop", isReady, effectCount(6))
	assert.Equal(t, before, f.versions())

	f.edit("shop", logins("["+user("ann", "a/second")+"]"))
	f.await("shop", isReady, effectCount(5))
	replaced := f.secret("ann")
	assert.NotEqual(t, ann.UID, replaced.UID, "the type of a Secret is immutable")
	for _, key := range []string{"password", "token", "note"} {
		assert.Equal(t, ann.Data[key], replaced.Data[key], key)
	}
	assert.Contains(t, string(replaced.Data["salted"]), "a/second")

	f.edit("shop", to(configMaps("drawn", `!cel "['x', 'y']"`, "!cel uuidv4()", "a")))
	f.await("shop", has("Ready", "forEach[1]: its name is drawn just as that of forEach[0] is"))
}

func TestItemsAreAppliedInBatchesAndDeletedAfterTheirReaders(t *testing.T) {
	const count = 200
	f := newFixture(t)
	f.create("shop", to(
		configMaps("second", "!cel resources.first.objects", `!interpolate "copy-${{ item.metadata.name }}"`, "!cel item.metadata.uid"),
		configMaps("first", fmt.Sprintf("!cel range(%d)", count), `!interpolate "item${{ item }}"`, "a")))
	f.await("shop", isReady)
	writes := f.takeWrites()
	assert.Len(t, f.objects(), 2*count)
	assert.Equal(t, count, countWith(writes, "PATCH configmaps/item"))
	assert.Less(t, countWith(writes, "PUT state/secrets/ledger-shop"), 2*count/3)
	assert.Less(t, countOf(f.takeReads(), "WATCH /api/v1/namespaces/"+f.ns+"/configmaps"), count/10)

	change(f, "copy-item7", func(c *corev1.ConfigMap) { c.Finalizers = []string{"example.com/hold"} })
	f.delete("shop")
	f.await("shop", has("Ready", "example.com/hold"))
	f.until("the other copies are gone", func() bool { return len(f.objects()) <= count+1 })
	f.assertQuiet()
	assert.Len(t, f.objects(), count+1)
	change(f, "copy-item7", func(c *corev1.ConfigMap) { c.Finalizers = nil })
	f.awaitGone("shop")
	assert.Empty(t, f.objects())
}

func TestItemsAreAwaitedJudgedAndRolledBack(t *testing.T) {
	f := newFixture(t)
	items := func(forEach, value string) edit {
		return to(configMaps("all", forEach, "!cel item", value, `readyWhen: !cel "item != 'stuck' && !has(object.data.broken)"`),
			output("value", "!cel resources.all.objects[0].data.value"))
	}
	f.create("shop", items("[a, b, c]", "one"))
	f.await("shop", isReady, isHealthy)
	for _, name := range []string{"b", "c"} {
		change(f, name, func(c *corev1.ConfigMap) { c.Data["broken"] = "yes" })
	}
	f.await("shop", isUnhealthy("ConfigMap "+f.ns+"/b is not ready", "(and 1 more)"))
	for _, name := range []string{"b", "c"} {
		change(f, name, func(c *corev1.ConfigMap) { delete(c.Data, "broken") })
	}
	f.await("shop", isHealthy)

	f.edit("shop", items("[a, stuck]", "two"))
	f.await("shop", has("Ready", "Waiting", "ConfigMap "+f.ns+"/stuck is not ready"), shows(`{"value": "one"}`))
	assert.Equal(t, map[string]string{"a": "two", "b": "one", "c": "one", "stuck": "two"}, f.objects())
	f.edit("shop", rollBackAfter(time.Millisecond))
	f.await("shop", has("Stalled", "was rolled back"), effectCount(3), shows(`{"value": "one"}`))
	assert.Equal(t, map[string]string{"a": "one", "b": "one", "c": "one"}, f.objects())
}

func TestTheJobOfEachItemRunsOnce(t *testing.T) {
	f := newFixture(t)
	jobs := func(forEach string) edit {
		return to("kind: Kube.Objects\nmetadata: { name: jobs }\nforEach: " + forEach + "\nobject: { apiVersion: batch/v1, kind: Job, metadata: { name: !cel item }, " +
			"spec: { template: { spec: { restartPolicy: Never, containers: [{ name: m, image: m }] } } } }")
	}
	awaitJob := func(name string) (job *batchv1.Job) {
		f.until("there is a Job "+name, func() bool { job = get[batchv1.Job](f, name); return job != nil })
		return job
	}
	f.create("shop", jobs("[first]"))
	first := awaitJob("first")
	f.end(first, batchv1.JobComplete)
	f.await("shop", isReady)
	f.removeJob(first)

	f.edit("shop", jobs("[second, first]"))
	f.end(awaitJob("second"), batchv1.JobFailed)
	f.await("shop", has("Ready", "ERR_OBJECT_FAILED", "Job "+f.ns+"/second"))
	assert.Nil(t, get[batchv1.Job](f, "first"))
}

func TestAnApplicationWithoutObjectsFollowsItsEnvironment(t *testing.T) {
	f := newFixture(t)
	f.setToken("")
	f.create("shop", envFromSecret, to(job("seed"), configMaps("all", `!cel "secrets.token == '' ? [] : ['a']"`, "!cel item", "made")))
	f.await("shop", has("Ready", "Completed"))
	f.setToken("now-there-is-one")
	f.awaitValue("a", "made")
	assert.Len(t, f.world.did("run seed"), 1)
}

func TestALibrarysTemplatedKindHasItemsLookupsAndOutputs(t *testing.T) {
	f := newFixture(t)
	f.add(&corev1.ConfigMap{ObjectMeta: f.named("defaults"), Data: map[string]string{"tier": "gold"}})
	f.create("shop", func(a *app) {
		a.Spec.Manifest = `kind: Telo.Application
metadata: { name: A }
imports: { Kube: builtin:kube, Lib: ./lib }
---
` + lookup("mine", "ConfigMap", "name: defaults") + `
---
{ kind: Lib.Site, metadata: { name: one }, zones: [a, b], from: !ref mine, secret: !cel uuidv4() }
---
{ kind: Lib.Site, metadata: { name: two }, zones: [a], from: !ref mine, keep: true }
---
kind: Lib.Copies
metadata: { name: copies }
forEach: [copy]
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: !cel item }, data: { value: !cel resources.Lib.shared.object.data.tier } }`
		a.Spec.Files = map[string]string{"lib/telo.yaml": `kind: Telo.Library
metadata: { name: L }
imports: { Kube: builtin:kube }
exports: { kinds: [Site, Copies], resources: [shared] }
---
` + lookup("shared", "ConfigMap", "name: defaults") + "\n---\n" + output("tier", "!cel resources.shared.object.data.tier") + `
---
{ kind: Telo.Definition, metadata: { name: Copies }, extends: Kube.Objects }
---
kind: Telo.Definition
metadata: { name: Site }
capability: Telo.Provider
schema:
  type: object
  properties:
    zones: { type: array, items: { type: string } }
    keep: { type: boolean }
    secret: { type: string }
    from: { x-telo-ref: { kind: Kube.Lookup, use: dependency } }
resources:
  - { kind: Kube.Lookup, metadata: { name: inner }, object: { apiVersion: v1, kind: ConfigMap, metadata: { name: defaults } } }
  - kind: Kube.Objects
    metadata: { name: zones }
    forEach: !cel self.zones
    retain: !cel self.keep
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: { name: !interpolate "${{ self.name }}-${{ item }}" }
      data: { value: !cel "resources.inner.object.data.?inner.orValue('-') + self.from.object.data.?outer.orValue('-')", secret: !cel self.secret }
  - { kind: Kube.Output, metadata: { name: count }, value: !cel size(resources.zones.objects) }
provide: count`}
	})
	expect := func(tier, value string) {
		t.Helper()
		f.awaitObjects(map[string]string{"one-a": value, "one-b": value, "two-a": value, "copy": tier})
		f.await("shop", isReady, shows(`{"Lib": {"tier": "`+tier+`"}, "one": {"count": 2}, "two": {"count": 1}}`))
	}
	expect("gold", "--")
	secret := f.configMap("one-a").Data["secret"]
	require.NotEmpty(t, secret)
	change(f, "defaults", func(c *corev1.ConfigMap) { c.Data["tier"] = "silver" })
	expect("silver", "--")
	change(f, "defaults", func(c *corev1.ConfigMap) { c.Data["inner"] = "i" })
	expect("silver", "i-")
	change(f, "defaults", func(c *corev1.ConfigMap) { c.Data["outer"] = "o" })
	expect("silver", "io")
	assert.Equal(t, secret, f.configMap("one-a").Data["secret"])

	f.delete("shop")
	f.awaitGone("shop")
	assert.Equal(t, []string{"two-a"}, slices.Collect(maps.Keys(f.objects())))
	assert.NotNil(t, f.configMap("defaults"))
}
