package controllers_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/objects"
)

func TestAGeneratedValueIsKeptUntilItsInputsChange(t *testing.T) {
	f := newFixture(t)
	login := func(password string) string {
		return kube("login", "v1", "Secret", `stringData: { password: `+password+`, since: "at ${{ nowIso() }}" }`)
	}
	const drawn = `!cel "secrets.token + uuidv4()"`
	web := func(before string) string {
		return kube("web", "apps/v1", "Deployment",
			webSpec("", "env: ["+before+`{ name: KEY, value: !cel uuidv4() }], args: [`+strings.Repeat("a, ", len(before)/10)+"!cel uuidv7()]"), "readyWhen: true")
	}
	drawnForWeb := func() []string {
		c := get[appsv1.Deployment](f, "web").Spec.Template.Spec.Containers[0]
		return []string{c.Env[len(c.Env)-1].Value, c.Args[len(c.Args)-1]}
	}
	f.create("shop", to(login(drawn), web("")))
	assert.NotContains(t, message(f.await("shop", isReady), "Validated"), "NONDETERMINISTIC")
	first, firstForWeb := f.secret("login"), drawnForWeb()
	assert.Equal(t, "shop", first.Labels[objects.ApplicationLabel])

	f.restart()
	f.assertQuiet()
	f.edit("shop", to(login(drawn), web("{ name: NEW, value: x }, "), configMap("other", "a")))
	f.await("shop", isReady)
	assert.Equal(t, first.ResourceVersion, f.secret("login").ResourceVersion)
	assert.Equal(t, firstForWeb, drawnForWeb(), "the fields have only moved in their lists")

	f.stop()
	f.loseLedger("shop")
	f.start()
	f.edit("shop", to(login(drawn)))
	f.await("shop", isReady, isHealthy, lacks("RecoveryFailed"))
	assert.Equal(t, first.Data, f.secret("login").Data)

	change(f, "login", func(s *corev1.Secret) { s.Data["password"] = []byte("rotated") })
	f.until("the ledger has the new value", func() bool {
		return strings.Contains(string(f.head("shop").Data["head.json"]), base64.StdEncoding.EncodeToString([]byte("rotated")))
	})
	f.assertQuiet()
	f.remove(first)
	f.until("it is made again", func() bool { return f.secret("login") != nil })
	assert.Equal(t, "rotated", string(f.secret("login").Data["password"]))

	// Nothing but the ledger has the value now, as after a restore.
	f.stop()
	f.remove(f.secret("login"))
	f.edit("shop", setEnv("UNRELATED", "1"))
	f.start()
	f.await("shop", isReady)
	assert.Equal(t, "rotated", string(f.secret("login").Data["password"]))

	f.edit("shop", setEnv("TOKEN", "prefix-"))
	f.await("shop", isReady)
	assert.Regexp(t, "^prefix-.{36}$", string(f.secret("login").Data["password"]))
	assert.Equal(t, first.Data["since"], f.secret("login").Data["since"])

	f.edit("shop", to(login("literal")))
	f.await("shop", isReady)
	f.edit("shop", to(login("!cel uuidv4()")))
	f.await("shop", isReady)
	assert.Len(t, f.secret("login").Data["password"], 36)
}

func TestGeneratedNamesAndValuesThatAreHandedOnAreKept(t *testing.T) {
	f := newFixture(t)
	f.create("shop", func(a *app) {
		a.Spec.Manifest = `kind: Telo.Application
metadata: { name: A }
imports: { Kube: builtin:kube, Lib: { source: ./lib, variables: { seed: !cel uuidv4() } } }
---
kind: Lib.Settings
metadata: { name: handed }
value: !cel uuidv4()
---
kind: Kube.Object
metadata: { name: named }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: "c-${{ uuidv4() }}" }, data: !cel "{'id': uuidv4()}" }`
		a.Spec.Files = map[string]string{"lib/telo.yaml": `kind: Telo.Library
metadata: { name: L }
imports: { Kube: builtin:kube }
variables: { seed: { type: string } }
exports: { kinds: [Settings] }
---
kind: Telo.Definition
metadata: { name: Settings }
capability: Telo.Provider
schema: { type: object, properties: { value: { type: string } } }
resources:
  - kind: Kube.Object
    metadata: { name: inner }
    object: { apiVersion: v1, kind: ConfigMap, metadata: { name: inner }, data: { value: !cel self.value, mixed: "${{ self.value }}-${{ variables.seed }}" } }
provide: inner`}
	})
	f.await("shop", isReady)
	versions := func() string {
		return f.kubectl("get", "configmaps", "-l", objects.ApplicationLabel, "-o", "jsonpath={.items[*].metadata.resourceVersion}")
	}
	before := versions()
	require.Len(t, strings.Fields(before), 2)
	f.restart()
	f.edit("shop", setEnv("UNRELATED", "1"))
	f.await("shop", isReady, effectCount(2))
	assert.Equal(t, before, versions())
}

func TestCreateOnlyLeavesAFieldToOthers(t *testing.T) {
	f := newFixture(t)
	documents := func(value string) edit {
		return to(kube("web", "apps/v1", "Deployment", webSpec("replicas: 2", "workingDir: /"+value), "readyWhen: true", `createOnly: [spec.replicas, "spec.template.spec.containers[0].image"]`),
			kube("login", "v1", "Secret", "stringData: { tls.key: "+value+", user: "+value+" }", "createOnly: [stringData.tls.key]"))
	}
	f.create("shop", documents("a"))
	f.await("shop", isReady)
	f.takeWrites()
	f.kubectl("scale", "deployment", "web", "--replicas=7")
	f.kubectl("set", "image", "deployment/web", "web=theirs")
	f.assertQuiet()
	assert.NotContains(t, f.log.String(), "Repaired")

	f.edit("shop", documents("b"))
	f.await("shop", isReady)
	web := get[appsv1.Deployment](f, "web")
	container := web.Spec.Template.Spec.Containers[0]
	assert.Equal(t, []any{int32(7), "theirs", "/b"}, []any{*web.Spec.Replicas, container.Image, container.WorkingDir})
	assert.Equal(t, map[string][]byte{"tls.key": []byte("a"), "user": []byte("b")}, f.secret("login").Data)

	change(f, "login", func(s *corev1.Secret) { delete(s.Data, "tls.key") })
	f.until("it is set when absent", func() bool { return string(f.secret("login").Data["tls.key"]) == "b" })

	f.edit("shop", to(configMap("settings", "a", "createOnly: [data.vaule]")))
	f.await("shop", has("Ready", "createOnly: `object` has no field data.vaule"))
}

func TestNullsAreLeftOutAndLeadingZerosAreOctal(t *testing.T) {
	f := newFixture(t)
	const none = `!cel "{'a': 'b'}.?c"`
	f.create("shop", to(`kind: Kube.Object
metadata: { name: web }
readyWhen: true
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: { name: web, labels: { tier: `+none+` } }
  spec:
    replicas: null
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web }, annotations: { text: "0400" } }
      spec:
        volumes: [{ name: key, secret: { secretName: key, defaultMode: 0400, items: [{ key: a, path: a, mode: 0o440 }, { key: b, path: b, mode: 400 }] } }]
        containers: [{ name: web, image: web, args: [a, `+none+`] }]`, configMap("settings", none)))
	f.await("shop", isReady)
	f.kubectl("scale", "deployment", "web", "--replicas=3")
	f.assertQuiet()
	web := get[appsv1.Deployment](f, "web")
	pod := web.Spec.Template.Spec
	files := pod.Volumes[0].Secret
	assert.Equal(t, []int32{3, 0o400, 0o440, 400}, []int32{*web.Spec.Replicas, *files.DefaultMode, *files.Items[0].Mode, *files.Items[1].Mode})
	assert.Equal(t, "0400", web.Spec.Template.Annotations["text"])
	assert.Equal(t, []string{"a"}, pod.Containers[0].Args)
	assert.NotContains(t, web.Labels, "tier")
	assert.Empty(t, f.configMap("settings").Data)
}

func TestWhenSwitchesAnObjectOnAndOff(t *testing.T) {
	f := newFixture(t)
	const when = `when: !cel secrets.token == "switched-on"`
	f.create("shop", to(configMap("optional", "a", when), configMap("follower", "!cel resources.optional.object.data.value", when),
		configMap("reader", `!cel "resources.optional.object == null ? 'without' : 'with'"`)), setEnv("TOKEN", "switched-on"))
	f.await("shop", isReady, effectCount(3))
	f.awaitValue("reader", "with")
	f.edit("shop", setEnv("TOKEN", "switched-off"))
	f.await("shop", isReady, effectCount(1))
	f.awaitValue("reader", "without")
	assert.Nil(t, f.configMap("optional"))
	assert.Contains(t, f.awaitEvent("Pruned").Note, "ConfigMap "+f.ns+"/")

	f.edit("shop", to("targets: [{ ref: !ref optional, when: false }]", configMap("optional", "a")))
	f.await("shop", has("Ready", "InvalidManifest", "its own `when`"))
	assert.Nil(t, f.configMap("optional"))
}

func TestANumberWhereTextBelongsIsExplained(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(kube("settings", "v1", "ConfigMap", "data: { size: 256 }")))
	f.await("shop", has("Ready", ".data.size: it must be text"))
}
