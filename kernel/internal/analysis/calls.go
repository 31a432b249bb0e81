package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// inputsOf returns the place of the inputs that go with a reference, or nil if its slot takes none.
func inputsOf(ref *place) *place {
	holder := ref.enclosing()
	for _, annotation := range refAnnotations(ref.slot) {
		if pointer := annotation.Text("inputs"); isPointer(pointer) {
			return holder.at(segments(pointer)...)
		}
	}
	if holder.slot != nil {
		for key, slot := range holder.slot.Fields {
			if role, _ := slot.Annotation("x-telo-topology-role"); role == "inputs" {
				return holder.at(key)
			}
		}
	}
	return nil
}

// checkCall checks what a reference's target will be called with.
func (c *checker) checkCall(ref *place) {
	target := ref.target()
	if target == nil || ref.slot == nil || target.Input == nil {
		return
	}
	wanted, inputs := c.contractOf(target, target.Input), inputsOf(ref)
	if inputs == nil {
		c.checkCallWithoutInputsField(ref, wanted)
		return
	}
	if inputs.value == nil {
		c.checkCallWithoutInputs(ref, inputs, wanted)
	}
	if inputs.object() == nil {
		return
	}
	report := c.about(ref.owner, documents)
	for _, m := range c.mismatches(inputs, wanted) {
		report.fixedBy(m.Fix).fail(program.ValueTypeCode(m.Violation, "CONTRACT_INPUTS_MISMATCH"), m.place.position(),
			"inputs at '%s' do not satisfy %s's declared inputType: %s", inputs.at(m.Path...), labelOf(target), m.Violation)
	}
	c.checkForwardedInputs(target, asMap(wanted.Schema), inputs)
	seen := ref.parent.isStep() && !ref.inherited || !ref.behindRef && slices.ContainsFunc(refAnnotations(ref.slot), hasInputs)
	for _, name := range inputs.object().Keys() {
		if field, declared := wanted.Field(name); declared {
			field.Schema = asPinned(asMap(field.Schema), target.Version)
			c.checkHandedOn(report.enforcedIf(seen), ref, inputs.at(name), field)
			c.checkTypedArgument(report, inputs.at(name), field)
		}
	}
}

// checkCallWithoutInputs checks a call whose author has left `inputs` out. A route then passes the request,
// and any other caller nothing.
func (c *checker) checkCallWithoutInputs(ref, inputs *place, wanted contract) {
	body := ref.target().Kind.Body
	isOnlyRun := body != nil && !body.Inherits && body.Targets["invoke"] == nil
	if inputs.slot == nil || ref.owner.Kind.Module.Builtin == nil || isOnlyRun {
		return
	}
	passed := *inputs
	passed.value = value.NewMap(0)
	if asMap(inputs.annotation(contextKeyword)).Map("properties").Has("request") {
		passed.value = value.MapOf("request", &program.Expr{})
	}
	for _, m := range c.mismatches(&passed, wanted) {
		if m.Keyword == "required" {
			c.about(ref.owner, 0).fail("CONTRACT_INPUTS_MISMATCH", ref.position(),
				"'%s' is left out, which does not satisfy %s's declared inputType: %s", inputs, labelOf(ref.target()), m.Violation)
		}
	}
}

func hasInputs(annotation *value.Map) bool { return annotation.Has("inputs") }

// labelOf names a resource as its author knows it.
func labelOf(resource *program.Resource) string {
	if resource.Inline {
		return resource.KindName
	}
	return resource.Name
}

// checkHandedOn checks an input that is a stream or bytes from an earlier step or from the caller.
func (c *checker) checkHandedOn(report reporter, ref, input *place, field expr.Type) {
	chain, s := chainOf(input.value), ref.owner
	if chain == nil || ref.stepList == nil && chain[0] != "inputs" {
		return
	}
	sources := value.MapOf("steps", c.stepsOf(s), "inputs", c.contractOf(s.Resource, s.Input).Type)
	produced := typeAt(expr.Type{Schema: objectOf(sources, false)}, chain)
	if produced.ValueType() == "" {
		return
	}
	report = report.enforcedIf(!produced.Loose && !field.Loose)
	if retry := c.retryOf(ref); retry != "" && produced.IsStream() {
		report.fail("LIVE_VALUE_RETRIED", input.position(),
			"at '%s', '%s' is a live value, which can be read once, and %s would send it again; collect it into a value first", input, input.key, retry)
		return
	}
	if field.ValueType() == "" {
		return
	}
	produced.Loose, field.Loose = false, false
	for _, problem := range produced.Fit(field, expr.Env{Resolve: c.program.Resolve}) {
		report.fail(expr.CodeTypeArgumentMismatch, input.position(), "CEL at '%s', which goes to %s, %s", input, labelOf(ref.target()), problem.Message)
	}
}

// retryOf names the policy that would repeat the call of a step, or returns "".
func (c *checker) retryOf(ref *place) string {
	if !ref.parent.isStep() {
		return ""
	}
	if attempts(ref.parent.at("retry").value) > 0 {
		return "the step's `retry`"
	}
	target := c.subjects[ref.target()]
	for _, key := range target.Config.Keys() {
		field := target.root.at(key)
		// A kind that adds to a shared fragment writes it out, and names it in x-telo-fragment.
		fragment := cmp.Or(field.annotationText("x-telo-fragment"), strings.TrimPrefix(field.annotationText("$ref"), "telo://manifest#/$defs/"))
		if (fragment == "RetryPolicy" || fragment == "RetryAttempts") && attempts(field.value) > 0 {
			return fmt.Sprintf("the target's `%s`", key)
		}
	}
	return ""
}

// attempts reads a retry policy or a plain count.
func attempts(policy any) float64 {
	if object := asMap(policy); object != nil {
		policy = object.At("attempts")
	}
	count, _ := value.AsFloat(policy)
	return count
}

// checkCallWithoutInputsField checks a reference whose slot has no place for inputs. Its target is then called with
// none, or with those that the slot's kinds declare, and must not require others.
func (c *checker) checkCallWithoutInputsField(ref *place, wanted contract) {
	kinds, document := c.kindsOf(ref.slot), asMap(wanted.Schema)
	required := without(asTexts(document.At("required")), func(name string) bool { return document.Map("properties").Map(name).Has("default") })
	if len(kinds) == 0 || len(required) == 0 || (!accepts(kinds, ref.target().Kind) && c.areImplemented(kinds)) {
		return
	}
	report := c.about(ref.owner, documents).enforcedIf(!wanted.Loose && !ref.behindRef && !ref.inherited && c.hasStanding(ref.target(), documents|exported))
	if !slices.ContainsFunc(kinds, func(kind *program.Kind) bool { return !kind.Is(program.Runnable) && !kind.Is(program.Service) }) {
		report.fail("CONTRACT_INPUTS_AT_RUN_SITE", ref.position(),
			"'%s' is started at '%s' with no inputs, and its contract requires %s; invoke it from a step", ref.target().Name, ref, quoted(required))
		return
	}
	declares := false
	for _, kind := range kinds {
		if offered := asMap(c.declaredType(kind.Input).Schema); offered != nil {
			declares, required = true, without(required, offered.Map("properties").Has)
		}
	}
	if declares && len(required) > 0 {
		report.fail("CONTRACT_SLOT_INPUTS_UNSATISFIABLE", ref.position(),
			"'%s' requires %s, and at '%s' it gets only the inputs that %s declares", ref.target().Name, quoted(required), ref, kinds[0].QualifiedName())
	}
}
