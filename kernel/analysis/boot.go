package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// aboutBoot reports what keeps a resource from being created. That counts in a fetched library too,
// unless the resource may never be created.
func (c *checker) aboutBoot(s *subject) reporter {
	report := c.about(s, everywhere)
	inScope := s.Block.Parent != nil && s.Block.Definition == nil
	return report.enforcedIf(!report.unused && !inScope)
}

// checkController finds a resource that nothing in this runtime implements.
func (c *checker) checkController(s *subject) {
	if s.isMapping() || s.Resource == s.module().Document {
		return
	}
	if problem := s.Unimplemented(); problem != nil {
		c.aboutBoot(s).fail(fault.ControllerNotFound, s.Node.Locate("kind"), "%s", problem.Message)
	}
}

// checkImportInputs finds the variables and secrets that a library requires, and its import leaves out.
func (c *checker) checkImportInputs(s *subject) {
	if s.Import == nil {
		return
	}
	for section, inputs := range map[string][]*program.Input{"variables": s.Import.Variables, "secrets": s.Import.Secrets} {
		if _, computed := s.Config.At(section).(*program.Expr); computed {
			continue
		}
		for _, input := range inputs {
			if !input.HasDefault && !s.Config.Map(section).Has(input.Name) {
				c.aboutBoot(s).fail("IMPORT_INPUT_MISSING", s.At, "the library requires %s.%s (%s), and the import does not provide it", section, input.Name, input.At)
			}
		}
	}
}
