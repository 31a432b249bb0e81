package assert_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	assertions "github.com/telo-operator/telo-operator/internal/modules/assert"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func TestAManifestIsRunWhenThatIsExpected(t *testing.T) {
	for config, want := range map[string]string{
		"source: fails.yaml, expect: {}":                                                     "",
		"source: prints.yaml, expect: {runs: true}":                                          "",
		`source: prints.yaml, expect: {stdout: "{red a}b\n"}`:                                "",
		"source: fails.yaml, expect: {runFails: ERR_OWN}":                                    "",
		"source: typo.yaml, expect: {errors: [{code: SCHEMA_VIOLATION}], runFails: tragets}": "",

		"source: prints.yaml, expect: {stdout: ''}":     `expected the output "", got "{red a}b\n"`,
		"source: prints.yaml, expect: {runFails: boom}": "and it succeeded",
		"source: fails.yaml, expect: {runFails: other}": "ERR_OWN",
		"source: fails.yaml, expect: {runs: true}":      "the run failed",
		"source: telo.yaml, expect: {runs: true}":       "inside each other 8 deep",
	} {
		f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Assert: builtin:assert }
targets: [!ref it]
---
{ kind: Assert.Manifest, metadata: { name: it }, `+config+` }
-- prints.yaml --
kind: Telo.Application
metadata: { name: Prints }
imports: { Console: builtin:console }
targets:
  - { invoke: !ref Console.write, inputs: { output: "{red a}" } }
  - { invoke: !ref Console.write, inputs: { output: !cel "b'b\\n'" } }
-- fails.yaml --
kind: Telo.Application
metadata: { name: Fails }
targets: [!ref fail]
---
{ kind: Telo.Sequence, metadata: { name: fail }, steps: [{ name: stop, throw: { code: ERR_OWN } }] }
-- typo.yaml --
kind: Telo.Application
metadata: { name: Typo }
tragets: []
`, assertions.Module, console.Module)
		if err := f.Run(); want == "" {
			assert.NoError(t, err, config)
			assert.NotContains(t, f.Stdout.String(), "{red a}")
		} else {
			assert.ErrorContains(t, err, want, config)
		}
	}
}
