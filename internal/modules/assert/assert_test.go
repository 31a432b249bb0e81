package assert_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	assertions "github.com/telo-operator/telo-operator/internal/modules/assert"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

const secret = `hunter"2`

// check runs targets, and expects a failure whose message holds want, or success if that is empty.
func check(t *testing.T, targets, resource, want string) error {
	t.Helper()
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports:
  Assert: builtin:assert
  Console: builtin:console
  Lib: { source: ./lib.yaml, variables: { tier: gold }, secrets: { key: !cel secrets.token } }
secrets:
  token: { env: TOKEN, type: string }
targets: [`+targets+`]
---
`+resource+`
-- lib.yaml --
kind: Telo.Library
metadata: { name: Lib }
variables: { tier: { type: string } }
secrets: { key: { type: string } }
-- typo.yaml --
kind: Telo.Application
metadata: { name: Typo }
tragets: []
-- unloadable.yaml --
kind: Telo.Application
metadata: { name: Unloadable }
imports: { Gone: ./gone }
tragets: []
`, assertions.Module, console.Module)
	f.Host.Env["TOKEN"] = secret
	err := f.Run()
	assert.NotContains(t, f.Stdout.String()+f.Stderr.String(), "hunter")
	if want == "" {
		require.NoError(t, err, targets+resource)
		assert.Contains(t, f.Stdout.String(), "assertion passed")
		return nil
	}
	require.ErrorContains(t, err, want, targets+resource)
	assert.NotContains(t, err.Error(), "hunter")
	return err
}

func TestValues(t *testing.T) {
	for _, test := range []struct{ assertion, inputs, want string }{
		{"equals", `actual: !cel "{'a': [1], 'b': null}", expected: {b: null, a: [1.0]}`, ""},
		{"equals", `actual: !cel secrets.token, expected: !cel secrets.token`, ""},
		{"equals", `actual: "1", expected: 1`, `expected 1, got "1"`},
		{"equals", `actual: [!cel secrets.token], expected: []`, "expected [], got"},
		{"equals", `actual: {a: [1, {b: 2}], c: 3}, expected: {a: [1, {b: 3}], d: 4}`, "a[1].b: expected 3, got 2; d: missing, expected 4; c: unexpected, got 3"},
		{"equals", `actual: !cel "range(13)", expected: !cel "range(13).map(i, -1)"`, "expected -1, got 9; and 3 more"},
		{"matches", `actual: Price 5, pattern: '(?<=price )\d', flags: i`, ""},
		{"matches", `actual: Price, pattern: price`, `"Price" does not match /price/`},
		{"contains", `actual: haystack, value: hay`, ""},
		{"contains", `actual: [{a: 1}], value: {a: 1}`, ""},
		{"contains", `actual: [1], value: 2`, "[1] does not contain element 2"},
		{"contains", `actual: text, value: 1`, "expected substring"},
		{"contains", `actual: {}, value: 1`, "must be string or array"},
	} {
		if err := check(t, "{invoke: !ref Assert."+test.assertion+", inputs: {"+test.inputs+"}}", "", test.want); err != nil {
			assert.Equal(t, "ERR_ASSERTION_FAILED", fault.CodeOf(err))
		}
	}
	err := check(t, "{invoke: !ref Assert.matches, inputs: {actual: a, pattern: '('}}", "", "invalid pattern")
	assert.Equal(t, "ERR_INVALID_CONFIG", fault.CodeOf(err))
}

func TestSchema(t *testing.T) {
	const resource = "{kind: Assert.Schema, metadata: {name: it}, schema: {type: object, properties: {n: {type: integer}}}}"
	require.NoError(t, check(t, "{invoke: !ref it, inputs: {n: 1}}", resource, ""))
	err := check(t, "{invoke: !ref it, inputs: {n: !cel secrets.token}}", resource, "/n must be integer")
	assert.Equal(t, fault.ConfigInvalid, fault.CodeOf(err))
}

func TestEvents(t *testing.T) {
	const targets = "{invoke: !ref Console.writeLine, inputs: {output: a}}, {invoke: !ref Console.writeLine, inputs: {output: b}}, !ref it"
	for config, want := range map[string]string{
		"expect: [{event: '*.LineWritten', payload: {line: a}}, {event: writeLine.Invoked, payload: {inputs: {output: a}}}]": "",
		"expect: [{event: '*.Invoked', times: 2}, {event: '*.Invoked'}, {event: '*.Invoked', payload: {outputs: b}}]":        "",
		"expect: [{event: '*', payload: {line: b}, times: 1}, {event: '*.InvokeFailed', times: 0}]":                          "",
		"expect: [{event: '*.Invoked', times: 0}], filter: [{type: '*.LineWritten'}]":                                        "",

		"expect: [{event: '*.LineWritten', payload: {line: b}}]":                           `expected payload {"line":"b"}, got {"line":"a"}`,
		"expect: [{event: '*.Invoked'}, {event: '*.Invoked'}, {event: writeLine.Invoked}]": "writeLine.Invoked not found",
		"expect: [{event: '*.Invoked', times: 1}]":                                         "came 2 times, not 1",
	} {
		_ = check(t, targets, "{kind: Assert.Events, metadata: {name: it}, "+config+"}", want)
	}
}

func TestManifest(t *testing.T) {
	for config, want := range map[string]string{
		"source: lib.yaml, expect: {}": "",
		"source: typo.yaml, expect: {errors: [{code: SCHEMA_VIOLATION, message: tragets, fix: targets}]}": "",
		"source: unloadable.yaml, expect: {loadError: gone}":                                              "",

		"source: typo.yaml, expect: {}":                                         "unexpected error SCHEMA_VIOLATION",
		"source: typo.yaml, expect: {errors: [{fix: other}]}":                   "not found",
		"source: typo.yaml, expect: {loadError: tragets}":                       "expected load error",
		"source: lib.yaml, expect: {warnings: [{code: ANY}]}":                   "expected warning ANY",
		"source: unloadable.yaml, expect: {errors: [{code: SCHEMA_VIOLATION}]}": "unexpected error",
	} {
		_ = check(t, "!ref it", "{kind: Assert.Manifest, metadata: {name: it}, "+config+"}", want)
	}
}

func TestModuleContext(t *testing.T) {
	for resources, want := range map[string]string{
		"Lib: {variables: {tier: gold}, secrets: {key: '" + secret + "'}}": "",

		"Lib: {variables: {tier: tin}}":  `resources.Lib.variables.tier: expected "tin", got "gold"`,
		"Lib: {secrets: {key: hunter3}}": "resources.Lib.secrets.key: value mismatch",
		"Other: {}":                      "'Other' not found",
	} {
		_ = check(t, "!ref it", "{kind: Assert.ModuleContext, metadata: {name: it}, resources: {"+resources+"}}", want)
	}
}
