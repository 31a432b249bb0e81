package analysis

import (
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// stepFields names the fields of a step, which a kind with its own grammar of steps may choose.
type stepFields struct {
	invoke, value string
	// typed is set if the results of the steps have their targets' types.
	typed bool
}

func fieldsOfSteps(list *place) stepFields {
	if declared := asMap(list.annotation("x-telo-step-context")); declared != nil {
		return stepFields{invoke: declared.Text("invoke"), value: declared.Text("value"), typed: declared.Text("outputType") == "outputType"}
	}
	return stepFields{invoke: "invoke", value: "value", typed: true}
}

func (p *place) isStep() bool {
	return p.stepList != nil && p.isItem() && p.object() != nil && p.slot != nil && p.slot.Fields[fieldsOfSteps(p.stepList).invoke] != nil
}

// stepsOf returns the type of `steps` in a resource. It has no schema if the resource has no list
// of steps, and is loose if Telo finds no named result in one.
func (c *checker) stepsOf(s *subject) expr.Type {
	if s.stepsType != nil {
		return *s.stepsType
	}
	s.stepsType = &expr.Type{Loose: true}
	results := value.NewMap(0)
	// A value step may read the results that are known so far.
	steps := objectOf(results, false)
	sofar := expr.Type{Schema: objectOf(value.MapOf("steps", steps, "inputs", c.typeIn(s.Config.At("inputType"))), false)}
	for _, p := range s.places {
		if p.stepList == p {
			s.stepsType.Schema = steps
		}
		name := p.object().Text("name")
		if name == "" || !p.isStep() {
			continue
		}
		result, produces := c.resultOfStep(p, sofar)
		if !produces {
			continue
		}
		if results.Has(name) {
			result = expr.Type{}
		}
		results.Set(name, objectOf(value.MapOf("result", result), false))
		if list := p.stepList; list.parent == s.root && !list.inherited && fieldsOfSteps(list).typed {
			s.stepsType.Loose = false
		}
	}
	return *s.stepsType
}

func (c *checker) resultOfStep(step *place, sofar expr.Type) (result expr.Type, produces bool) {
	fields := fieldsOfSteps(step.stepList)
	if target := step.at(fields.invoke).target(); target != nil && fields.typed {
		result = c.contractOf(target, target.Output).Type
		result.Loose = result.Loose || step.owner.standing == exported
		return result, true
	}
	computed, isValue := step.object().Get(fields.value)
	return typeOfCopy(sofar, computed), isValue || step.object().Has(fields.invoke)
}

// checkStepOrder finds a step that reads its own result, or that of a later one. Only in a `while` can
// such a result be left from an earlier turn.
func (c *checker) checkStepOrder(p *place, e *program.Expr) {
	if p.stepList == nil || p.owner.Kind.Body != nil {
		return
	}
	var own *place
	for above := p; above != nil; above = above.parent {
		if above.isStep() && above.object().Has("while") {
			return
		}
		if own == nil && above.isStep() {
			own = above
		}
	}
	if own == nil {
		return
	}
	for _, part := range e.Parts {
		for _, name := range part.Requires("steps") {
			if first, known := p.owner.stepsByName()[name]; known && !isBefore(first, own) {
				c.about(p.owner, 0).fail(expr.CodeUnknownField, e.At, "CEL at '%s': 'steps.%s' is read before that step has run; move the step up", p, name)
			}
		}
	}
}

// stepsByName returns the first step of each name.
func (s *subject) stepsByName() map[string]*place {
	if s.firstSteps == nil {
		s.firstSteps = map[string]*place{}
		for _, p := range slices.Backward(s.places) {
			if p.isStep() {
				s.firstSteps[p.object().Text("name")] = p
			}
		}
	}
	return s.firstSteps
}

// isBefore reports whether a step may have ended before another starts. It is false only for a step
// that is the other one, or comes after it in a list that holds both.
func isBefore(step, other *place) bool {
	path, otherPath := step.path(), other.path()
	for i := range min(len(path), len(otherPath)) {
		if path[i] != otherPath[i] {
			index, err := strconv.Atoi(path[i])
			otherIndex, _ := strconv.Atoi(otherPath[i])
			return err != nil || index < otherIndex || (i > 0 && path[i-1] == "cases")
		}
	}
	return len(path) < len(otherPath)
}
