package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
)

const kindMismatch = "REFERENCE_KIND_MISMATCH"

func (c *checker) checkReference(p *place) {
	if p.slot == nil || len(p.slot.Kinds) == 0 {
		return
	}
	c.checkNotAReference(p)
	target := p.target()
	if target == nil || target.Kind == nil {
		return
	}
	c.checkSelector(p)
	if p.isInvokedByStep() {
		c.checkInvoked(p, target)
		return
	}
	kinds := c.kindsOf(p.slot)
	if len(kinds) == 0 || accepts(kinds, target.Kind) || c.broken[target.Kind.Name] {
		return
	}
	reasons, enforced := make([]string, len(kinds)), c.areImplemented(kinds) && (!p.behindRef || p.stepList != nil)
	for i, kind := range kinds {
		reasons[i] = fmt.Sprintf("'%s' does not match required '%s'", target.KindName, kind.QualifiedName())
		if kind.Abstract {
			reasons[i] = fmt.Sprintf("'%s' does not implement '%s' (known implementations: %s)", target.KindName, kind.QualifiedName(), quoted(c.implementations(kind)))
		}
	}
	if p.parent != nil && p.parent.object().Has("when") && target.Kind.Is(program.Provider) && target.Kind.Slots().Fields["when"] != nil {
		reasons = append(reasons, fmt.Sprintf("'%s' is created at init whatever this `when` says, so put the condition in its own `when`", target.Name))
	}
	report, code := c.about(p.owner, documents).enforcedIf(enforced && !c.hasStanding(target, inStep)), kindMismatch
	if report.lenient && mayServe(p, kinds, target) {
		code = "REFERENCE_KIND_DOUBTFUL"
	}
	report.fail(code, p.position(), "reference at '%s' → %s", p, strings.Join(reasons, "; "))
}

// mayServe reports whether a target of the wrong kind can work. A controller that holds it needs that very
// kind; one that calls it needs only an answer, and a templated kind may use it in any way.
func mayServe(p *place, kinds []*program.Kind, target *program.Resource) bool {
	switch {
	case p.owner.Kind.Module.Builtin == nil:
		return true
	case dispatchAt(p).onlyHolds() && !slices.ContainsFunc(kinds, func(kind *program.Kind) bool { return kind.Is(program.Executable) }):
		return target.Kind.Body != nil && target.Kind.Body.Targets["mount"] != nil
	}
	return !isNeverCalled(target.Kind)
}

// isNeverCalled reports whether resources of a kind can be neither invoked nor run.
func isNeverCalled(kind *program.Kind) bool {
	switch {
	case kind.Body != nil && !kind.Body.Inherits:
		return kind.Body.Targets["invoke"] == nil && !kind.Body.Runs()
	case kind.Capability == nil:
		return false
	case kind.Is(program.Provider):
		// No provider of this runtime can be called, though one with a controller for Telo may.
		return kind.Module.Builtin != nil || kind.NeedType != nil
	}
	return slices.Contains([]string{"Telo.Mount", "Telo.Type", "Telo.Template", "Telo.Sink"}, kind.Capability.QualifiedName())
}

func (c *checker) checkInvoked(p *place, target *program.Resource) {
	if isNeverCalled(target.Kind) {
		c.about(p.owner, documents).fail(kindMismatch, p.position(),
			"step invoke at '%s' → '%s' %s and cannot be invoked in a step", p, target.KindName, whyNeverCalled(target.Kind))
	}
}

func whyNeverCalled(kind *program.Kind) string {
	if kind.Capability == nil || kind.Is(program.Executable) {
		return "has neither `invoke:` nor `run:`"
	}
	return "is a " + kind.Capability.QualifiedName()
}

// isInvokedByStep leaves out an application's `targets`, which Telo holds to the rules of any other slot.
func (p *place) isInvokedByStep() bool {
	return p.parent != nil && p.parent.isStep() && p.owner.Resource != p.owner.module().Document
}

// checkNotAReference reports an object or an expression in a reference slot that has no use for one.
// Only a body's references are computed, from those of its instance.
func (c *checker) checkNotAReference(p *place) {
	object := p.object()
	stray := object != nil && p.slot.Fields == nil && p.slot.Rest == nil && !object.Has("invoke") && !object.Has("ref")
	computed := isTagged(p.value) && p.owner.standing != inBody && !p.slot.TakesType
	if (stray || computed) && !c.brokenAt[p.position()] {
		c.about(p.owner, documents).fail("INVALID_REFERENCE", p.position(),
			"reference at '%s' must be `!ref name`, or a resource with its 'kind'", p)
	}
}

// kindsOf returns the kinds that a slot accepts, or nil if any of them is unknown.
func (c *checker) kindsOf(slot *program.Slot) []*program.Kind {
	var kinds []*program.Kind
	for _, id := range slot.Kinds {
		if c.kindsByID[id] == nil {
			return nil
		}
		if !slices.Contains(kinds, c.kindsByID[id]) {
			kinds = append(kinds, c.kindsByID[id])
		}
	}
	return kinds
}

func accepts(kinds []*program.Kind, kind *program.Kind) bool {
	return slices.ContainsFunc(kinds, func(wanted *program.Kind) bool { return descends(kind, wanted) })
}

// descends is Kind.Is by name, because Telo makes one module of two versions of a library.
func descends(kind, wanted *program.Kind) bool {
	for ancestor := kind; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.Name == wanted.Name && ancestor.Module.Name == wanted.Module.Name {
			return true
		}
	}
	return kind != nil && descends(kind.Capability, wanted)
}

// areImplemented is false if nothing implements one of the kinds. Telo then lets the slot take anything.
func (c *checker) areImplemented(kinds []*program.Kind) bool {
	return !slices.ContainsFunc(kinds, func(kind *program.Kind) bool { return kind.Abstract && c.implementations(kind) == nil })
}

func (c *checker) implementations(abstract *program.Kind) []string {
	return c.implemented.get(abstract, func() []string {
		var names []string
		for _, module := range c.program.Modules {
			for _, kind := range module.Kinds {
				if len(names) <= maxListed && !kind.Abstract && descends(kind, abstract) {
					names = append(names, kind.QualifiedName())
				}
			}
		}
		return names
	})
}
