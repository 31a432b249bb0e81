package analysis

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// checkForwardedInputs checks the inputs that a wrapper, such as a lease, hands to its body. The wrapper's
// contract marks them, or one field of them, with `x-telo-value-schema-from: /<field>/inputType`.
func (c *checker) checkForwardedInputs(wrapper *program.Resource, declared *value.Map, inputs *place) {
	c.checkForwarded(wrapper, declared, inputs)
	for name, field := range declared.Map("properties").All() {
		c.checkForwarded(wrapper, asMap(field), inputs.at(name))
	}
}

func (c *checker) checkForwarded(wrapper *program.Resource, declared *value.Map, given *place) {
	field, isForwarded := strings.CutSuffix(declared.Text("x-telo-value-schema-from"), "/inputType")
	if !isForwarded || !isPointer(field) || given.object() == nil || c.subjects[wrapper] == nil {
		return
	}
	body := c.subjects[wrapper].root.at(segments(field)...).target()
	if body == nil {
		return
	}
	for _, m := range c.mismatches(given, c.contractOf(body, body.Input)) {
		c.about(given.owner, documents).fixedBy(m.Fix).fail("CONTRACT_INPUTS_MISMATCH", m.place.position(),
			"inputs at '%s', which %s hands on, do not satisfy %s's declared inputType: %s", given.at(m.Path...), labelOf(wrapper), labelOf(body), m.Violation)
	}
}
