package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkStepForm checks what the schema of a step cannot say.
func (c *checker) checkStepForm(step *place) {
	if !step.isStep() {
		return
	}
	c.checkThrownDisplay(step)
	c.checkRetry(step)
	if handler := step.nearest(errorContextKeyword); step.object().Has("rethrow") && (handler == nil || handler.key != "catch") {
		c.about(step.owner, everywhere).fail("RETHROW_WITHOUT_CAUGHT_ERROR", step.at("rethrow").position(), "'%s' stands outside a `catch`, so it has nothing to rethrow", step)
	}
}

// checkRetry compares a step's `retry` with the codes that its target throws.
func (c *checker) checkRetry(step *place) {
	retry := step.at("retry")
	if !retry.object().Has("nonRetryable") && !retry.object().Has("retryAfter") {
		return
	}
	throws := c.thrownBy(step.at("invoke").target(), step.owner.module())
	if throws.untracked || throws.unbounded {
		return
	}
	possible := throws.possible()
	codes := sortedKeys(possible)
	// A target that declares no code at all, such as a script, may throw any.
	for _, entry := range retry.at("nonRetryable").items() {
		code := asText(entry.value)
		isKnown := slices.Contains(codes, code) || isAmbient(code) || code == fault.Internal || (code == fault.StepTimeout && step.object().Has("timeout"))
		if code != "" && !isKnown && len(codes) > 0 {
			c.about(step.owner, 0).fixedBy(fault.Nearest(code, codes)).warn("NON_RETRYABLE_CODE_NOT_THROWN", entry.position(),
				"retry.nonRetryable names '%s', which the target does not throw (it throws: %s)", code, quoted(codes))
		}
	}
	after, isExpr := retry.at("retryAfter").value.(*program.Expr)
	if !isExpr || len(codes) == 0 {
		return
	}
	for _, chain := range after.Reads() {
		mayHave := func(code string) bool {
			fields := possible[code].Get("properties")
			return fields == nil || fields.Get(chain[2]) != nil || possible[code].Get("additionalProperties").Value() == true
		}
		if len(chain) > 2 && chain[0] == "error" && chain[1] == "data" && !slices.ContainsFunc(codes, mayHave) {
			c.about(step.owner, documents).fail(expr.CodeUnknownField, after.At, "CEL at '%s': 'error.data.%s' is not defined for any of %s", retry.at("retryAfter"), chain[2], quoted(codes))
		}
	}
}

// isPredicate tells the `when`, `if` or `while` of a step, where the module's language takes only a boolean.
func (p *place) isPredicate() bool {
	if p.stepList == nil || (p.key != "when" && p.key != "if" && p.key != "while") {
		return false
	}
	holder := p.parent
	if holder.isItem() && holder.parent.key == "elseif" {
		holder = holder.parent.parent
	}
	return holder.isStep() && p.owner.module().Speaks(program.BooleanPredicates)
}
