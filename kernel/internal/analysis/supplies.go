package analysis

import (
	"cmp"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file checks what an import hands its library under `needs` and `resources`.

// given returns the entry of a library's section that the place, in an import, stands for, or nil.
func (p *place) given(section string) *program.Resource {
	library := p.owner.Import
	if library == nil || p.parent == nil || p.parent.parent != p.owner.root || p.parent.key != section {
		return nil
	}
	if given := library.Block.Lookup(p.key); given != nil && given.Given != nil && given.Kind != nil && given.IsNeed() == (section == "needs") {
		return given
	}
	return nil
}

func (p *place) suppliedNeed() *program.Resource { return cmp.Or(p.given("needs"), p.childNeed()) }

func (c *checker) checkSupply(p *place) {
	report, target := c.about(p.owner, everywhere), p.target()
	need := p.suppliedNeed()
	switch {
	case need != nil && p.object() != nil:
		c.checkSuppliedFields(p, need)
	case target == nil || target.Kind == nil:
	case need != nil:
		c.checkForward(p, need, target)
	case target.MayBeAbsent():
		code := map[bool]string{true: "NEED_OPTIONAL_REFERENCED", false: "RESOURCE_INPUT_OPTIONAL_REFERENCED"}[target.IsNeed()]
		report.fail(code, p.position(), "reference at '%s': '%s' is optional, so it may be absent; refer to it under an !if on `resources.%[2]s != null`", p, target.Name)
	default:
		if borrowed := p.given("resources"); borrowed != nil && !descends(target.Kind, borrowed.Kind) {
			report.fail("RESOURCE_INPUT_KIND_MISMATCH", p.position(), "'%s' takes a %s, and '%s' is a %s", p, borrowed.Kind.QualifiedName(), target.Name, kindAsSeenFrom(p, target))
		}
	}
}

func (c *checker) checkSuppliedFields(p *place, need *program.Resource) {
	report := c.about(p.owner, everywhere)
	if need.Kind.NeedType.RootOnly {
		report.fail(rootSupplyRequired, p.position(), "'%s' is a %s, which only the application can be given; pass on one of its own needs with !ref", p, need.Kind.QualifiedName())
		return
	}
	for _, field := range need.Kind.NeedType.Fields {
		written := p.at(field.Name)
		if written.value == nil || field.Schema == nil {
			continue
		}
		validator, _ := c.validators.Persisted(field.Schema)
		if decoded, err := field.Schema.DecodeText(written.value, nil); err == nil {
			written.value = decoded
		}
		for _, m := range c.mismatches(written, contract{validator: validator}) {
			report.fail(program.ValueTypeCode(m.Violation, "SCHEMA_VIOLATION"), m.place.position(), "'%s': %s", written, m.Violation)
		}
	}
}

// suppliedField returns the schema of the need's field that stands at a place in an import, or nil.
func (p *place) suppliedField() *value.Map {
	if p.parent == nil || p.parent.suppliedNeed() == nil {
		return nil
	}
	if field := p.parent.suppliedNeed().Kind.NeedType.Field(p.key); field != nil {
		return field.Declaration
	}
	return nil
}

// checkForward checks a need or a fulfilment that is passed on whole. Only the outermost need is
// verified, so it must ask for all that the library's does.
func (c *checker) checkForward(p *place, need, passed *program.Resource) {
	report := c.about(p.owner, everywhere)
	if !descends(passed.Kind, need.Kind) {
		report.fail(kindMismatch, p.position(), "'%s' takes a %s, and '%s' is a %s", p, need.Kind.QualifiedName(), passed.Name, kindAsSeenFrom(p, passed))
		return
	}
	if !passed.IsNeed() {
		return
	}
	refuse := func(format string, args ...any) {
		report.fail("NEED_FORWARD_INCOMPATIBLE", p.position(), "'%s' cannot take '%s': "+format, append([]any{p, passed.Name}, args...)...)
	}
	inner, outer := need.Given.Need, passed.Given.Need
	missing := without(inner.Features, func(feature string) bool { return slices.Contains(outer.Features, feature) })
	switch {
	case passed.MayBeAbsent() && !need.Given.Optional:
		refuse("that is optional, and the library's need is not")
	case !program.RangeWithin(outer.Version, inner.Version):
		refuse("the library requires version '%s', so that must ask for a range within it", inner.Version)
	case len(missing) > 0:
		refuse("the library requires the features %s, so that must ask for them too", quoted(missing))
	case inner.Parameters.Text("access") == "single-writer" && outer.Parameters.Text("access") == "shared":
		refuse("the library needs a directory with a single writer")
	}
}

// checkSharedLibrary compares an import of a shared library with its first, as far as both are written out.
func (c *checker) checkSharedLibrary(s *subject) {
	if s.Import == nil || !s.Import.Shared {
		return
	}
	report, first := c.about(s, everywhere), c.importers[s.Import][0]
	for _, key := range []string{"logging", "runtime"} {
		if s.Config.Has(key) {
			report.fail("SHARED_LIBRARY_OVERRIDE", s.Node.Locate(key), "the library '%s' is shared by all its imports, so one of them cannot set `%s`", s.Import.Name, key)
		}
	}
	defaults := map[string]any{}
	for _, input := range slices.Concat(s.Import.Variables, s.Import.Secrets) {
		defaults[input.String()] = input.Default
	}
	for _, section := range []string{"variables", "secrets", "resources", "needs"} {
		if !program.IsWrittenOut([]any{s.Config.At(section), first.Config.At(section)}) && (s.Config.Map(section) == nil || first.Config.Map(section) == nil) {
			continue
		}
		own, theirs := s.Config.Map(section), first.Config.Map(section)
		for _, name := range own.Merge(theirs).Keys() {
			key := section + "." + name
			if surelyDiffer(orElse(own.At(name), defaults[key]), orElse(theirs.At(name), defaults[key]), s.module() == first.module()) {
				report.fail("SHARED_LIBRARY_CONFLICT", s.Node.Locate(section, name), "the library '%s' is shared, and the import '%s' (%s) gives it another %s", s.Import.Name, first.Name, first.At, key)
			}
		}
	}
}

func orElse(v, fallback any) any {
	if v == nil {
		return fallback
	}
	return v
}

// surelyDiffer leaves to the boot what is computed, and references whose names may mean one instance.
func surelyDiffer(a, b any, inOneModule bool) bool {
	first, isRef := a.(*program.Ref)
	second, isOtherRef := b.(*program.Ref)
	switch {
	case isRef && isOtherRef:
		return inOneModule && first.Target != second.Target && first.Target != nil && second.Target != nil &&
			first.Target.Given == nil && second.Target.Given == nil && first.Target.Kind != nil && first.Target.Kind.NeedType == nil
	case isRef || isOtherRef:
		return a == nil || b == nil
	}
	return program.IsWrittenOut([]any{a, b}) && !value.Equal(a, b)
}

// kindAsSeenFrom names a resource's kind. Another module's aliases, such as Self, would mislead.
func kindAsSeenFrom(p *place, r *program.Resource) string {
	if r.Block.Module == p.owner.module() || r.Kind == nil {
		return r.KindName
	}
	return r.Kind.QualifiedName()
}
