package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// checkChildInputs holds what a resource gives to the application that it runs to what that declares.
func (c *checker) checkChildInputs(s *subject) {
	if s.child == nil {
		return
	}
	_, feeds := s.Kind.ChildField()
	for section, pointer := range feeds.All() {
		var names []string
		for _, entry := range s.child.Document.Node.Get(section).Entries() {
			names = append(names, entry.Key)
		}
		given := s.root.at(segments(asText(pointer))...)
		for _, name := range given.object().Keys() {
			if !slices.Contains(names, name) {
				c.aboutBoot(s).fixedBy(fault.Nearest(name, names)).fail("APPLICATION_INPUT_UNDECLARED", s.Node.Locate(given.at(name).path()...),
					"'%s' is not among the %s of %s, which are %s", given.at(name), section, s.child.Source, quoted(names))
			}
			c.checkChildNeedFields(given.at(name))
		}
	}
	c.checkChildValues(s, feeds.Text("variables"), s.child.Variables)
	c.checkChildValues(s, feeds.Text("secrets"), s.child.Secrets)
	c.checkChildValues(s, feeds.Text("ports"), s.child.Ports)
}

// checkChildValues checks the literals under a pointer against the child's declarations.
func (c *checker) checkChildValues(s *subject, pointer string, declared []*program.Input) {
	if pointer == "" {
		return
	}
	for _, input := range declared {
		given := s.root.at(segments(pointer)...).at(input.Name)
		if given.value == nil || input.Schema == nil {
			continue
		}
		// The child's compilation reports a schema that does not compile.
		validator, _ := c.validators.Persisted(input.Schema)
		// As when the child starts, text is read as its value type, and a path may be relative.
		if decoded, err := input.Schema.DecodeText(given.value, nil); err == nil && validator != nil {
			if resolved, err := validator.ResolvePaths(decoded, "/"); err == nil {
				given.value = resolved
			}
		}
		for _, m := range c.mismatches(given, contract{validator: validator}) {
			c.aboutBoot(s).fixedBy(m.Fix).fail("SCHEMA_VIOLATION", m.place.position(), "'%s' does not fit its declaration (%s): %s", given, input.At, m.Violation)
		}
	}
}

// checkChildNeedFields checks the names in a need that is given by its fields.
func (c *checker) checkChildNeedFields(p *place) {
	need := p.childNeed()
	if need == nil || p.object() == nil {
		return
	}
	report, t := c.aboutBoot(p.owner), need.Kind.NeedType
	for _, name := range without(p.object().Keys(), func(name string) bool { return t.Field(name) != nil }) {
		report.failUnknown("NEED_FIELD_UNDECLARED", p.at(name).position(), "the need's type has no field '%s'", name, t.FieldNames())
	}
	for _, field := range t.Fields {
		if field.Required && !p.object().Has(field.Name) {
			report.fail("NEED_SLOT_MISMATCH", p.position(), "'%s' lacks the required field '%s'", p, field.Name)
		}
	}
}

// feedsChild reports whether the place holds one of a child application's inputs in a section.
func (p *place) feedsChild(section string) bool {
	if p.owner.child == nil || p.parent == nil {
		return false
	}
	_, feeds := p.owner.Kind.ChildField()
	return feeds.Has(section) && slices.Equal(p.parent.path(), segments(feeds.Text(section)))
}

// childNeed returns the need of a child application that the place fulfils, or nil.
func (p *place) childNeed() *program.Resource {
	if !p.feedsChild("needs") {
		return nil
	}
	if need := p.owner.child.Block.Lookup(p.key); need != nil && need.Kind != nil && need.IsNeed() {
		return need
	}
	return nil
}

// childDeclaration returns the schema of the child's variable or secret that the place gives, or nil. One
// with a value type is left out, because the child reads it from text too.
func (p *place) childDeclaration() *value.Map {
	var inputs []*program.Input
	switch {
	case p.feedsChild("variables"):
		inputs = p.owner.child.Variables
	case p.feedsChild("secrets"):
		inputs = p.owner.child.Secrets
	}
	for _, input := range inputs {
		if input.Name == p.key && input.Schema != nil && !input.Schema.HasValueTypes() {
			return input.Declaration
		}
	}
	return nil
}
