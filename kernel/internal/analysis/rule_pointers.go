package analysis

import (
	"errors"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

const (
	anyKey = "*"
	// maxPointerLength bounds the work on a pointer, whose groups multiply.
	maxPointerLength = 400
)

// pointer is a JSON Pointer of a rule. A key may be `*`, and `(/a|/b/*)*` repeats any number of times.
type pointer []pointerStep

// pointerStep is a key, or else a group with its alternatives.
type pointerStep struct {
	key   string
	group []pointer
}

var errPointerSyntax = errors.New("must be a JSON Pointer that starts with '/', in which a key may be * and a group such as (/*/items)* repeats")

func parsePointer(written any) (pointer, error) {
	text, isText := written.(string)
	if !isText || len(text) > maxPointerLength {
		return nil, errPointerSyntax
	}
	var steps pointer
	for text != "" && text != "/" {
		if inside, isGroup := strings.CutPrefix(text, "("); isGroup {
			alternatives, rest, closed := strings.Cut(inside, ")*")
			var group pointerStep
			for alternative := range strings.SplitSeq(alternatives, "|") {
				parsed, err := parsePointer(alternative)
				if err != nil || !closed || len(parsed) == 0 {
					return nil, errPointerSyntax
				}
				group.group = append(group.group, parsed)
			}
			steps, text = append(steps, group), rest
			continue
		}
		end := 1 + strings.IndexAny(text[1:]+"/", "/(")
		if text[0] != '/' || strings.ContainsAny(text[:end], ")|") {
			return nil, errPointerSyntax
		}
		key := append(schema.PointerKeys(text[:end]), "")[0]
		steps, text = append(steps, pointerStep{key: key}), text[end:]
	}
	return steps, nil
}

// keys returns the keys of a pointer that has no group.
func (p pointer) keys() []string {
	keys := make([]string, len(p))
	for i, step := range p {
		keys[i] = step.key
	}
	return keys
}

// trails are the rests of some pointers, after the keys that a walk has taken so far. A pointer with `*` or
// a group can match in several ways, so a walk follows all of them at once, as a regular expression does.
type trails []pointer

// ended reports whether a pointer names the place that the walk has reached.
func (t trails) ended() bool {
	return slices.ContainsFunc(t, func(rest pointer) bool {
		return !slices.ContainsFunc(rest, func(step pointerStep) bool { return step.group == nil })
	})
}

// after returns the trails that go on through a key.
func (t trails) after(key string) trails {
	var next trails
	follow := func(first pointer, then pointer) {
		if first[0].key != key && first[0].key != anyKey {
			return
		}
		if rest := slices.Concat(first[1:], then); !slices.ContainsFunc(next, rest.equal) {
			next = append(next, rest)
		}
	}
	for _, rest := range t {
		for ; len(rest) > 0 && rest[0].group != nil; rest = rest[1:] {
			for _, alternative := range rest[0].group {
				follow(alternative, rest)
			}
		}
		if len(rest) > 0 {
			follow(rest, nil)
		}
	}
	return next
}

func (p pointer) equal(other pointer) bool {
	return slices.EqualFunc(p, other, func(a, b pointerStep) bool {
		return a.key == b.key && slices.EqualFunc(a.group, b.group, pointer.equal)
	})
}

// slotsAt returns the slots that a pointer names, starting from some. If crossing is set, it follows a
// reference into every kind that the slot may hold.
func (c *checker) slotsAt(from []*program.Slot, path pointer, crossing bool) []*program.Slot {
	for _, step := range path {
		var next []*program.Slot
		if step.group != nil {
			next = slices.Clone(from)
		}
		for _, alternative := range step.group {
			reached := c.slotsAt(from, alternative, false)
			if len(reached) == 0 {
				return nil
			}
			next = append(next, reached...)
		}
		for _, slot := range from {
			if step.group == nil {
				next = append(next, c.slotsUnder(slot, step.key, crossing)...)
			}
		}
		from = distinctSlots(next)
	}
	return from
}

func (c *checker) slotsUnder(slot *program.Slot, key string, crossing bool) []*program.Slot {
	if crossing && slot.TakesType {
		return []*program.Slot{slot}
	}
	if !c.affordsLooking(1 + len(slot.Fields)) {
		return nil
	}
	holders := []*program.Slot{slot}
	if crossing && slot.Kinds != nil && c.affordsLooking(len(c.kindsByID)) {
		for _, kind := range c.kindsByID {
			if kind.Slots() != nil && slices.ContainsFunc(slot.Kinds, kind.Is) {
				holders = append(holders, kind.Slots())
			}
		}
	}
	var under []*program.Slot
	for _, holder := range holders {
		under = append(under, holder.Field(key), holder.Item())
		for name, field := range holder.Fields {
			if key == anyKey && name != key {
				under = append(under, field)
			}
		}
	}
	return under
}

// affordsLooking charges the rules' budget for looking at so many kinds or fields.
func (c *checker) affordsLooking(count int) bool {
	return expr.Spend(c.budgeted(), 4*int64(count), 0) == nil
}

func distinctSlots(slots []*program.Slot) []*program.Slot {
	seen := map[*program.Slot]bool{nil: true}
	return slices.DeleteFunc(slots, func(slot *program.Slot) bool {
		repeated := seen[slot]
		seen[slot] = true
		return repeated
	})
}

// holdsReference reports whether a slot, or one under it, takes a reference.
func holdsReference(slot *program.Slot, seen map[*program.Slot]bool) bool {
	if slot == nil || seen[slot] {
		return false
	}
	seen[slot] = true
	for _, field := range slot.Fields {
		if holdsReference(field, seen) {
			return true
		}
	}
	return slot.Kinds != nil || holdsReference(slot.Rest, seen) || holdsReference(slot.Items, seen)
}
