package replay

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Cursor is a place in a run: a list of steps, a step, or the call that a step makes. Outside a run it is
// nil, and the methods that say so then do nothing.
type Cursor struct {
	run    *Run
	parent *Cursor
	path   string
	inherited

	// calls counts the bodies that began at this cursor.
	calls atomic.Int64
	// suspended is set once something at or below this cursor has parked.
	suspended atomic.Bool
	// begun is set if the step already had records when it was reached.
	begun bool
	// before holds the segments of the steps before this one in its list.
	before []string
	// nested returns the names of the steps inside a step of that list.
	nested func(index int) []string
	// decided is the last decision that was made here.
	decided decision
}

// inherited is the state that a cursor passes on to those below it.
type inherited struct {
	// step describes the innermost step, so that a later revision of it can be compared with the record.
	step string
	// depth is that of the call whose body is recorded here.
	depth int
	// attempt tells the retries of the enclosing steps apart. It is empty in their first attempts.
	attempt string
	// past is set if the run has records of later steps, so that nothing new may happen here.
	past bool
	// own is set in the workflow's own steps, outside `catch` and `finally`. Only there can it be compacted.
	own bool
	// collapsed is set in a region that runs again as a whole, and whose steps are not recorded.
	collapsed bool
	// noSuspend, unless it is empty, says why the run cannot park here.
	noSuspend string
}

type decision struct {
	segment string
	value   any
}

// Start returns the cursor of the run's steps, for a call at a depth, and the value of `steps` to begin with.
func (r *Run) Start(depth int) (*Cursor, *value.Map) {
	return &Cursor{run: r, path: "steps", inherited: inherited{depth: depth, own: true}}, r.results.Clone()
}

// From returns the cursor that ctx carries, or nil.
func From(ctx context.Context) *Cursor {
	c, _ := ctx.Value(expr.StepKey{}).(*Cursor)
	return c
}

// Attach returns a context that carries the cursor, or ctx if that is nil.
func (c *Cursor) Attach(ctx context.Context) context.Context {
	if c == nil {
		return ctx
	}
	return context.WithValue(ctx, expr.StepKey{}, c)
}

// Below returns the cursor at a segment under this one, or nil under nil.
func (c *Cursor) Below(segment string) *Cursor {
	if c == nil {
		return nil
	}
	return &Cursor{run: c.run, parent: c, path: c.pathOf(segment), inherited: c.inherited}
}

// Nth is Below for a segment with an index, such as do[3].
func (c *Cursor) Nth(name string, index int64) *Cursor {
	if c == nil {
		return nil
	}
	return c.Below(indexed(name, index))
}

// Case is Below for the case of a switch.
func (c *Cursor) Case(key string) *Cursor {
	if c == nil {
		return nil
	}
	return c.Below("cases[" + escaper.Replace(key) + "]")
}

// Handling is Below for a `catch` or a `finally`. The run is not compacted there, because a baseline does
// not hold the failure that is being handled.
func (c *Cursor) Handling(segment string) *Cursor {
	below := c.Below(segment)
	if below != nil {
		below.own = false
	}
	return below
}

// Onward returns the context for the one call that a resource hands its work on to. With nil it returns ctx.
func (c *Cursor) Onward(ctx context.Context) context.Context {
	if c == nil {
		return ctx
	}
	next := c.Below("")
	next.depth, next.own = c.depth+1, false
	return next.Attach(ctx)
}

// Enter returns the cursor of a body that begins in a call at a depth.
//
// Only the body that a step calls is recorded, or one that is reached through Onward. Any other resource in
// between may call its bodies in another order next time, and a record would then answer for the wrong one.
func (c *Cursor) Enter(depth int) *Cursor {
	if c == nil {
		return nil
	}
	calls := c.calls.Add(1)
	if depth == c.depth && calls == 1 {
		return c
	}
	unrecorded := c.Nth("@call", calls)
	unrecorded.depth, unrecorded.own, unrecorded.collapsed = depth, false, true
	if unrecorded.noSuspend == "" {
		unrecorded.noSuspend = "a resource that would do all its work again when the run goes on"
	}
	return unrecorded
}

// Interrupted reports whether an error here is no failure: the run is halted, or has parked at or below
// the cursor. Such an error is not caught or retried, and starts no `finally`. It is false for nil.
func (c *Cursor) Interrupted() bool {
	return c != nil && (c.suspended.Load() || c.run.halted() != nil)
}

// Recorded reports whether a step here is recorded. It is false for nil.
func (c *Cursor) Recorded() bool { return c != nil && !c.collapsed }

// Flush writes the buffered records to the store. With nil it does nothing.
func (c *Cursor) Flush(ctx context.Context) error {
	if c == nil {
		return nil
	}
	return c.run.flush(ctx)
}

// StepID returns a UUID that is the same for this place in each try of the run.
func (c *Cursor) StepID() string {
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%q%s", c.run.options.Seed, c.path)).String()
}

func (c *Cursor) pathOf(segment string) string {
	if segment == "" {
		return c.path
	}
	return c.path + "/" + segment
}

func indexed(name string, index int64) string { return name + "[" + strconv.FormatInt(index, 10) + "]" }

// escaper makes a segment of a name that the manifest chose.
var escaper = strings.NewReplacer("%", "%25", "/", "%2F", "@", "%40", "~", "%7E", "\x00", "%00")
