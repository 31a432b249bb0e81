package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The values of `use` in an x-telo-ref.
const (
	useSchema     = "schema"
	useDependency = "dependency"
	useCall       = "call"
	useDetached   = "detached"
	useInbound    = "trigger.inbound"
	useConsumer   = "trigger.consumer"
)

func allUses() []string {
	return []string{useSchema, useDependency, useCall, useDetached, useInbound, useConsumer}
}

// dispatch is what a resource does with the target of one reference.
type dispatch struct {
	// uses is empty if the slot does not say.
	uses []string
	// selector is the field that should choose among the uses, and does not.
	selector *place
}

// refAnnotations returns the x-telo-ref annotations of a slot that have the structured form.
func refAnnotations(slot *program.Slot) []*value.Map {
	if slot == nil {
		return nil
	}
	var annotations []*value.Map
	for _, sub := range slot.Schemas {
		if annotation := sub.Node.Map("x-telo-ref"); annotation != nil {
			annotations = append(annotations, annotation)
		}
	}
	return annotations
}

func dispatchAt(ref *place) dispatch {
	var d dispatch
	for _, annotation := range refAnnotations(ref.slot) {
		use := annotation.At("use")
		if choice := asMap(use); choice != nil {
			use, d.selector = chooseUse(ref.enclosing().at(segments(choice.Text("by"))...), choice.Map("cases"))
		}
		d.uses = append(d.uses, asTexts(use)...)
	}
	slices.Sort(d.uses)
	d.uses = slices.Compact(d.uses)
	return d
}

// chooseUse returns the case that a field selects, or else all of them and the field.
func chooseUse(selector *place, cases *value.Map) (use any, undecided *place) {
	chosen := selector.value
	if chosen == nil {
		chosen = selector.annotation("default")
	}
	switch chosen.(type) {
	case string, bool, float64:
		if key, _ := value.Text(chosen); cases.Has(key) {
			return cases.At(key), nil
		}
	}
	return cases, selector
}

func (d dispatch) only(uses ...string) bool {
	return len(d.uses) > 0 && !slices.ContainsFunc(d.uses, func(use string) bool { return !slices.Contains(uses, use) })
}

// onlyHolds reports whether the target is never called through the reference.
func (d dispatch) onlyHolds() bool { return d.only(useSchema, useDependency) }

func (d dispatch) isComputed() bool {
	if d.selector == nil {
		return false
	}
	_, computed := d.selector.value.(*program.Expr)
	return computed
}

func (c *checker) checkSelector(ref *place) {
	if d := dispatchAt(ref); d.isComputed() && ref.owner.standing != inBody {
		// Telo takes `${{ }}` for a plain text here, and so misses it.
		c.about(ref.owner, documents|scoped).enforcedIf(isTagged(d.selector.value) && !ref.behindRef).fail("X_TELO_REF_DYNAMIC_SELECTOR", d.selector.position(),
			"'%s' decides how the reference at '%s' is called, so it must be a literal and not a CEL expression", d.selector, ref)
	}
}
