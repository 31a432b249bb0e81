package effect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/effect"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// The ledger's side of an action is tested with the reconciler, on a real API server.
func fixture(t *testing.T, documents string) *kerneltest.Fixture {
	return kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Effect: builtin:effect, Console: builtin:console, Run: builtin:run }
`+documents, effect.Module, console.Module, run.Module)
}

func say(text string) string {
	return `[{ name: say, invoke: !ref Console.writeLine, inputs: { output: "` + text + `" } }]`
}

const refuse = `[{ name: refuse, throw: { code: REFUSED, message: not now } }]`

func TestActionsAreUndoneAtExitInReverse(t *testing.T) {
	f := fixture(t, `---
kind: Effect.Action
metadata: { name: second }
inputs: { after: !cel resources.first.outputs.said }
do: `+say("do after ${{ inputs.after }}")+`
undo: `+say("undo after ${{ inputs.after }} with ${{ outputs }}")+`
---
kind: Effect.Action
metadata: { name: first }
do: [{ name: pick, value: one }]
outputs: { said: !cel steps.pick.result, id: !cel effect.id }
undo: `+say("undo ${{ outputs.said }} ${{ outputs.id == effect.id }}"))
	assert.Equal(t, "do after one\nundo after one with {}\nundo one true\n", f.Output())
}

func TestAFailedDoIsUndoneWithoutOutputs(t *testing.T) {
	f := fixture(t, "---\nkind: Effect.Action\nmetadata: { name: hook }\ndo: "+refuse+"\nundo: "+say("none: ${{ outputs == null }}"))
	require.ErrorContains(t, f.Run(), "not now")
	assert.Contains(t, f.Stdout.String(), "none: true\n")
}

func TestAFailedDoWithAFailedUndoIsWithheld(t *testing.T) {
	app := fixture(t, "---\nkind: Effect.Action\nmetadata: { name: hook }\ndo: "+refuse+"\nundo: "+refuse).App()
	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, kernel.Withheld, app.Report().Resources[0].State)
}

func TestTwoActionsCannotShareAKey(t *testing.T) {
	f := fixture(t, `---
{ kind: Effect.Action, metadata: { name: one }, do: [], undo: [] }
---
{ kind: Effect.Action, metadata: { name: two }, key: one, do: [], undo: [] }`)
	require.ErrorContains(t, f.Run(), "action one is also declared by 'one'")
}

func TestAnActionCannotBeScoped(t *testing.T) {
	f := fixture(t, `targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
with: [{ kind: Effect.Action, metadata: { name: hook }, do: [], undo: [] }]
steps: `+say("unreached"))
	require.ErrorContains(t, f.Run(), "cannot be declared in `with`")
}
