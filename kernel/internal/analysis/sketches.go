package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkSketches checks the expressions and the targets in the parts of a kind's body that no instance has.
// It comes last, so that no other pass takes a sketch for something that can run.
func (c *checker) checkSketches() {
	for _, problem := range c.diagnostics {
		c.brokenAt[problem.At] = true
	}
	for _, module := range c.program.Modules {
		for _, kind := range module.Kinds {
			for _, sketch := range kind.Sketches {
				c.checkSketch(sketch)
			}
		}
	}
}

func (c *checker) checkSketch(kind *program.Kind) {
	var subjects []*subject
	for resource := range kind.Body.Block.All() {
		if resource.Kind == nil || resource.Kind.Slots() == nil {
			continue
		}
		// The names of a sketch's resources are not among those of the module, so reads of them are left out.
		checked := *resource
		checked.Exprs = slices.DeleteFunc(slices.Clone(resource.Exprs), func(e *program.Expr) bool {
			return slices.ContainsFunc(e.Reads(), func(read []string) bool { return read[0] == "resources" })
		})
		s := &subject{Resource: &checked, standing: inBody}
		s.root = rootPlace(s)
		s.root.walk(func(p *place) { s.places = append(s.places, p) })
		c.subjects[resource], subjects = s, append(subjects, s)
	}
	for _, s := range subjects {
		c.checkExpressions(s)
	}
	definition{kind, c.aboutOwnKind(kind)}.checkBodyTargets()
}
