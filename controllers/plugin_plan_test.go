package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/forecast"
	"github.com/telo-operator/telo-operator/internal/inventory"
)

const accountRights = "the rights of the ServiceAccount default"

func TestPlanOfANewApplicationRunsNothingAndExitsAsDiffDoes(t *testing.T) {
	f := newFixture(t)
	file := shopFile(to(migrating("migrate"), partNamed("pool"), action("hook", "one"), configMap("a", "one"), configMap("b", "!cel resources.hook.outputs.id")))
	text, code := f.telo(file, "plan", "-f", "-")
	assert.Equal(t, 1, code)
	for _, line := range []string{
		"  create   TeloApplication NS/shop\n", "NS/shop would then:\n", "  create   ConfigMap NS/a (a)\n", "      +  value: one\n",
		"      +  value: (known after apply)\n", "  do       action hook (hook)\n", "Plan: 3 to create, 1 to do, 1 to run.\n",
	} {
		assert.Contains(t, text, strings.ReplaceAll(line, "NS", f.ns))
	}
	assert.Nil(t, get[app](f, "shop"))
	assert.Nil(t, f.configMap("a"))
	assert.Empty(t, f.world.did("open pool", "init pool", "put hook", "run migrate"))

	f.apply(file)
	f.await("shop", isSettled)
	text, code = f.telo(file, "plan", "-f", "-")
	assert.Equal(t, 0, code, text)
	assert.Contains(t, text, "No changes.")
	// As PowerShell pipes it.
	text, code = f.telo("\ufeff"+strings.ReplaceAll(file, "\n", "\r\n"), "plan", "-f", "-")
	assert.Equal(t, 0, code, text)
	// A field that only says how to operate it starts no revision.
	p := f.expectPlan(strings.Replace(file, "\nspec:\n", "\nspec:\n  timeout: 9m\n", 1), verbs{})
	assert.Equal(t, 1, p.code)
	assert.Contains(t, p.Applied[0].Diff, "+  timeout: 9m")

	for want, args := range map[string][]string{
		"with -f or -k": {"plan"}, "unknown flag": {"plan", "--nope"}, "does not exist": {"plan", "-f", "absent.yaml"}, "hold no objects": {"plan", "-f", "-"},
	} {
		text, code = f.telo("", args...)
		assert.Equal(t, 2, code, text)
		assert.Contains(t, text, want)
	}
	for want, file := range map[string]string{
		"telo pack": manifest(), "spec.manifesto": strings.Replace(file, "manifest:", "manifesto:", 1),
		"telo.yaml:7": shopFile(to("kind: Nope\nmetadata: { name: x }")), "which spec.envFrom names, does not exist": shopFile(to(), envFromSecret),
		"is invalid": shopFile(to(kube("Bad_Name", "v1", "ConfigMap", "data: {}"))),
	} {
		text, code = f.telo(file, "plan", "-f", "-")
		assert.Equal(t, 2, code, text)
		assert.Contains(t, text, want)
	}
}

func TestPlanMasksSecretsAndTheInventoryConfirmsNoGuess(t *testing.T) {
	f := newFixture(t)
	const first, second = "first-hunter2-token", "other-swordfish-word"
	shop := shopFile(envFromSecret, to(
		kube("login", "v1", "Secret", "stringData: { password: !cel uuidv4(), token: !cel secrets.token }"), action("hook", "!cel secrets.token"),
		configMap("leaky", `!cel "'https://me:' + secrets.token + '@db'"`), action("reader", "!cel resources.login.object.data.password"),
		configMap("sum", "!cel sha256(secrets.token)"),
	))
	f.apply(tokenFile(first) + shop)
	a := f.await("shop", isSettled)
	password := string(f.secret("login").Data["password"])

	// The Secret alone is enough, since the application takes variables from it.
	p := f.expectPlan(tokenFile(second), verbs{
		"Secret login": forecast.Change, "ConfigMap leaky": forecast.Change, "ConfigMap sum": forecast.Change, "action hook": forecast.Redo,
	})
	assert.Contains(t, p.steps["ConfigMap sum"].Diff, "-  value: '*** (before)'\n+  value: '*** (after)'\n")
	assert.Contains(t, p.steps["Secret login"].Diff, "   password: '***'\n-  token: '*** (before)'\n+  token: '*** (after)'\n")
	assert.Contains(t, p.steps["ConfigMap leaky"].Diff, "+  value: '*** (after)'")
	listed, err := inventory.Decode(a.Status.Inventory)
	require.NoError(t, err)
	published, err := json.Marshal(listed)
	require.NoError(t, err)
	for _, secret := range []string{first, second, password} {
		for _, shown := range []string{p.text, string(published)} {
			assert.NotContains(t, shown, secret)
			assert.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte(secret)))
		}
	}
	require.Len(t, listed.Entries, 5)
	for _, entry := range listed.Entries {
		assert.Equal(t, entry.Resource == "hook", entry.Digest != nil, "only what the salt covers has a digest: %s", entry.Resource)
		_, canTell := entry.Matches(`{"value":"`+first+`"}`, []inventory.Salt{inventory.NewSalt(nil)})
		assert.False(t, canTell, "without the Secret's UID")
	}
}

func TestPlanSaysWhatAUserWithoutARightCannotKnow(t *testing.T) {
	f := newFixture(t)
	shop := func(value, hook string, more ...string) string {
		return shopFile(envFromSecret, to(append(more, configMap("a", value), action("hook", hook), configMap("reader", "!cel resources.hook.outputs.id"),
			kube("login", "v1", "Secret", "stringData: { token: !cel secrets.token }"))...))
	}
	f.apply(tokenFile("a-long-token") + shop("one", "!cel secrets.token", configMap("old", "one"), kube("gone", "v1", "Secret", "data: {}")))
	f.await("shop", isSettled)
	editor := f.limitedUser("editor", rule("telo.run", "*", "*"), rule("", "configmaps", "*"))
	viewer := f.limitedUser("viewer", rule("telo.run", "*", "get"), rule("", "configmaps", "get"))

	// What is declared as before stays, whether or not it can be read.
	f.expectPlan(shop("two", "!cel secrets.token"), verbs{
		"ConfigMap a": forecast.Change, "ConfigMap old": forecast.Prune, "Secret gone": forecast.Unknown, accountRights: forecast.Unknown,
	}, editor)
	p := f.expectPlan(shop("two", `!cel "secrets.token + '!'"`, configMap("old", "one"), kube("gone", "v1", "Secret", "data: { a: YQ== }")), verbs{
		"ConfigMap a": forecast.Unknown, "action hook": forecast.Unknown, "ConfigMap reader": forecast.Unknown, "Secret gone": forecast.Unknown,
	}, viewer)
	assert.Equal(t, 1, p.code)
	assert.Equal(t, "you may not patch configmaps there", p.steps["ConfigMap a"].Reason)
	assert.Contains(t, p.Applied[0].Reason, "cannot be known")

	// A choice by a variable that cannot be read leaves all open.
	choice := strings.Replace(manifest("!if\nmetadata: { name: v }\nif: !cel variables.on\nthen: { kind: Run.Value, value: 1 }"),
		"secrets:", "variables: { on: { env: ON, type: boolean, default: false } }\nsecrets:", 1)
	f.expectPlan(shopFile(envFromSecret, func(a *app) { a.Spec.Manifest = choice }), verbs{"what the application does": forecast.Unknown}, editor)

	// The administrator's own rights say nothing of the ServiceAccount's.
	f.allow("default", "get", "watch", "create", "patch")
	p = f.expectPlan(shop("two", "!cel secrets.token", configMap("old", "one")), verbs{"ConfigMap a": forecast.Change, "Secret gone": forecast.Fail})
	assert.Contains(t, p.steps["Secret gone"].Reason, "may not delete")
}

func TestPlanKnowsKeptValuesAndFieldsThatOthersShare(t *testing.T) {
	f := newFixture(t)
	f.apply("{ apiVersion: v1, kind: ConfigMap, metadata: { name: found }, data: { value: one, extra: one } }")
	shop := func(size, drawn, found string) string {
		return shopFile(to(
			kube("scaled", "v1", "ConfigMap", "data: { size: "+size+" }", "createOnly: [data.size]"), configMap("drawn", drawn),
			kube("found", "v1", "ConfigMap", "data: { "+found+" }", "adopt: true"),
			"kind: Kube.Object\nmetadata: { name: named }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: !cel uuidv4() }, data: { size: "+size+" } }",
		))
	}
	first := shop("s", "!cel uuidv4()", "value: one, extra: one")
	blocked := shopFile(to(configMap("found", "one"), configMap("reader", "!cel resources.found.object.data.value")))
	f.expectPlan(blocked, verbs{"resource found": forecast.Fail})
	f.expectPlan(strings.Replace(first, "adopt: true", "adopt: false", 1), verbs{
		"ConfigMap scaled": forecast.Create, "ConfigMap drawn": forecast.Create, "ConfigMap (known after apply)": forecast.Create, "resource found": forecast.Fail,
	})
	f.apply(first)
	var named string
	for _, effect := range f.await("shop", isSettled).Status.Effects {
		if effect.Resource == "named" {
			named = strings.Replace(effect.Description, f.ns+"/", "", 1)
		}
	}
	f.expectPlan(shop("xl", "!cel uuidv4()", "value: one, extra: one"), verbs{named: forecast.Change})
	next := shop("s", `!cel "'v2-' + uuidv4()"`, "value: one")
	p := f.expectPlan(next, verbs{"ConfigMap drawn": forecast.Change, "ConfigMap found": forecast.Change})
	assert.Contains(t, p.steps["ConfigMap drawn"].Diff, "+  value: (known after apply)")
	assert.Contains(t, p.steps["ConfigMap found"].Diff, "-  extra: one")
	f.apply(next)
	f.await("shop", isSettled)
	assert.Equal(t, map[string]string{"value": "one"}, f.configMap("found").Data)
}

func TestPlanTellsWhetherAJobWouldRunAgain(t *testing.T) {
	f := newFixture(t)
	shop := func(image, value string, edits ...edit) string {
		return shopFile(append(edits, to(job("report"), migration(image, "ttlSecondsAfterFinished: 0"), configMap("a", value)))...)
	}
	f.apply(shop("v1", "one"))
	ran := f.awaitJob("")
	f.end(ran, batchv1.JobComplete)
	f.await("shop", isSettled)
	f.expectPlan(shop("v2", "one"), verbs{"Job migrate": forecast.Replace, "the targets": forecast.Run})
	f.expectPlan(shop("v1", "one", retryNow()), verbs{"the targets": forecast.Run})

	// With a broken spec in the cluster, only the inventory's digest knows the Job that has expired.
	f.removeJob(ran)
	f.apply(shopFile(to("kind: Nope\nmetadata: { name: x }")))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.InvalidManifestReason))
	f.expectPlan(shop("v1", "two"), verbs{"ConfigMap a": forecast.Change, "the targets": forecast.Run})
	f.expectPlan(shop("v2", "one"), verbs{"Job migrate": forecast.Create, "the targets": forecast.Run})
	assert.Equal(t, []string{"run report"}, f.world.did("run report"))
}

const webAppLibrary = `kind: Telo.Library
metadata: { name: Platform, version: 0.1.0 }
imports: { Kube: builtin:kube }
variables: { owner: { type: string } }
exports: { kinds: [WebApp] }
---
kind: Telo.Definition
metadata: { name: WebApp }
capability: Telo.Provider
schema: { type: object, properties: { port: { type: integer }, tier: { type: string } } }
resources:
  - kind: Kube.Object
    metadata: { name: settings }
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: { name: !cel self.name }
      data: { port: !cel string(self.port), tier: !cel self.tier, owner: !cel variables.owner }
provide: { kind: Kube.Object, name: settings }
`

func TestPlanReadsFilesFromWhereverTheyAre(t *testing.T) {
	f := newFixture(t)
	root := func(tier string) string {
		return strings.Replace(manifest(action("hook", "one"), "kind: Platform.WebApp\nmetadata: { name: web }\nport: !cel size(resources.hook.outputs.id)\ntier: "+tier),
			"imports: {", "imports: { Platform: { source: ./lib/telo.yaml, variables: { owner: me } },", 1)
	}
	files := func(tier string) string {
		return fmt.Sprintf("---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: files }, data: { telo.yaml: %q } }\n", root(tier))
	}
	shop := shopFile(func(a *app) {
		a.Spec.Files, a.Spec.FilesFrom = map[string]string{"lib/telo.yaml": webAppLibrary}, []v1alpha1.FilesSource{{ConfigMapRef: v1alpha1.Reference{Name: "files"}}}
	})
	f.expectPlan(files("free")+shop, verbs{"ConfigMap web": forecast.Create, "action hook": forecast.Do})
	f.apply(files("free") + shop)
	f.await("shop", isSettled)
	p := f.expectPlan(files("paid"), verbs{"ConfigMap web": forecast.Change})
	assert.Contains(t, p.steps["ConfigMap web"].Diff, "-  tier: free\n+  tier: paid\n")
	assert.NotContains(t, p.steps["ConfigMap web"].Diff, "known after apply")

	fromGit := shopFile(func(a *app) {
		a.Spec.SourceRef = &v1alpha1.SourceReference{Kind: "GitRepository", Name: "repo", Path: "./apps/shop"}
	})
	p = f.expectPlan(fromGit, verbs{"what the application does": forecast.Unknown})
	assert.Contains(t, p.text, "--source")
	checkout := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(checkout, "apps", "shop"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(checkout, "apps", "shop", "telo.yaml"), []byte(manifest(action("hook", "two"))), 0o644))
	f.expectPlan(fromGit, verbs{"ConfigMap web": forecast.Prune, "action hook": forecast.Redo}, "--source", checkout)
	text, code := f.telo(fromGit, "plan", "-f", "-", "--source", filepath.Join(checkout, "apps"))
	assert.Equal(t, 2, code)
	assert.Contains(t, text, "apps/shop/telo.yaml")
}

func TestPlanFollowsLookupsAndPrunesNothingThatMayBeDeclared(t *testing.T) {
	f := newFixture(t)
	defaults := func(regions string) string {
		return "---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: defaults }, data: { regions: '" + regions + "' } }\n"
	}
	shop := func(lookedUp, regions string, more ...string) string {
		return shopFile(to(append(more,
			"kind: Kube.Lookup\nmetadata: { name: defaults }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: "+lookedUp+" } }",
			"kind: Kube.Objects\nmetadata: { name: regions }\nforEach: !cel "+regions+"\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: !cel item } }",
			"kind: Kube.Output\nmetadata: { name: where }\nvalue: !cel resources.defaults.object.data.regions")...))
	}
	const listed = "resources.defaults.object.data.regions.split(' ')"
	f.apply(defaults("eu us") + shop("defaults", listed))
	f.await("shop", isSettled, effectCount(2))
	want := verbs{"ConfigMap asia": forecast.Create, "ConfigMap us": forecast.Prune, "output where": forecast.Publish}
	f.expectPlan(defaults("asia eu")+shop("defaults", listed), want)
	f.expectPlan(defaults("asia eu"), want)

	f.expectPlan(shop("defaults", "resources.hook.outputs.id.split('-')", action("hook", "one")), verbs{
		"action hook": forecast.Do, "resource regions": forecast.Unknown, "ConfigMap eu": forecast.Unknown, "ConfigMap us": forecast.Unknown,
	})
	p := f.plan(shop("absent", listed))
	assert.Equal(t, forecast.Unknown, p.steps["ConfigMap eu"].Verb, p.text)
	assert.Contains(t, p.steps["resource defaults"].Reason, "it would wait")
}

func TestPlanKnowsWhichWritesASelectorMayMatch(t *testing.T) {
	f := newFixture(t)
	tenant := func(name, labels string) string {
		return "---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: " + name + ", labels: { " + labels + " } }, data: { plan: small } }\n"
	}
	f.apply(tenant("ann", "role: tenant"))
	first := shopFile(forTenants(configMap("old", "a")))
	f.expectPlan(first, verbs{"ConfigMap home-ann": forecast.Create, "ConfigMap old": forecast.Create, "output count": forecast.Publish})
	f.apply(first)
	f.await("shop", isSettled, effectCount(2))

	f.expectPlan(shopFile(forTenants(configMap("new", "a"))), verbs{"ConfigMap new": forecast.Create, "ConfigMap old": forecast.Prune})
	f.expectPlan(tenant("bob", "role: guest"), verbs{})
	labelled := func(role string) string {
		return "kind: Kube.Object\nmetadata: { name: own }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: own, labels: { role: " + role + " } } }"
	}
	for name, file := range map[string]string{
		"one joins":            tenant("bob", "role: tenant"),
		"one leaves":           tenant("ann", "role: guest"),
		"it writes one itself": shopFile(forTenants(labelled("tenant"))),
		"a label is not known": shopFile(forTenants(action("hook", "one"), labelled("!cel resources.hook.outputs.id"))),
	} {
		p := f.plan(file)
		assert.Equal(t, forecast.Unknown, p.steps["resource tenants"].Verb, "%s: %s", name, p.text)
	}
}

func TestPlanTellsWhatAnApplicationDoesOnceItHasWhatItLacks(t *testing.T) {
	f := newFixture(t)
	settings := func(name, data string) string {
		return "---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: " + name + " }, data: { " + data + " } }\n"
	}
	shop := shopFile(to(lookup("defaults", "ConfigMap", "name: defaults"), configMap("copy", "!cel resources.defaults.object.data.tier")))
	f.apply(shop)
	f.await("shop", has("Ready", "Waiting"))
	f.expectPlan(settings("defaults", "tier: gold"), verbs{"ConfigMap copy": forecast.Create})
	assert.Empty(t, f.plan(settings("unrelated", "")).Applications, "its trouble is not that of another's file")
	p := f.expectPlan(shop, verbs{})
	assert.Zero(t, p.code)
	assert.Contains(t, p.text, "It is not Ready now (Waiting)")

	f.apply(settings("defaults", "teir: gold"))
	f.await("shop", has("Ready", "InitFailed", "No such key: tier"))
	mended := settings("defaults", "tier: gold")
	f.expectPlan(mended+shop, verbs{"ConfigMap copy": forecast.Create})
	f.apply(mended)
	f.awaitValue("copy", "gold")

	p = f.plan(shopFile(to(lookup("defaults", "configmaps", "name: defaults"))))
	assert.Regexp(t, `^ERR_LOOKUP_FAILED .*did you mean ConfigMap\?`, p.steps["resource defaults"].Reason)
}

func TestPlanFollowsWhatOneApplicationLooksUpOfAnother(t *testing.T) {
	f := newFixture(t)
	named := func(name string) edit { return func(a *app) { a.Name = name } }
	shop := func(shown, written string) string {
		return shopFile(to(output("url", shown), configMap("shared", written)))
	}
	reader := shopFile(named("reader"), to(
		"kind: Kube.Lookup\nmetadata: { name: shop }\nobject: { apiVersion: telo.run/v1alpha1, kind: TeloApplication, metadata: { name: shop } }",
		configMap("link", "!cel resources.shop.object.status.outputs.url")))
	copier := shopFile(named("copier"), to(lookup("shared", "ConfigMap", "name: shared"), configMap("copy", "!cel resources.shared.object.data.value")))
	last := shopFile(named("last"), to(lookup("copy", "ConfigMap", "name: copy"), configMap("echo", "!cel resources.copy.object.data.value")))
	f.grant(f.ns, "applications", f.user("default"), rule(v1alpha1.GroupVersion.Group, "teloapplications", "get", "watch"))
	// A secret of an application that the apply does not reach masks nothing.
	bystander := "---\n{ apiVersion: v1, kind: Secret, metadata: { name: login }, stringData: { USER: second-value } }\n" +
		shopFile(named("bystander"), to(configMap("aside", "a")), func(a *app) {
			a.Spec.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "login"}}}}
		})
	f.apply(shop("one", "first-value") + reader + copier + last + bystander)
	for _, name := range []string{"shop", "reader", "copier", "last", "bystander"} {
		f.await(name, isSettled)
	}

	want := verbs{"output url": forecast.Publish, "ConfigMap link": forecast.Unknown}
	f.expectPlan(shop("two", "first-value"), want)
	f.expectPlan(reader+shop("two", "first-value"), want)
	p := f.expectPlan(shop("one", "second-value"), verbs{
		"ConfigMap shared": forecast.Change, "ConfigMap link": forecast.Unknown, "ConfigMap copy": forecast.Unknown, "ConfigMap echo": forecast.Unknown,
	})
	assert.Contains(t, p.steps["ConfigMap shared"].Diff, "+  value: second-value")
	assert.Zero(t, f.expectPlan(shop("one", "first-value")+reader+copier, verbs{}).code)
}

func TestPlanReadsArguments(t *testing.T) {
	f := newFixture(t)
	shop := shopFile(func(a *app) {
		a.Spec.Args = []string{"--tier", "paid"}
		a.Spec.Manifest = strings.Replace(manifest(configMap("a", "!cel variables.tier")),
			"secrets:", "variables: { tier: { env: TIER, arg: tier, type: string, default: free } }\nsecrets:", 1)
	})
	assert.Contains(t, f.expectPlan(shop, verbs{"ConfigMap a": forecast.Create}).steps["ConfigMap a"].Diff, "+  value: paid")
}

func TestPlanOfAFirstInstallWithItsNamespaceAndItsRights(t *testing.T) {
	f := newFixture(t)
	inner := strings.ReplaceAll(f.ns, "-", "")
	file := shopFile(as("builder"), to(kube(inner, "v1", "Namespace", "spec: {}"), configMapIn(inner)))
	p := f.plan(file)
	assert.Equal(t, 2, p.code)
	assert.Contains(t, p.text, "builder does not exist")
	p = f.plan(file + `---
{ apiVersion: v1, kind: ServiceAccount, metadata: { name: builder } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: ` + inner + ` }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ kind: ServiceAccount, name: builder, namespace: ` + f.ns + ` }]
`)
	assert.Equal(t, map[forecast.Verb]int{forecast.Create: 5, forecast.Unknown: 1}, p.Count(), p.text)
	assert.Contains(t, p.steps["the rights of the ServiceAccount builder"].Reason, "may give them")
	assert.Nil(t, get[corev1.ServiceAccount](f, "builder"))
}
