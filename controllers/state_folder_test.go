package controllers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
)

// countingBoots adds a row to a SQLite file at each boot, and answers with the number of rows.
func countingBoots(a *app) {
	to(strings.NewReplacer(
		"targets: [", "targets: [!ref count, ",
		"handler: { kind: Run.Value, value: none }", "handler: { kind: Sql.Query, connection: !ref db }\n    inputs: { sql: SELECT count(*) AS n FROM boots }",
		"!cel result", `!cel "string(result.rows[0].n)"`,
	).Replace(server("none")), "kind: SQLite.Connection\nmetadata: { name: db }\nfile: shop.db", `
kind: Run.Sequence
metadata: { name: count }
steps:
  - { name: create, invoke: { kind: Sql.Command, connection: !ref db }, inputs: { sql: CREATE TABLE IF NOT EXISTS boots (note) } }
  - { name: add, invoke: { kind: Sql.Command, connection: !ref db }, inputs: { sql: INSERT INTO boots VALUES (1) } }`)(a)
	replacing("imports: {", "imports: { Sql: builtin:sql, SQLite: builtin:sqlite,")(a)
}

func withStateFolder(folder string) func(*fixture) {
	return with(func(o *controllers.Options) { o.StateDir = folder })
}

func hasFilesIn(location string) func(*app) bool {
	return func(a *app) bool { return strings.HasPrefix(a.Annotations[v1alpha1.HasFilesAnnotation], location) }
}

func TestFilesOutliveTheApplicationButNotItsNamespace(t *testing.T) {
	f := newFixture(t, withStateFolder(t.TempDir()))
	for _, boots := range []string{"1", "2"} {
		f.create("shop", countingBoots)
		f.await("shop", isReady, hasFilesIn("v1/"))
		f.awaitAnswer("shop", boots)
		f.delete("shop")
		f.awaitGone("shop")
	}

	// No namespace controller runs here, so what the namespace holds stays for the next of its name.
	namespace := get[corev1.Namespace](f, f.ns)
	f.remove(namespace)
	namespace = get[corev1.Namespace](f, f.ns)
	namespace.Spec.Finalizers = nil
	require.NoError(t, cluster.Client.SubResource("finalize").Update(t.Context(), namespace))
	f.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.ns}})
	f.until("the namespace admits an application", func() bool {
		a := &app{ObjectMeta: f.named("shop")}
		countingBoots(a)
		return cluster.Client.Create(t.Context(), a) == nil
	})
	f.await("shop", isReady)
	f.awaitAnswer("shop", "1")
}
