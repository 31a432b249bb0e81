package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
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
