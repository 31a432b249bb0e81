package replay

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Completed notes that the step is over, with results as the value of `steps`. If enough records have
// gathered, it replaces them with a baseline: those results, the steps that are done in each enclosing
// list, the names of those that ran inside them, and the decisions that led into those lists.
func (c *Cursor) Completed(results *value.Map) error {
	if !c.own {
		return nil
	}
	r := c.run
	r.mu.Lock()
	r.history.pass(r.history.find(c.path))
	due := r.history.ahead == 0 && (r.history.records >= r.options.CompactAfter || r.bytes >= MaxBytes/2)
	r.mu.Unlock()
	if !due || r.halted() != nil {
		return nil
	}
	done, decisions, nested := []any{}, []any{}, value.NewMap(0)
	finish := func(path string, inside []string) {
		done = append(done, path)
		if ran := withResults(inside, results); ran != nil {
			nested.Set(path, ran)
		}
	}
	finish(c.path, c.nested(len(c.before)))
	for at := c; at.parent != nil; at = at.parent {
		for i, segment := range at.before {
			finish(at.parent.pathOf(segment), at.nested(i))
		}
		if at != c && at.decided.segment != "" {
			decisions = append(decisions, value.MapOf("path", at.pathOf(at.decided.segment), "step", at.step, "value", at.decided.value))
		}
	}
	fields := value.MapOf("steps", results, "done", done, "nested", nested, "decisions", decisions)
	data, err := Encode(fields)
	if err != nil {
		return r.HaltStuck(err)
	}
	if err := r.haltOn(r.options.Store.Compact(Entry{Path: c.path + "/@baseline", Kind: kindBaseline, Data: data})); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget()
	return r.restore(fields, true, false)
}

func withResults(names []string, results *value.Map) (found []any) {
	for _, name := range names {
		if results.Has(name) {
			found = append(found, name)
		}
	}
	return found
}

func (r *Run) loadBaseline(ctx context.Context, entry Entry, binding bool) error {
	fields, err := Decode(ctx, entry.Data)
	if err != nil {
		return err
	}
	r.results = fields.Map("steps")
	return r.restore(fields, binding, true)
}

// restore adds a baseline to the history. ahead is set if the steps have yet to pass it. Another compaction
// must wait for that, or it would forget that the later steps are done.
func (r *Run) restore(baseline *value.Map, binding, ahead bool) error {
	for _, done := range baseline.List("done") {
		path, _ := done.(string)
		step := r.history.insert(path, "", binding)
		step.compacted, step.ahead, step.nested = true, ahead, baseline.Map("nested").List(path)
		if ahead {
			r.history.ahead++
		}
	}
	for _, item := range baseline.List("decisions") {
		decided, _ := item.(*value.Map)
		data, err := Encode(decided)
		if err != nil {
			return err
		}
		path := decided.Text("path")
		r.history.insert(path, decided.Text("step"), binding).hold(Entry{Path: path, Kind: kindDecision, Data: data}).compacted = true
	}
	return nil
}

// FirstTurn returns the turn at which a loop begins: that of the baseline, or else 0. The cursor may be nil.
func (c *Cursor) FirstTurn() (turn int64) {
	if c == nil || !c.own {
		return 0
	}
	c.run.inspect(c.path, func(n *node) {
		for segment, child := range n.children {
			if child.compacted {
				_, _ = fmt.Sscanf(segment, turnSegment+"[%d]", &turn) // Another decision leaves it at 0.
			}
		}
	})
	return turn
}
