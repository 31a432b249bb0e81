package durablelocal_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tier is a branch whose steps have the same names as those of any other.
func tier(condition, effect string) string {
	return fmt.Sprintf("if: !cel '%s', then: [%s, { name: reward, invoke: !ref body, inputs: { do: %s } }]", condition, await("go"), effect)
}

func TestARunIsNotLedIntoAnotherBranch(t *testing.T) {
	gold, silver := tier("2 > 1", "gold"), tier("1 > 2", "silver")
	for _, compaction := range []string{"", "compactAfter: 1\n"} {
		w := newWorld(t)
		w.boot(compaction + stepsOf("{ name: s, "+gold+" }")).begin().parkedAt("steps/s/then/go").stop()
		edited := w.boot(compaction + stepsOf("{ name: s, "+silver+", elseif: [{ "+gold+" }] }")).deliver("go")
		assert.Contains(t, edited.stuck(), "steps/s took a branch that has moved")
		edited.stop()
		assert.Empty(t, w.effects())

		// A condition may change in its place, and a branch may be added after it.
		w.boot(compaction + stepsOf("{ name: s, "+tier("3 > 4", "gold")+", else: ["+do("nothing")+"] }")).completed()
		assert.Equal(t, []string{"gold"}, w.effects())
	}
}

func TestSwappedBranchesWithTheSameNamesLeaveTheRunStuck(t *testing.T) {
	either := func(condition, then, otherwise string) string {
		_, steps, _ := strings.Cut(tier("", otherwise), "then:")
		return stepsOf("{ name: s, " + tier(condition, then) + ", else:" + steps + " }")
	}
	for branch, c := range map[string]struct{ condition, effect string }{"then": {"2 > 1", "gold"}, "else": {"1 > 2", "silver"}} {
		w, original := newWorld(t), either(c.condition, "gold", "silver")
		w.boot(original).begin().parkedAt("steps/s/" + branch + "/go").stop()
		swapped := w.boot(either("!("+c.condition+")", "silver", "gold")).deliver("go")
		assert.Contains(t, swapped.stuck(), "whose condition has changed", branch)
		swapped.stop()
		w.boot(original).completed()
		assert.Equal(t, []string{c.effect}, w.effects(), branch)
	}
}

func TestResumeChoosesAgainIfTheBranchIsGone(t *testing.T) {
	choice := func(selector, key string) string {
		return stepsOf(fmt.Sprintf("{ name: s, switch: %s, cases: { %s: [%s, %s, %s] }, default: [] }", selector, key, do(key), await("one"), await("two")))
	}
	for _, compaction := range []string{"", "compactAfter: 1\n"} {
		w := newWorld(t)
		w.boot(compaction + choice("x", "x")).begin().parkedAt("steps/s/cases[x]/one").stop()
		edited := w.boot(compaction + choice("y", "y"))
		edited.Call("force", "run", "r")
		edited.parkedAt("steps/s/cases[y]/one").deliver("one").parkedAt("steps/s/cases[y]/two").stop()
		w.boot(compaction + choice("z", "y")).deliver("two").completed()
		assert.Equal(t, []string{"x", "y"}, w.effects())
	}
}

func TestAWaitThatResumeHasLeftBehindTakesNoDelivery(t *testing.T) {
	w := newWorld(t)
	w.boot(stepsOf(await("go"))).begin().parkedAt("steps/go").stop()
	edited := w.boot(stepsOf("{ name: renamed, invoke: !ref signal, inputs: { token: go } }"))
	edited.Call("force", "run", "r")
	assert.Equal(t, "go!", edited.parkedAt("steps/renamed").deliver("go").completed().Map("renamed").At("result"))
}

func TestAStepThatLeavesACompactedOneDoesNotRunAgain(t *testing.T) {
	for _, form := range []string{"if: true, then: [%s]", "try: [{ name: inner, switch: x, cases: { x: [%s] } }], finally: []"} {
		around := func(steps ...string) string {
			return "{ name: s, " + fmt.Sprintf(form, strings.Join(steps, ", ")) + " }"
		}
		w, original := newWorld(t), "compactAfter: 1\n"+stepsOf(around(do("check"), do("charge")), do("pack"), await("go"))
		w.boot(original).begin().parkedAt("steps/go").stop()
		edited := w.boot("compactAfter: 1\n" + stepsOf(around(do("check")), do("pack"), await("go"), do("charge"))).deliver("go")
		assert.Contains(t, edited.stuck(), "steps/s ran the step 'charge', which it no longer has")
		edited.stop()
		w.boot(original).completed()
		assert.Equal(t, []string{"check", "charge", "pack"}, w.effects())
	}
}

func TestANewValueDoesNotCompactAwayTheStepsAfterIt(t *testing.T) {
	w := newWorld(t)
	w.boot("compactAfter: 1\n" + stepsOf(do("charge"), await("go"))).begin().parkedAt("steps/go").stop()
	// The process dies just after the compaction.
	lines := strings.SplitAfter(w.journal(), "\n")
	require.Contains(t, lines[1], "steps/charge/@baseline")
	require.NoError(t, os.WriteFile(w.file(), []byte(lines[0]+lines[1]), 0o600))
	w.boot("compactAfter: 1\n" + stepsOf("{ name: v, value: 1 }", do("charge"), await("go"))).parkedAt("steps/go")
	assert.Equal(t, []string{"charge"}, w.effects())
}
