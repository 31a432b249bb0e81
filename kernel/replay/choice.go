package replay

import (
	"context"
	"fmt"
	"strings"
)

// Choose is Decide for the choice of a branch, and also returns the cursor of that branch. locate gives the
// cursor for a choice, or else says why the steps have no such branch now. That halts the run, unless an
// override came after the choice: then the choice is made again. The cursor may be nil.
func Choose[T any](ctx context.Context, c *Cursor, segment string, choose func() (T, error), locate func(T) (branch *Cursor, misfit string)) (T, *Cursor, error) {
	for round := c.lastRound(segment); ; round++ {
		decision := segment
		if round > 0 {
			decision = indexed(segment, round)
		}
		chosen, err := Decide(ctx, c, decision, choose)
		if err != nil {
			return chosen, nil, err
		}
		switch branch, misfit := locate(chosen); {
		case misfit == "" && round == 0:
			return chosen, branch, nil
		case misfit == "":
			return chosen, branch, c.keepOnly([]string{strings.TrimPrefix(branch.path, c.path+"/")})
		case c.run.binds(c.pathOf(decision)):
			return chosen, nil, c.HaltMismatch("%s", misfit)
		}
	}
}

// lastRound returns how often a choice has been made again. A baseline keeps only the last round.
func (c *Cursor) lastRound(segment string) (last int64) {
	if !c.Recorded() {
		return 0
	}
	c.run.inspect(c.path, func(n *node) {
		for recorded := range n.children {
			if index, isRound := strings.CutPrefix(recorded, segment+"["); isRound {
				var round int64
				_, _ = fmt.Sscanf(index, "%d]", &round) // Anything else leaves it at 0.
				last = max(last, round)
			}
		}
	})
	return last
}
