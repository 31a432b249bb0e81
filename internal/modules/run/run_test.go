package run_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/internal/modules/timer"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// calling returns an application that invokes the resource `subject` and prints its result.
func calling(t *testing.T, subject string) *kerneltest.Fixture {
	t.Helper()
	return kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Run: builtin:run, Console: builtin:console, Timer: builtin:timer }
targets:
  - { name: call, invoke: !ref subject , inputs: { n: 3, text: x } }
  - { invoke: !ref Console.writeLine , inputs: { output: !cel json(steps.call.result) } }
---
kind: Timer.Delay
metadata: { name: delay }
---
metadata: { name: subject }`+subject, run.Module, console.Module, timer.Module)
}

func TestResults(t *testing.T) {
	for name, c := range map[string]struct{ subject, want string }{
		"bindings are lazy and in any order": {`
kind: Run.Value
bindings: { total: !cel half + half, half: !cel inputs.n / 2.0, unused: !cel inputs.absent }
value: [!cel total ]`, "[3]"},
		"the first row that applies wins": {`
kind: Run.Choice
choices:
  - { when: !cel inputs.n > 5.0, value: large }
  - { when: !cel inputs.n > 1.0, value: medium }
  - { when: !cel inputs.absent, value: unreached }`, `"medium"`},
		"the default row": {`
kind: Run.Choice
choices: [{ when: false, value: 1 }]
default: { value: null }`, "null"},
		"a loop sees its last turn": {`
kind: Run.Loop
condition: !cel previous == null || previous.sum.result < 3
maxIterations: 10
steps: [{ name: sum, value: !cel "(previous == null ? 0 : previous.sum.result) + iteration" }]
outputs: { turns: !cel iteration, sum: !cel steps.sum.result }`, `{"turns":3,"sum":3}`},
		"a count may come as text": {`
kind: Run.Loop
maxIterations: !cel dyn(string(inputs.n))
steps: [{ name: turn, value: !cel iteration }]`, `{"turn":{"result":2}}`},
		"a projection keeps the order of its items": {`
kind: Run.Projection
collection: [30ms, 20ms, 10ms]
concurrency: 3
steps: [{ name: wait, invoke: !ref delay , inputs: { duration: !cel item, value: !cel index } }]
outputs: { at: !cel steps.wait.result.value }`, `[{"at":0},{"at":1},{"at":2}]`},
		"catches give a fallback": {`
kind: Run.Iteration
collection: [1]
steps: [{ name: fail, throw: { code: SECOND } }]
catches:
  - { when: !cel "error.code == 'FIRST'", value: first }
  - { value: !cel error.code + inputs.text }`, `"SECONDx"`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want+"\n", calling(t, c.subject).Output())
		})
	}
}

func TestFailures(t *testing.T) {
	for code, subject := range map[string]string{
		"ERR_NO_MATCH":          "\nkind: Run.Choice\nchoices: [{ when: false, value: 1 }]",
		"ERR_INVALID_PREDICATE": "\nkind: Run.Choice\nchoices: [{ when: !cel inputs.text, value: 1 }]",
		"INVALID_COLLECTION":    "\nkind: Run.Iteration\ncollection: !cel inputs.text\nsteps: []",
		"INVALID_CONCURRENCY":   "\nkind: Run.Projection\ncollection: []\nconcurrency: !cel inputs.text\nsteps: []",
		"INVALID_LOOP":          "\nkind: Run.Loop\nsteps: []",
	} {
		assert.Contains(t, fault.Describe(calling(t, subject).Run()), code)
	}
}

func TestConcurrentItemsStartInOrderAndRunUntilTheyWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := calling(t, `
kind: Run.Iteration
collection: [5s, 1s, 1s, 1s]
concurrency: 2
steps:
  - { name: first, invoke: !ref Console.writeLine , inputs: { output: "a${{ index }}" } }
  - { name: second, invoke: !ref Console.writeLine , inputs: { output: "b${{ index }}" } }
  - { name: wait, invoke: !ref delay , inputs: { duration: !cel item } }
  - { name: fail, if: !cel index == 2, then: [{ name: stop, throw: { code: STOP } }] }
  - { name: last, invoke: !ref Console.writeLine , inputs: { output: "z${{ index }}" } }
`)
		assert.Equal(t, "STOP", fault.CodeOf(f.Run()))
		assert.Equal(t, strings.Fields("a0 b0 a1 b1 z1 a2 b2 z0"), strings.Fields(f.Stdout.String()))
	})
}

func TestDetachedWorkOutlivesItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, "{\"detached\":true}\nx\n", calling(t, `
kind: Run.Detach
invoke: !ref later
---
kind: Run.Projection
metadata: { name: later }
collection: [1]
steps:
  - { name: wait, invoke: !ref delay , inputs: { duration: 1s } }
  - { name: say, invoke: !ref Console.writeLine , inputs: { output: !cel inputs.text } }
`).Output())
	})
}
