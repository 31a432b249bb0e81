package analysis

import "github.com/telo-operator/telo-operator/kernel/program"

// checkFunction checks the body of a Telo.Function against its signature.
func (c *checker) checkFunction(s *subject) {
	if !s.Kind.Is(program.FunctionKind) {
		return
	}
	if s.Function() == nil {
		c.aboutBoot(s).fail("CALLABLE_DEFINITION_INVALID", s.At, "a function is a document of its module, with the kind Telo.Function itself")
		return
	}
	for _, problem := range s.Function().Check() {
		c.about(s, topLevel).problem(problem, s.Node.Locate("body"), "at 'body': ")
	}
}
