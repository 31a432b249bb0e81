package replay

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// history is the tree of a run's records, by the segments of their paths.
type history struct {
	root node
	// records counts those since the baseline, and ahead the stored ones that the steps have yet to pass.
	records, ahead int
}

type node struct {
	children map[string]*node
	entry    *Entry
	// step says what the step at this path was, if one of its own records is binding.
	step string
	// binding is set if the steps must account for a record at or below this path. They need not for one
	// from before an override, nor for one that was made late.
	binding bool
	// ahead is set until the steps pass the entry, and compacted for a step that the baseline stands for.
	ahead, compacted bool
	// nested names the steps that had results inside a compacted one.
	nested []any
}

// header is what the tree needs of an entry's data.
type header struct {
	V    any
	Step string
	// Late marks a decision that a new revision added to a part of the run that was over.
	Late bool
}

func readHeader(entry Entry) (h header, _ error) {
	err := json.Unmarshal([]byte(entry.Data), &h)
	if err == nil {
		err = checkVersion(h.V)
	}
	if err != nil {
		return h, fault.New(Undecodable, "the record %s cannot be read: %w", entry.Path, err)
	}
	return h, nil
}

// find returns the node at a path, or nil.
func (h *history) find(path string) *node {
	at := &h.root
	for segment := range strings.SplitSeq(path, "/") {
		at = at.children[segment]
		if at == nil {
			return nil
		}
	}
	return at
}

// insert returns the node at a path, which belongs to the step that is described.
func (h *history) insert(path, step string, binding bool) *node {
	at := &h.root
	owner := at
	for segment := range strings.SplitSeq(path, "/") {
		child := at.children[segment]
		if child == nil {
			if at.children == nil {
				at.children = map[string]*node{}
			}
			child = new(node)
			at.children[segment] = child
		}
		owner = child
		if isAboutStep(segment) {
			owner = at
		}
		at, child.binding = child, child.binding || binding
	}
	if binding {
		owner.step = step
	}
	return at
}

// isAboutStep reports whether a segment names a record about a step, and not a step or a branch.
func isAboutStep(segment string) bool { return strings.HasPrefix(segment, "@") }

// pass notes that the steps have replayed, or skipped, every record at and below a node. The run is
// compacted only when no stored record is still ahead.
func (h *history) pass(n *node) {
	if n == nil || h.ahead == 0 {
		return
	}
	h.passEntry(n)
	for _, child := range n.children {
		h.pass(child)
	}
}

func (h *history) passEntry(n *node) {
	if n.ahead {
		n.ahead = false
		h.ahead--
	}
}

// removed looks at what was recorded under a path, beside the segments that the steps have there now. It
// returns the first such segment that is binding. It passes the others, and returns their open waits.
func (h *history) removed(path string, present []string) (binding string, waits []*Entry) {
	recorded := h.find(path)
	if recorded == nil {
		return "", nil
	}
	for segment, child := range recorded.children {
		switch {
		case isAboutStep(segment) || slices.Contains(present, segment):
		case !child.binding:
			h.pass(child)
			waits = child.appendOpenWaits(waits)
		case binding == "" || segment < binding:
			binding = segment
		}
	}
	return binding, waits
}

func (n *node) appendOpenWaits(waits []*Entry) []*Entry {
	if n.entry != nil && n.entry.Token != "" {
		waits = append(waits, n.entry)
	}
	for _, child := range n.children {
		waits = child.appendOpenWaits(waits)
	}
	return waits
}
