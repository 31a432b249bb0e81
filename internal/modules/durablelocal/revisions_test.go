package durablelocal_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stepsOf(steps ...string) string { return "steps: [" + strings.Join(steps, ", ") + "]" }

func TestARevisionThatDoesNotFitLeavesTheRunStuckUntilARollback(t *testing.T) {
	branch := func(key string, steps ...string) string {
		return fmt.Sprintf("{ name: s, switch: x, cases: { %s: [%s] }, default: [] }", key, strings.Join(steps, ", "))
	}
	charge, wait, ship := do("charge"), await("go"), do("ship")
	original := stepsOf(charge, branch("x", do("inner")), wait, ship)
	for name, edit := range map[string]struct{ workflow, cause string }{
		"renamed":    {stepsOf(do("pay"), branch("x", do("inner")), wait, ship), "steps/charge is in the journal"},
		"removed":    {stepsOf(charge, branch("x"), wait, ship), "steps/s/cases[x]/inner is in the journal"},
		"retargeted": {stepsOf("{ name: charge, invoke: !ref status }", branch("x", do("inner")), wait, ship), "is now `invoke Status status`"},
		"reshaped":   {stepsOf("{ name: charge, value: 1 }", branch("x", do("inner")), wait, ship), "is now `value`"},
		"inserted":   {stepsOf("{ name: v, value: 1 }", do("check"), charge, branch("x", do("inner")), wait, ship), "steps/check is new"},
		"appended":   {stepsOf(charge, branch("x", do("inner"), do("more")), wait, ship), "steps/s/cases[x]/more is new"},
		"throwing":   {stepsOf("{ name: no, throw: { code: NO } }", charge, branch("x", do("inner")), wait, ship), "steps/no now fails"},
		"caseless":   {stepsOf(charge, branch("y", do("inner")), wait, ship), "took the case 'x'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.boot(original).begin().parkedAt("steps/go").stop()
			edited := w.boot(edit.workflow).deliver("go")
			assert.Contains(t, edited.stuck(), "ERR_JOURNAL_ENTRY_MISMATCH")
			assert.Contains(t, edited.stuck(), edit.cause)
			edited.stop()
			assert.Equal(t, []string{"charge", "inner"}, w.effects())
			w.boot(original).completed()
			assert.Equal(t, []string{"charge", "inner", "ship"}, w.effects())
		})
	}
}

func TestSafeEditsAndTheirRollback(t *testing.T) {
	original := stepsOf(do("charge"), await("one"), await("two"), do("ship"))
	w := newWorld(t)
	w.boot(original).begin().parkedAt("steps/one").stop()
	w.boot(stepsOf("{ name: v, value: 1 }", "{ name: coupon, when: !cel has(inputs.coupon), invoke: !ref body }",
		"{ name: charge, when: false, invoke: !ref body, inputs: { other: 1 } }", await("one"), await("two"), do("deliver"),
	)).deliver("one").parkedAt("steps/two").stop()
	w.boot(original).deliver("two").completed()
	assert.Equal(t, []string{"charge", "ship"}, w.effects())
}

func TestResumeLetsAStuckRunGoOnOnce(t *testing.T) {
	for _, compaction := range []string{"", "compactAfter: 1\n"} {
		w := newWorld(t)
		w.boot(compaction + stepsOf(do("kept"), do("charge"), await("one"))).begin().parkedAt("steps/one").stop()
		edited := w.boot(compaction + stepsOf(do("kept"), do("pay"), await("one"), await("two"))).deliver("one")
		assert.Contains(t, edited.stuck(), "steps/charge")
		assert.Equal(t, true, edited.Call("force", "run", "r").At("resumed"))
		edited.parkedAt("steps/two").stop()
		assert.Equal(t, []string{"kept", "charge", "pay"}, w.effects())
		assert.Contains(t, w.journal(), `"kind":"override"`)
		assert.Contains(t, w.boot(compaction+stepsOf(do("kept"), await("one"), await("two"))).deliver("two").stuck(), "steps/pay")
	}
}

func TestARecordThatCannotBeReadIsNotReplayed(t *testing.T) {
	for name, spoil := range map[string]*strings.Replacer{
		"a later version": strings.NewReplacer(`"kind":"step","data":{"v":1`, `"kind":"step","data":{"v":2`),
		"damage":          strings.NewReplacer(`"kind":"step"`, "\x00\x00"),
	} {
		w, workflow := newWorld(t), stepsOf(do("charge"), await("go"))
		w.boot(workflow).begin().parkedAt("steps/go").stop()
		require.NoError(t, os.WriteFile(w.file(), []byte(spoil.Replace(w.journal())), 0o600))
		assert.Contains(t, w.boot(workflow).deliver("go").stuck(), "ERR_DURABLE_ENTRY_UNDECODABLE", name)
		assert.Equal(t, []string{"charge"}, w.effects())
	}
}

// storedWorkflow wrote testdata/format1.ndjson, which must never change.
const storedWorkflow = `
compactAfter: 8
steps:
  - { name: kinds, value: !cel "[1, 2u, 0.5, b'x', duration('90m'), timestamp('2026-01-02T03:04:05.678Z'), {'$telo': null}]" }
  - { name: n, value: !cel 0 }
  - name: rounds
    while: !cel steps.n.result < 3
    do:
      - { name: work, invoke: !ref body, inputs: { do: !cel string(steps.n.result) } }
      - name: hold
        if: !cel steps.n.result == 1
        then:
          - name: guarded
            try: [{ name: refuse, throw: { code: NO, data: { why: !cel uuidv4() } } }]
            catch:
              - { name: why, value: !cel error.data.why }
              - { name: one, invoke: !ref signal, inputs: { token: one } }
              - { name: two, invoke: !ref signal, inputs: { token: two } }
      - { name: n, value: !cel steps.n.result + 1 }
  - { name: same, value: !cel "steps.kinds.result.map(k, type(k)) == [int, uint, double, bytes, type(duration('1s')), type(now()), map]" }
  - { name: id, value: !cel stepId() }
`

func TestARunInFormat1GoesOn(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1.ndjson")
	require.NoError(t, err)
	w := newWorld(t)
	require.NoError(t, os.WriteFile(w.file(), stored, 0o600))
	steps := w.boot(storedWorkflow).deliver("two").completed()
	assert.Equal(t, []string{"2"}, w.effects())
	assert.Equal(t, true, steps.Map("same").At("result"))
	assert.Equal(t, "one!", steps.Map("one").At("result"))
	assert.Equal(t, "3db16823-0343-58a7-a13a-d706b6755340", steps.Map("id").At("result"))
}
