package program

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// maxEffort bounds the work that can grow faster than the text does. A schema is repeated in every kind
	// that extends it, and a body's dependencies in every instance, so a small file could otherwise take
	// hours.
	maxEffort = 5_000_000
	// maxHints bounds the spelling hints of one compilation, because each compares a name with all others.
	maxHints = 300
)

// spendEffort adds work to the compilation's effort, and reports whether that is still within maxEffort. It adds
// the diagnostic when the limit is first passed. After false, callers skip their work.
func (c *compilation) spendEffort(work int, at fault.Position) bool {
	if c.effort > maxEffort {
		return false
	}
	c.effort += work
	if c.effort > maxEffort {
		c.report(fault.Limit("schemas and references may have %d parts, counting inherited ones each time", maxEffort), "", "", at)
	}
	return c.effort <= maxEffort
}

// spendEffortOn is spendEffort for reading whole schemas.
func (c *compilation) spendEffortOn(at fault.Position, documents ...any) bool {
	for _, document := range documents {
		if c.effort <= maxEffort {
			c.spendEffort(partsOf(document), at)
		}
	}
	return c.effort <= maxEffort
}

// partsOf counts the values in a document.
func partsOf(document any) int {
	members, _ := document.([]any)
	if object, isObject := document.(*value.Map); isObject {
		members = object.Values()
	}
	parts := 1
	for _, member := range members {
		parts += partsOf(member)
	}
	return parts
}

// candidates returns the names to make a spelling hint from. It returns none once maxHints have been made.
func (c *compilation) candidates(names func() []string) []string {
	c.hints++
	if c.hints > maxHints {
		return nil
	}
	return names()
}
