package replay

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Completed notes that the step is over, with results as the value of `steps`. If enough records have
// gathered, it replaces them with a baseline: those results, the steps that are done in each enclosing
// list, and the decisions that led into those lists.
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
	done, decisions := []any{c.path}, []any{}
	for at := c; at.parent != nil; at = at.parent {
		for _, segment := range at.before {
			done = append(done, at.parent.pathOf(segment))
		}
		if at != c && at.decided.segment != "" {
			decisions = append(decisions, value.MapOf("path", at.pathOf(at.decided.segment), "step", at.step, "value", at.decided.value))
		}
	}
	fields := value.MapOf("steps", results, "done", done, "decisions", decisions)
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
	return r.restore(fields, true)
}

func (r *Run) loadBaseline(ctx context.Context, entry Entry, binding bool) error {
	fields, err := Decode(ctx, entry.Data)
	if err != nil {
		return err
	}
	r.results = fields.Map("steps")
	return r.restore(fields, binding)
}

func (r *Run) restore(baseline *value.Map, binding bool) error {
	for _, done := range baseline.List("done") {
		path, _ := done.(string)
		r.history.insert(path, "", binding).compacted = true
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
