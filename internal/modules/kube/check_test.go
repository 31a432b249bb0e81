package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/kube"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func application(t *testing.T, documents ...string) *kerneltest.Fixture {
	return kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Kube: builtin:kube }
secrets: { token: { env: TOKEN, type: string, default: "" } }
variables:
  names: { env: NAMES, type: array, items: { type: string }, default: [] }
  regions: { env: REGIONS, type: array, items: { type: object, properties: { name: { type: string } } }, default: [] }
  sizes: { env: SIZES, type: object, additionalProperties: { type: integer }, default: {} }
---
`+strings.Join(documents, "\n---\n"), kube.Module)
}

func each(forEach, name string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Objects\nmetadata: { name: all }\nforEach: %s\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: %s } }\n%s",
		forEach, name, strings.Join(fields, "\n"))
}

func lookup(kind, metadata string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Lookup\nmetadata: { name: found }\nobject: { apiVersion: v1, kind: %s, metadata: { %s } }\n%s", kind, metadata, strings.Join(fields, "\n"))
}

func output(name, value string) string {
	return fmt.Sprintf("kind: Kube.Output\nmetadata: { name: %s }\nvalue: %s", name, value)
}

func TestWhatIsRightPassesTheCheck(t *testing.T) {
	for _, documents := range [][]string{
		{each("!cel variables.names", "!cel item", `when: !cel item != "x"`, `retain: !cel item == "db"`, "readyWhen: !cel object.data.x == item")},
		{each("!cel variables.regions", `!interpolate "${{ item.name }}-${{ uuidv4() }}"`)},
		{each("!cel variables.sizes", "!cel item.key + string(item.value + 1)"), output("o", "!cel resources.all.objects.map(o, o.metadata.name)")},
		{each("[{ a: x }, { a: y, b: z }]", `!cel "item.a + item.?b.orValue('')"`)},
		{lookup("Secret", "", "selector: {}"), each("!cel resources.found.objects", "!cel item.metadata.name")},
		{lookup("Secret", "", "selector: {}"), output("o", `!cel "resources.found.objects.map(s, s.metadata.name + sha256(s.data.key))"`)},
		{lookup("Secret", "name: a", "optional: true"), output("o", "!cel resources.found.object != null"), output("p", "!cel resources.o.value")},
	} {
		for _, problem := range application(t, documents...).Compile().Diagnostics {
			assert.Equal(t, "UNUSED_DECLARATION", problem.Code, problem.Message)
		}
	}
}

func TestTheCheckKnowsItemsLookupsAndOutputs(t *testing.T) {
	for _, test := range []struct {
		want      string
		documents []string
	}{
		{"nmae", []string{each("!cel variables.regions", "!cel item.nmae")}},
		{"kye", []string{each("!cel variables.sizes", "!cel item.kye")}},
		{"nmae", []string{each("[{ name: a }]", "!cel item.nmae")}},
		{"CEL_TYPE", []string{each("!cel variables.names", "!cel item + 1")}},
		{"CEL_TYPE", []string{each("!cel size(variables.names)", "!cel item")}},
		{"item", []string{each("!cel item", "!cel item")}},
		{"every item names the same object", []string{each("[a, b]", "one")}},
		{"need each other", []string{each("[a]", "!cel resources.o.value"), output("o", "!cel resources.all.objects")}},
		{"objects", []string{each("[a]", "!cel item"), output("o", "!cel resources.all.object")}},
		{"CEL_UNKNOWN_FIELD", []string{lookup("ConfigMap", "name: a"), output("o", "!cel resources.found.objects")}},
		{"CEL_UNKNOWN_FIELD", []string{lookup("ConfigMap", "", "selector: {}"), output("o", "!cel resources.found.object")}},
		{"give either", []string{lookup("ConfigMap", "")}},
		{"give either", []string{lookup("ConfigMap", "name: a", "selector: {}")}},
		{"SCHEMA_VIOLATION", []string{lookup("ConfigMap", "", "selector: { app: web }")}},
		{"holds a secret", []string{output("o", `{ url: !interpolate "https://${{ secrets.token }}@db" }`)}},
		{"holds a secret", []string{lookup("Secret", "name: a"), output("o", "!cel resources.found.object.data.password")}},
		{"holds a secret", []string{lookup("Secret", "", "selector: {}"), output("o", "!cel resources.found.objects.map(s, s.data)")}},
	} {
		var found []string
		for _, problem := range application(t, test.documents...).Compile().Diagnostics.Errors() {
			found = append(found, problem.Code+": "+problem.Message)
		}
		assert.Contains(t, strings.Join(found, "\n"), test.want, test.documents)
	}
}

const showing = `kind: Telo.Definition
metadata: { name: Show }
schema: { type: object, properties: { what: {} } }
resources: [{ kind: Kube.Output, metadata: { name: inner }, value: !cel self.what }]`

func TestOutputsAreNestedAndNeedNoCluster(t *testing.T) {
	app := application(t, showing, "kind: Self.Show\nmetadata: { name: shop }\nwhat: [1, null]", output("none", "null"),
		output("off", "!cel 1 / 0\nwhen: false"), output("digest", "!cel size(sha256(secrets.token))")).Start()
	shown, err := app.Outputs().MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"shop": {"inner": [1, null]}, "digest": 64}`, string(shown))
}

func TestAnOutputIsRefusedWhenItRuns(t *testing.T) {
	for want, documents := range map[string][]string{
		"holds a secret":    {showing, "kind: Self.Show\nmetadata: { name: shop }\nwhat: !cel secrets.token"},
		"is made from one":  {showing, "kind: Self.Show\nmetadata: { name: shop }\nwhat: !cel secrets.token.split('').join('-')"},
		"also holds counts": {output("plain", "correct-horse")},
		"may take 16 KiB":   {output("a", strings.Repeat("x", 9000)), output("b", strings.Repeat("x", 9000))},
		"may nest 32 deep":  {output("a", strings.Repeat("[", 40)+strings.Repeat("]", 40))},
		"Kube.Lookup runs":  {lookup("ConfigMap", "name: a")},
		"Kube.Objects runs": {each("[]", "a")},
	} {
		f := application(t, documents...)
		f.Host.Env["TOKEN"] = "correct-horse"
		assert.ErrorContains(t, f.Run(), want)
	}
}
