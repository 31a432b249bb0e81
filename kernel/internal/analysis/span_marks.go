package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

// checkSpanMarks reads each contract that a module writes, once.
func (c *checker) checkSpanMarks(module *program.Module) {
	seen := map[*program.Type]bool{}
	check := func(report reporter, contracts ...*program.Type) {
		for _, contract := range contracts {
			if contract == nil || seen[contract] || contract.Computed {
				continue
			}
			seen[contract] = true
			_, problems := tracing.ReadMarks(contract.Document, c.program.Resolve)
			for _, problem := range problems {
				report.fail(problem.Code, contract.At, "%s", problem.Message)
			}
		}
	}
	for _, kind := range module.Kinds {
		check(c.aboutKind(kind), kind.Input, kind.Output)
	}
	for resource := range module.Resources() {
		if resource.Kind == nil {
			continue
		}
		report := c.reporterIn(module, resource.KindName, resource.Name)
		if resource.Input != resource.Kind.Input {
			check(report, resource.Input)
		}
		if resource.Output != resource.Kind.Output {
			check(report, resource.Output)
		}
	}
}
