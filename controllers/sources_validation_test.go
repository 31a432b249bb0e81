package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func TestTheAPIServerSaysWhichSourceToWrite(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	const ref = "sourceRef: {kind: Bucket, name: b}"
	for spec, want := range map[string]string{
		"":                                       "has no source: write its telo.yaml in manifest",
		`manifest: "", files: {}, filesFrom: []`: "has no source",
		ref + ", manifest: m":                    "sourceRef excludes",
		ref + ", files: {a: b}":                  "sourceRef excludes",
		ref + ", binaryFiles: {a: YQ==}":         "sourceRef excludes",
		ref + ", filesFrom: [{configMapRef: {name: c}}]":       "sourceRef excludes",
		"manifest: m, files: {telo.yaml: m}":                   "remove it from one of them",
		"manifest: m, manifestPath: a/b, files: {a/b: m}":      "remove it from one of them",
		"sourceRef: {kind: HelmChart, name: b}":                `supported values: "GitRepository"`,
		"sourceRef: {kind: Bucket, name: ../b}":                "spec.sourceRef.name",
		"sourceRef: {kind: Bucket, name: b, path: a/../../b}":  "without .., as in apps/shop",
		"manifest: m, runner: r, dedicated: {resources: {}}":   "runner and dedicated exclude each other",
		ref + ", manifestPath: a/telo.yaml":                    "",
		"manifest: m, manifestPath: a, files: {telo.yaml: m}":  "",
		"files: {telo.yaml: m}":                                "",
		"binaryFiles: {telo.yaml: YQ==}":                       "",
		"filesFrom: [{configMapRef: {name: c}}]":               "",
		"sourceRef: {kind: Bucket, name: b, path: ./a..b/..c}": "",
	} {
		object := "{apiVersion: telo.run/v1alpha1, kind: TeloApplication, metadata: {name: a}, spec: {" + spec + "}}"
		output, err := cluster.TryKubectl(t, "---\n"+object, "create", "--dry-run=server", "--validate=false", "-n", namespace, "-f", "-")
		if want == "" {
			assert.NoError(t, err, spec)
		} else if assert.Error(t, err, spec) {
			assert.Contains(t, output+err.Error(), want, spec)
		}
	}
}

// It has an API server of its own, because it takes the rules out of the CRD.
func TestAnApplicationThatWasStoredWithoutTheRulesCanBeDeleted(t *testing.T) {
	t.Parallel()
	own, err := testenv.Start(testenv.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, own.Stop()) })
	f, ctx := &fixture{T: t, ns: own.Namespace(t)}, t.Context()
	const definition = "teloapplications.telo.run"
	const rulesPath = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/x-kubernetes-validations"
	rules := own.Kubectl(t, "get", "crd", definition, "-o", "jsonpath={.spec.versions[0].schema.openAPIV3Schema.properties.spec.x-kubernetes-validations}")
	setRules := func(rules string, admitsEmpty bool) {
		own.Kubectl(t, "patch", "crd", definition, "--type=json", "-p", `[{"op": "add", "path": "`+rulesPath+`", "value": `+rules+`}]`)
		f.until("the rules have changed", func() bool {
			return (own.Client.Create(ctx, &app{ObjectMeta: f.named("probe")}, client.DryRunAll) == nil) == admitsEmpty
		})
	}
	stored := []*app{
		{ObjectMeta: f.named("empty")},
		{ObjectMeta: f.named("twice"), Spec: v1alpha1.TeloApplicationSpec{Manifest: "m", Files: map[string]string{"telo.yaml": "m"}}},
	}
	setRules("[]", true)
	for _, a := range stored {
		a.Finalizers = []string{v1alpha1.Finalizer}
		require.NoError(t, own.Client.Create(ctx, a))
	}
	setRules(rules, false)

	for _, a := range stored {
		a.Status.Revision = "1"
		require.NoError(t, own.Client.Status().Update(ctx, a))
		a.Spec.DeletionPolicy = v1alpha1.Orphan
		require.NoError(t, own.Client.Update(ctx, a))
		require.NoError(t, own.Client.Delete(ctx, a))
		own.Kubectl(t, "patch", "telo", a.Name, "-n", f.ns, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	}
	assert.Empty(t, own.Kubectl(t, "get", "telo", "-n", f.ns, "-o", "name"))

	good := own.Application(t, f.ns, "good")
	good.Spec.Manifest = ""
	require.ErrorContains(t, own.Client.Update(ctx, good), "has no source")
}
