package replay

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// List is a list of steps that has been compared with the run's records.
type List struct {
	at       *Cursor
	segments []string
	nested   func(index int) []string
	// last is the index of the last step that has a binding record, or -1.
	last int
}

// List returns the list of the steps with these names. It halts the run if a step that was recorded here is
// no longer among them. nested returns the names of the steps that are written inside one of these.
func (c *Cursor) List(names []string, nested func(index int) []string) (List, error) {
	list, seen := List{at: c, segments: make([]string, len(names)), nested: nested, last: -1}, make(map[string]int, len(names))
	for i, name := range names {
		list.segments[i] = escaper.Replace(name)
		seen[name]++
		if seen[name] > 1 || name == "" {
			list.segments[i] += "~" + strconv.Itoa(seen[name])
		}
	}
	if err := c.keepOnly(list.segments); err != nil {
		return list, err
	}
	c.run.inspect(c.path, func(n *node) {
		for i, segment := range list.segments {
			if child := n.children[segment]; child != nil && child.binding {
				list.last = i
			}
		}
	})
	return list, nil
}

// keepOnly halts the run if it has records under the cursor, beside those at the segments that are present.
// After an override it goes on instead, and closes the waits among them, which would swallow a delivery.
func (c *Cursor) keepOnly(present []string) error {
	c.run.mu.Lock()
	binding, waits := c.run.history.removed(c.path, present)
	c.run.mu.Unlock()
	if binding != "" {
		return c.Below(binding).HaltMismatch("is in the journal, and no longer among the steps")
	}
	for _, wait := range waits {
		if _, err := c.run.options.Store.Withdraw(wait.Path); err != nil {
			return c.run.haltOn(err)
		}
	}
	return nil
}

// Step returns the cursor of a step, or nil if the baseline stands for it. It halts the run if the step was
// recorded under another description.
func (l List) Step(index int, description string) (*Cursor, error) {
	at := l.at.Below(l.segments[index])
	at.step, at.before, at.nested = description, l.segments[:index], l.nested
	at.past = at.past || (index < l.last && at.follows())
	var found node
	at.run.inspect(at.path, func(n *node) { found, at.begun = *n, true })
	switch {
	case found.compacted:
		return nil, at.skip(found, l.nested(index))
	case found.step != "" && found.step != description:
		return nil, at.HaltMismatch("was recorded as `%s`, and is now `%s`", found.step, description)
	}
	return at, nil
}

// skip passes a step that the baseline stands for. It halts the run if a step that ran inside it is gone,
// because that may have moved to where it would run again.
func (c *Cursor) skip(compacted node, nested []string) error {
	for _, ran := range compacted.nested {
		if name, _ := ran.(string); compacted.binding && !slices.Contains(nested, name) {
			return c.HaltMismatch("ran the step '%s', which it no longer has", name)
		}
	}
	c.run.inspect(c.path, c.run.history.passEntry)
	return nil
}

// follows reports whether the steps must take the branches that were recorded. A retry is free to take
// others, and so is a collapsed region.
func (c *Cursor) follows() bool { return c.attempt == "" && !c.collapsed }

// HaltMismatch halts the run, because its steps no longer fit its records at the cursor.
func (c *Cursor) HaltMismatch(format string, args ...any) error {
	return c.run.HaltStuck(fault.New(Mismatch, "%s %s", c.path, fmt.Sprintf(format, args...)))
}
