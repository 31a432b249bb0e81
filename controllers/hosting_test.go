package controllers_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// running is a job of one step, and must come first.
func running(step string) string {
	return "targets: [!ref main]\n---\nkind: Run.Sequence\nmetadata: { name: main }\nsteps: [{ name: only, " + step + " }]"
}

// telling is a job that fails with the text of an expression.
func telling(expression string) string {
	return running(`invoke: { kind: World.Call }, inputs: { op: run, key: x, token: !cel "` + expression + `" }`)
}

func secretObject(fields, extra string) string {
	return "kind: Kube.Object\nmetadata: { name: o }\nobject: { apiVersion: v1, kind: Secret, " + fields + " }\n" + extra
}

func replacing(pairs ...string) edit {
	return func(a *app) { a.Spec.Manifest = strings.NewReplacer(pairs...).Replace(a.Spec.Manifest) }
}

func TestS16SecretsStayOutOfStatusEventsAndLogs(t *testing.T) {
	// Every spelling but base64 keeps the first word.
	const word, secret = "hunter2", `hunter2 "Ses/ame"&it's`
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	f := newFixture(t)
	f.setToken(secret)
	f.add(&corev1.Secret{ObjectMeta: f.named("found"), StringData: map[string]string{"k": secret, "json": `{"password": ` + strconv.Quote(secret) + `}`}})
	f.world.change(func() { f.world.token = "another" })
	asVariable := replacing("secrets", "variables")
	fromFound := func(name, key string) v1alpha1.EnvVar {
		return v1alpha1.EnvVar{Name: name, ValueFrom: &v1alpha1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "found"}, Key: key},
		}}
	}
	env := func(variables ...v1alpha1.EnvVar) edit { return func(a *app) { a.Spec.Env = variables } }
	cases := map[string][]edit{
		"cel": {envFromSecret, to(telling("string(int(secrets.token))"))},
		"schema": {envFromSecret, to(running(
			"invoke: { kind: Run.Value, value: 1, inputType: { type: object, additionalProperties: false } }, inputs: !cel 'dyn({secrets.token: 1})'"))},
		"sql": {envFromSecret, to(running(`invoke: { kind: Sql.Query, connection: !ref db }, inputs: { sql: !cel "'SELECT * FROM [' + secrets.token + ']'" }`),
			"kind: SQLite.Connection\nmetadata: { name: db }\nfile: ':memory:'"), replacing("imports: {", "imports: { Sql: builtin:sql, SQLite: builtin:sqlite,")},
		"apply": {envFromSecret, to("kind: Kube.Object\nmetadata: { name: o }\n" +
			"object: { apiVersion: v1, kind: ConfigMap, metadata: { name: o, labels: { a: !cel secrets.token } } }")},
		"action":   {envFromSecret, to(action("hook", "a"))},
		"quoted":   {envFromSecret, to(telling("json(secrets.token)"))},
		"url":      {envFromSecret, to(telling("'" + url.QueryEscape(secret) + "'"))},
		"base64":   {envFromSecret, to(telling("'" + base64.StdEncoding.EncodeToString([]byte("user:"+secret)) + "'"))},
		"variable": {envFromSecret, to(job("x")), asVariable},
		"field": {env(fromFound("TOKEN", "json")), to(telling("secrets.token.password")), asVariable,
			replacing(`type: string, default: ""`, "type: object")},
		"expanded": {env(fromFound("PART", "k"), v1alpha1.EnvVar{Name: "TOKEN", Value: "Bearer $(PART)"}), to(telling("secrets.token.substring(7)"))},
		"applied":  {to(telling("resources.o.object.data.k"), secretObject("metadata: { name: made }, stringData: { k: "+strconv.Quote(secret)+" }", ""))},
		"read":     {to(telling("resources.o.object.data.k"), secretObject("metadata: { name: found }", "adopt: true"))},
	}
	for name, edits := range cases {
		f.create(name, edits...)
	}
	var shown []string
	for name := range cases {
		a := f.await(name, has("Ready"), func(a *app) bool { return !has("Ready", "Progressing")(a) })
		assert.False(t, isReady(a), name)
		shown = append(shown, fmt.Sprint(name, a.Status))
	}
	f.awaitEvent("TargetFailed")
	for _, text := range append(shown, cluster.Kubectl(t, "get", "events,configmaps", "-n", f.ns, "-o", "yaml"), f.log.String(), f.runnersLog()) {
		assert.False(t, strings.Contains(text, word) || strings.Contains(text, encoded[:12]), "%.400s", text)
	}
}

// The kernel's own property test crosses many more ways. These are the ones that reach a boot's report.
func TestS16NoEightCharactersOfASecretReachStatusEventsOrLogs(t *testing.T) {
	const letters, seed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 16
	f := newFixture(t)
	random := rand.New(rand.NewPCG(seed, seed))
	files, err := filepath.Glob("../internal/modules/standard/testdata/secrets/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	secrets := map[string]string{}
	for _, file := range files {
		name, secret := strings.TrimSuffix(filepath.Base(file), ".yaml"), make([]byte, 12+random.IntN(40))
		for i := range secret {
			secret[i] = letters[random.IntN(len(letters))]
		}
		secrets[name] = string(secret)
		if name == "json-key" {
			secret = fmt.Appendf(nil, `{%q: %[1]q}`, secret)
		}
		written, err := os.ReadFile(file)
		require.NoError(t, err)
		f.add(&corev1.Secret{ObjectMeta: f.named(name), Data: map[string][]byte{"TOKEN": secret}})
		f.create(name, envFromSecret, func(a *app) { a.Spec.Manifest, a.Spec.EnvFrom[0].SecretRef.Name = string(written), name })
	}
	for name := range secrets {
		f.await(name, func(a *app) bool { return has("Ready", "InitFailed")(a) || has("Ready", "TargetFailed")(a) })
		f.until(name+" has its Event", func() bool {
			return strings.Contains(cluster.Kubectl(t, "get", "events", "-n", f.ns, "--field-selector=type=Warning"), "teloapplication/"+name+" ")
		})
	}
	shown := strings.ToLower(cluster.Kubectl(t, "get", "telo,events,configmaps", "-n", f.ns, "-o", "json") + f.log.String() + f.runnersLog())
	for name, secret := range secrets {
		for start := range len(secret) - 7 {
			assert.Zero(t, strings.Count(shown, strings.ToLower(secret[start:start+8])), "%s shows its secret from %d on", name, start)
		}
	}
}

func TestAPanicFailsOneCallAlone(t *testing.T) {
	f := newFixture(t)
	f.create("healthy", to(server("hi")))
	f.create("handler", to(server("hi")), replacing("handler: { kind: Run.Value, value: hi }", "handler: { kind: World.Call }\n    inputs: { op: panic }"))
	f.create("init", to("kind: Effect.Action\nmetadata: { name: hook }\ndo: ["+step("panic", "x", "x")+"]\nundo: ["+step("drop", "x", "x")+"]"))
	healthy, handler := f.await("healthy", isReady), f.await("handler", isReady)
	for range 20 {
		_, err := f.fetch(handler)
		require.ErrorContains(t, err, "500")
		text, err := f.fetch(healthy)
		require.NoError(t, err)
		require.Equal(t, "hi", text)
	}
	assert.True(t, isReady(get[app](f, "handler")))
	f.await("init", has("Ready", "InitFailed", "panicked"))
	f.delete("init")
	f.awaitGone("init")
}
