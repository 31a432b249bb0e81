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
	if p.object() != nil {
		c.checkNotAReference(p)
	}
	target := p.target()
	if target == nil || target.Kind == nil {
		return
	}
	c.checkSelector(p)
	// Telo holds the steps of an application's `targets` to the rule of any other slot.
	if p.parent.isStep() && p.owner.Resource != p.owner.module().Document {
		c.checkInvoked(p, target)
		return
	}
	kinds := c.kindsOf(p.slot)
	if len(kinds) == 0 || accepts(kinds, target.Kind) || c.broken[target.Kind.Name] {
		return
	}
	reasons, enforced := make([]string, len(kinds)), !p.behindRef || p.stepList != nil
	for i, kind := range kinds {
		reasons[i] = fmt.Sprintf("'%s' does not match required '%s'", target.KindName, kind.QualifiedName())
		if kind.Abstract {
			known := c.implementations(kind)
			reasons[i] = fmt.Sprintf("'%s' does not implement '%s' (known implementations: %s)", target.KindName, kind.QualifiedName(), quoted(known))
			// Telo accepts anything for an abstract kind that nothing implements.
			enforced = enforced && len(known) > 0
		}
	}
	c.about(p.owner, documents).enforcedIf(enforced && !c.hasStanding(target, inStep)).
		fail(kindMismatch, p.position(), "reference at '%s' → %s", p, strings.Join(reasons, "; "))
}

// checkInvoked refuses only the kinds that can never be called. A service or a provider may be.
func (c *checker) checkInvoked(p *place, target *program.Resource) {
	capability := target.Kind.Capability
	if capability != nil && slices.Contains([]string{"Telo.Mount", "Telo.Type", "Telo.Template", "Telo.Sink"}, capability.QualifiedName()) {
		c.about(p.owner, documents).enforcedIf(!p.inherited && target.Kind.Node.Get("capability") != nil).fail(kindMismatch, p.position(),
			"step invoke at '%s' → '%s' is a %s and cannot be invoked in a step", p, target.KindName, capability.QualifiedName())
	}
}

// checkNotAReference reports an object in a reference slot that has no use for one.
func (c *checker) checkNotAReference(p *place) {
	if p.slot.Fields == nil && p.slot.Rest == nil && !p.object().Has("invoke") && !p.object().Has("ref") && !c.brokenAt[p.position()] {
		c.about(p.owner, documents).enforcedIf(!p.behindRef).fail("INVALID_REFERENCE", p.position(),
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
