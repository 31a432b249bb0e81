package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkChildInputs holds what a resource gives to the application that it runs to what that declares.
func (c *checker) checkChildInputs(s *subject) {
	child := c.program.Children[s.Resource]
	if child == nil {
		return
	}
	_, feeds := s.Kind.ChildField()
	for section, pointer := range feeds.All() {
		var names []string
		for _, entry := range child.Root.Document.Node.Get(section).Entries() {
			names = append(names, entry.Key)
		}
		given := s.root.at(segments(asText(pointer))...)
		for _, name := range given.object().Keys() {
			if !slices.Contains(names, name) {
				c.aboutBoot(s).fixedBy(fault.Nearest(name, names)).fail("APPLICATION_INPUT_UNDECLARED", s.Node.Locate(given.at(name).path()...),
					"'%s' is not among the %s of %s, which are %s", given.at(name), section, child.Root.Source, quoted(names))
			}
		}
	}
	c.checkChildValues(s, feeds.Text("variables"), child.Root.Variables)
	c.checkChildValues(s, feeds.Text("secrets"), child.Root.Secrets)
	c.checkChildValues(s, feeds.Text("ports"), child.Root.Ports)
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
