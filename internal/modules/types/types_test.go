package types_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/internal/modules/types"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func TestTheOlderNameInheritsAndChecksRules(t *testing.T) {
	for inputs, code := range map[string]string{"{n: 2}": "", "{}": fault.InputInvalid, "{n: 0}": "ERR_NOT_POSITIVE"} {
		err := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Type: builtin:type, Run: builtin:run }
variables: { inputs: { env: INPUTS, type: object, default: `+inputs+` } }
targets: [{ invoke: !ref echo, inputs: !cel variables.inputs }]
---
kind: Telo.JsonSchema
metadata: { name: Counted }
schema: { type: object, required: [n], properties: { n: { type: number } } }
---
kind: Type.JsonSchema
metadata: { name: Positive }
extends: Counted
schema: { type: object }
rules: [{ condition: this.n > 0, code: ERR_NOT_POSITIVE }]
---
{ kind: Run.Value, metadata: { name: echo }, inputType: !ref Positive, value: 1 }
`, types.Module, run.Module).Run()
		assert.Equal(t, code, fault.CodeOf(err), inputs)
	}
}
