package replay

import (
	"fmt"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// List is a list of steps that has been compared with the run's records.
type List struct {
	at       *Cursor
	segments []string
	// last is the index of the last step that has a binding record, or -1.
	last int
}

// List returns the list of the steps with these names. It halts the run if a step that was recorded here is
// no longer among them.
func (c *Cursor) List(names []string) (List, error) {
	list, seen := List{at: c, segments: make([]string, len(names)), last: -1}, make(map[string]int, len(names))
	for i, name := range names {
		list.segments[i] = escaper.Replace(name)
		seen[name]++
		if seen[name] > 1 || name == "" {
			list.segments[i] += "~" + strconv.Itoa(seen[name])
		}
	}
	c.run.mu.Lock()
	removedStep, found := c.run.history.removedStep(c.path, list.segments)
	c.run.mu.Unlock()
	if found {
		return list, c.Below(removedStep).HaltMismatch("is in the journal, and no longer among the steps")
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

// Step returns the cursor of a step, or nil if the baseline stands for it. It halts the run if the step was
// recorded under another description.
func (l List) Step(index int, description string) (*Cursor, error) {
	at := l.at.Below(l.segments[index])
	at.step, at.before = description, l.segments[:index]
	at.past = at.past || (index < l.last && at.follows())
	var found node
	at.run.inspect(at.path, func(n *node) { found, at.begun = *n, true })
	switch {
	case found.compacted:
		return nil, nil
	case found.step != "" && found.step != description:
		return nil, at.HaltMismatch("was recorded as `%s`, and is now `%s`", found.step, description)
	}
	return at, nil
}

// follows reports whether the steps must take the branches that were recorded. A retry is free to take
// others, and so is a collapsed region.
func (c *Cursor) follows() bool { return c.attempt == "" && !c.collapsed }

// HaltMismatch halts the run, because its steps no longer fit its records at the cursor.
func (c *Cursor) HaltMismatch(format string, args ...any) error {
	return c.run.HaltStuck(fault.New(Mismatch, "%s %s", c.path, fmt.Sprintf(format, args...)))
}
