package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Zone is what a resource promises of its body. Each attribute that it has is the reason for it.
type Zone struct {
	Kind, Resource                string
	Atomic, Idempotent, NoSuspend string
}

// InZone runs a body under a zone's promises. One that is atomic or idempotent is safe to run again, so its
// steps are not recorded. The cursor may be nil.
//
// In a transaction that the store can join, the body's result commits with its effects. It is then never run twice.
func (c *Cursor) InZone(ctx context.Context, zone Zone, body func(inside *Cursor) (any, error)) (any, error) {
	if c == nil {
		return body(nil)
	}
	inside := c.Below("")
	inside.collapsed = c.collapsed || zone.Atomic != "" || zone.Idempotent != ""
	if zone.NoSuspend != "" {
		inside.noSuspend = fmt.Sprintf("%s '%s': %s", zone.Kind, zone.Resource, zone.NoSuspend)
	}
	switch {
	case c.collapsed:
	case zone.Idempotent != "":
		c.collapse(ctx, zone, "idempotent", zone.Idempotent)
	case zone.Atomic != "" && c.run.options.Store.InTransaction(ctx):
		c.logMode(ctx, zone, "atomic", "perStep")
		return c.commit(ctx, func() (any, error) { return body(inside) })
	case zone.Atomic != "":
		c.collapse(ctx, zone, "atomic", zone.Atomic)
	}
	return body(inside)
}

func (c *Cursor) collapse(ctx context.Context, zone Zone, attribute, why string) {
	c.logMode(ctx, zone, attribute, "collapsed")
	reason := fmt.Sprintf("%s (%s): %s", zone.Kind, attribute, why)
	c.run.note(func(r *Report) {
		r.CollapsedRegions++
		if !slices.Contains(r.CollapseReasons, reason) {
			r.CollapseReasons = append(r.CollapseReasons, reason)
		}
	})
}

func (c *Cursor) logMode(ctx context.Context, zone Zone, attribute, mode string) {
	c.run.options.Log.DebugContext(ctx, "durable.zone.mode", "durable.run", c.run.options.ID,
		"durable.zone.kind", zone.Kind, "durable.zone.attribute", attribute, "durable.zone.mode", mode)
}

const committedSegment = "@committed"

// commit records a body's result in the transaction that ctx has open.
func (c *Cursor) commit(ctx context.Context, body func() (any, error)) (any, error) {
	r, path := c.run, c.pathOf(committedSegment)
	entry, err := r.committed(ctx, path)
	if err != nil {
		return nil, err
	}
	if entry != nil {
		fields, err := r.decode(ctx, entry.Data)
		return fields.At("value"), err
	}
	result, err := body()
	if err != nil {
		return nil, err
	}
	data, err := c.encode(value.MapOf("value", result))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.inDoubt[path] = true
	r.mu.Unlock()
	// The step's timeout, or a statement that the body caught, may have doomed the transaction. So only the
	// store can tell whether an error halts the run.
	return result, r.options.Store.AppendWithin(ctx, Entry{Path: path, Kind: kindStep, Data: data})
}

// haltIfCommitted keeps a step from failing although its transaction has committed, as when the connection
// broke at that moment. The next try finds the record.
func (c *Cursor) haltIfCommitted(ctx context.Context) {
	entry, err := c.run.committed(ctx, c.pathOf(committedSegment))
	if entry != nil && c.run.recall(entry.Path) == nil {
		err = fmt.Errorf("the transaction of %s seemed to fail, and has committed", c.path)
	}
	if ctx.Err() == nil {
		_ = c.run.haltOn(err)
	}
}

// committed asks the store about a record that an earlier attempt wrote, because a commit may succeed
// although it seemed to fail.
func (r *Run) committed(ctx context.Context, path string) (*Entry, error) {
	r.mu.Lock()
	inDoubt := r.inDoubt[path]
	r.mu.Unlock()
	if !inDoubt {
		return r.recall(path), nil
	}
	entries, err := r.options.Store.ReadWithin(ctx)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == path }); i >= 0 {
		return &entries[i], err
	}
	return nil, err
}
