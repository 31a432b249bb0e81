package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/archive"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func lookup(name, kind, metadata string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Lookup\nmetadata: { name: %s }\nobject: { apiVersion: v1, kind: %s, metadata: { %s } }\n%s", name, kind, metadata, strings.Join(fields, "\n"))
}

func output(name, value string) string {
	return fmt.Sprintf("kind: Kube.Output\nmetadata: { name: %s }\nvalue: %s", name, value)
}

// shows checks all of status.outputs.
func shows(outputs string) func(*app) bool {
	return func(a *app) bool {
		want, found := map[string]any{}, map[string]any{}
		shown, err := json.Marshal(a.Status.Outputs)
		return err == nil && json.Unmarshal([]byte(outputs), &want) == nil && json.Unmarshal(shown, &found) == nil &&
			(len(want)+len(found) == 0 || reflect.DeepEqual(want, found))
	}
}

func (f *fixture) addTenant(name, plan string) *corev1.ConfigMap {
	f.Helper()
	tenant := &corev1.ConfigMap{ObjectMeta: f.named(name), Data: map[string]string{"plan": plan}}
	tenant.Labels = map[string]string{"role": "tenant"}
	f.add(tenant)
	return tenant
}

// forTenants makes an object for each one that addTenant has added.
func forTenants(first ...string) edit {
	return to(append(first, lookup("tenants", "ConfigMap", "", "selector: { matchLabels: { role: tenant } }"),
		configMaps("homes", "!cel resources.tenants.objects", `!interpolate "home-${{ item.metadata.name }}"`, "!cel item.data.plan"),
		output("count", "!cel size(resources.tenants.objects)"))...)
}

func TestALookupWaitsFollowsAndOwnsNothing(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(partNamed("db"), lookup("defaults", "ConfigMap", "name: defaults"), lookup("extra", "ConfigMap", "name: extra", "optional: true"),
		output("tier", "!cel resources.defaults.object.data.tier"),
		output("extra_tier", `!cel "resources.extra.object == null ? null : resources.extra.object.data.tier"`)))
	f.await("shop", has("Ready", "Waiting", "ConfigMap "+f.ns+"/defaults does not exist"))
	defaults := &corev1.ConfigMap{ObjectMeta: f.named("defaults"), Data: map[string]string{"tier": "gold"}}
	f.add(defaults)
	f.await("shop", isReady, isHealthy, effectCount(0), shows(`{"tier": "gold"}`))
	assert.Equal(t, defaults.ResourceVersion, f.configMap("defaults").ResourceVersion)

	extra := &corev1.ConfigMap{ObjectMeta: f.named("extra"), Data: map[string]string{"tier": "tin"}}
	f.add(extra)
	f.await("shop", isReady, shows(`{"tier": "gold", "extra_tier": "tin"}`))
	boots := len(f.world.did("init db"))
	change(f, "extra", func(c *corev1.ConfigMap) { c.Data["unread"] = "yes" })
	f.assertQuiet()
	assert.Len(t, f.world.did("init db"), boots, "nobody reads that field")
	f.remove(extra)
	f.await("shop", isReady, shows(`{"tier": "gold"}`))

	f.remove(defaults)
	f.await("shop", isReady, isUnhealthy("defaults does not exist any more"), shows(`{"tier": "gold"}`))
	f.add(&corev1.ConfigMap{ObjectMeta: f.named("defaults"), Data: map[string]string{"tier": "silver"}})
	f.await("shop", isReady, isHealthy, shows(`{"tier": "silver"}`))
	f.delete("shop")
	f.awaitGone("shop")
	assert.NotNil(t, f.configMap("defaults"))
}

func TestItemsFollowWhatASelectorMatches(t *testing.T) {
	f := newFixture(t)
	f.create("shop", forTenants(partNamed("db")))
	f.await("shop", isReady, shows(`{"count": 0}`))
	ann := f.addTenant("ann", "small")
	f.addTenant("bob", "large")
	f.awaitObjects(map[string]string{"home-ann": "small", "home-bob": "large"})
	f.await("shop", isReady, shows(`{"count": 2}`))

	f.assertQuiet()
	boots := len(f.world.did("init db"))
	change(f, "bob", func(c *corev1.ConfigMap) { c.Data["unread"] = "yes" })
	f.assertQuiet()
	assert.Len(t, f.world.did("init db"), boots, "no item reads that field")

	change(f, "bob", func(c *corev1.ConfigMap) { c.Labels = nil })
	f.awaitObjects(map[string]string{"home-ann": "small"})

	// Nothing watches now, so the next boot has to notice by itself.
	f.stop()
	f.remove(ann)
	f.start()
	f.awaitObjects(map[string]string{})
	f.await("shop", isReady, effectCount(0), shows(`{"count": 0}`))
}

func TestALookupThatFailsPrunesNothing(t *testing.T) {
	f := newFixture(t)
	f.addTenant("ann", "small")
	f.create("shop", forTenants())
	f.await("shop", isReady, effectCount(1))
	home := f.configMap("home-ann")

	f.allow("default", "get", "watch", "create", "patch", "delete")
	cluster.AwaitAccess(f, f.user("default"), f.ns, "list", false)
	f.addTenant("bob", "large")
	f.await("shop", isReady, isUnhealthy("cannot look up every ConfigMap in "+f.ns+" with role=tenant", f.user("default")))
	f.edit("shop", setEnv("NEW", "revision"))
	f.await("shop", has("Ready", "InitFailed", "ERR_LOOKUP_FAILED"), shows(`{"count": 1}`))
	f.restart()
	f.assertQuiet()
	assert.Equal(t, home, f.configMap("home-ann"))

	f.allow("default", "*")
	f.edit("shop", retryNow())
	f.await("shop", isReady, isHealthy, effectCount(2))

	for want, failing := range map[string]string{
		"no such kind":          lookup("l", "Nope", "name: a", "optional: true"),
		"forbidden":             lookup("l", "ConfigMap", "name: a, namespace: "+f.state, "optional: true"),
		"selector is not valid": lookup("l", "ConfigMap", "", `selector: { matchLabels: { role: "a,b=c" } }`),
		"gives null":            lookup("l", "ConfigMap", "", `selector: { matchLabels: { role: !cel "secrets.token == '' ? null : 'a'" } }`),
	} {
		f.edit("shop", to(failing))
		f.await("shop", has("Ready", "InitFailed", want), effectCount(2))
	}
}

func TestR3ASelectorMayMatchOnlySoMuch(t *testing.T) {
	f := newFixture(t)
	for i := range 5 {
		f.addTenant(fmt.Sprint("large", i), strings.Repeat("x", 900<<10))
	}
	f.create("shop", forTenants())
	f.await("shop", has("Ready", "InitFailed", "a selector may match 1000 objects, of 4 MiB together"))
}

func TestR3LookupsAndOutputsOfARunnerAreNotTrusted(t *testing.T) {
	r := newRogue(t)
	r.create("shop", to())
	own := runner.Request{Namespace: r.ns, App: "shop", Boot: receive(r.fixture, "a boot", r.boots).ID}
	ledgers := effects.Query{APIVersion: "v1", Kind: "Secret", Namespace: r.state, Selector: &effects.Selector{}}
	assert.ErrorContains(t, ask(r, own, runner.ReadLookup, ledgers), r.user("default"))
	assert.ErrorContains(t, ask(r, own, runner.ReadLookup, effects.Query{APIVersion: "v1", Kind: "Secret"}), "either a name or a selector")
	own.Boot = "invented"
	assert.Equal(t, runner.Refused, ask(r, own, runner.FollowLookup, ledgers).Code)

	r.report("shop", func(report *runner.Report) {
		report.Boots[0].Outputs = map[string]json.RawMessage{"deep": []byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))}
	})
	r.until("an Event names the cause", func() bool {
		return strings.Contains(r.kubectl("get", "events", "--field-selector=reason=RunnerUnavailable"), "is not valid")
	})
}

func TestTheDataOfASecretThatIsLookedUpStaysSecret(t *testing.T) {
	const password, read = "zebra-7-quartz-41", "base64Decode(resources.login.object.data.password)"
	f := newFixture(t)
	secret := &corev1.Secret{ObjectMeta: f.named("login"), StringData: map[string]string{"password": password}}
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: password}
	f.add(secret)
	login := lookup("login", "Secret", "name: login")
	f.create("shop", to(login, kube("copy", "v1", "Secret", "data: !cel resources.login.object.data"),
		output("metadata", `!cel "resources.login.object.metadata.?annotations.orValue({})"`)))
	f.await("shop", isReady, shows(`{"metadata": {}}`))
	assert.Equal(t, password, string(f.secret("copy").Data["password"]))

	var shown strings.Builder
	for want, leak := range map[string]string{
		"holds a secret":    output("o", "!cel "+read),
		"is invalid":        kube("o", "v1", "Service", "spec: { type: !cel '"+read+"' }"),
		"ERR_OUTPUT_SECRET": configMap("via", "!cel '"+read+"'") + "\n---\n" + output("o", "!cel resources.via.object.data.value.split('')"),
	} {
		f.edit("shop", to(login, leak))
		f.await("shop", has("Ready", want))
		shown.WriteString(f.kubectl("get", "telo,events", "-o", "yaml"))
	}
	f.edit("shop", func(a *app) {
		a.Spec.Manifest = `kind: Telo.Application
metadata: { name: A }
imports: { Kube: builtin:kube, Run: builtin:run, Console: builtin:console }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: say, invoke: !ref Console.writeLine, inputs: { output: !interpolate "it is ${{ base64Decode(resources.all.objects[0].data.password) }}" } }
---
` + lookup("all", "Secret", "", "selector: {}")
	})
	f.until("it has printed", func() bool { return strings.Contains(f.runnersLog(), "it is ") })
	shown.WriteString(f.log.String() + f.runnersLog())
	assert.NotContains(t, shown.String(), password)
	assert.NotContains(t, shown.String(), base64.StdEncoding.EncodeToString([]byte(password)))
}

func TestOutputsAreStoredOnceHoweverTheyAreSpelled(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(output("all", `{ z: "<é&>", a: [1.0, 1.5, 1e21, -0.0, null, {}], big: !cel 9007199254740993 }`), output("drawn", "!cel uuidv4()")))
	f.await("shop", isReady)
	assert.Equal(t, "<é&> 9007199254740993", f.kubectl("get", "telo", "shop", "-o", "jsonpath={.status.outputs.all.z} {.status.outputs.all.big}"))
	f.assertQuiet()
	f.edit("shop", to(job("seed")))
	f.await("shop", isReady, shows(`{}`))
}

func TestAnApplicationThatLooksUpWhatItWritesIsReported(t *testing.T) {
	f := newFixture(t)
	own := func(name string) string { return lookup("own", "ConfigMap", "name: "+name, "optional: true") }
	f.create("counter", to(own("count"), configMap("count", `!cel "resources.own.object == null ? '0' : string(int(resources.own.object.data.value) + 1)"`)))
	f.create("blinker", to(own("blink"), configMap("blink", "a", "when: !cel resources.own.object == null")))
	f.create("settles", to(own("settled"), configMap("settled", `!cel "resources.own.object == null ? 'new' : 'seen'"`)))
	f.await("counter", isUnhealthy("write loop", "ConfigMap "+f.ns+"/count"))
	f.await("blinker", isUnhealthy("write loop", "ConfigMap "+f.ns+"/blink"))
	f.awaitValue("settled", "seen")
	f.await("settles", isReady, isHealthy)

	f.edit("counter", to(configMap("count", "a")))
	f.await("counter", isReady, isHealthy)
}

func TestPodsR4ReplicasFollowALookupAndBootFromWhatTheyKept(t *testing.T) {
	f, n := newPodFixture(t)
	f.setRunner("default", "{ replicas: 2 }")
	f.addTenant("ann", "small")
	f.create("shop", forTenants(server(`!cel "resources.homes.objects.map(h, h.data.value).join(' ')"`)))
	n.awaitAnswers("shop", "small", 2)
	f.addTenant("bob", "large")
	n.awaitAnswers("shop", "small large", 2)
	f.await("shop", isReady, shows(`{"count": 2}`))
	f.assertQuiet()

	f.stop()
	f.remove(f.configMap("ann"))
	for _, p := range n.awaitPods(defaultRunner, 2) {
		n.kill(p, "Error")
	}
	n.awaitAnswers("shop", "small large", 2)
	f.start()
	n.awaitAnswers("shop", "large", 2)
	f.awaitObjects(map[string]string{"home-bob": "large"})
}

func TestPodsMountNoSecretOfAnotherNamespace(t *testing.T) {
	f, n := newPodFixture(t)
	other := cluster.Namespace(t)
	f.allowIn(other, "default", "get", "watch")
	for namespace, text := range map[string]string{f.ns: "of-this-namespace", other: "of-another-namespace"} {
		f.add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "login"}, StringData: map[string]string{"text": text}})
	}
	f.create("shop", dedicated(1), to(server(`!cel "string(size(resources.near.object.data) + size(resources.far.object.data))"`),
		lookup("near", "Secret", "name: login"), lookup("far", "Secret", "name: login, namespace: "+other)))
	n.awaitAnswers("shop", "2", 1)
	folders, err := archive.Unpack(n.awaitKept(n.awaitPods("shop", 1)[0], nil))
	require.NoError(t, err)
	assert.Contains(t, string(folders[""]["kept.json"]), base64.StdEncoding.EncodeToString([]byte("of-this-namespace")))
	assert.NotContains(t, string(folders[""]["kept.json"]), base64.StdEncoding.EncodeToString([]byte("of-another-namespace")))
}
