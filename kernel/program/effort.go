package program

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// maxEffort bounds the work that does not grow with the text alone: a schema is repeated in all that
	// extend it, and a body's needs in all its instances.
	maxEffort = 5_000_000
	// maxHints is more misses than anybody reads. Each hint compares a name with all others.
	maxHints = 300
)

// afford counts work, and reports whether the compilation is still within its limit.
func (c *compilation) afford(work int, at fault.Position) bool {
	if c.effort > maxEffort {
		return false
	}
	if c.effort += work; c.effort > maxEffort {
		c.report(fault.Limit("schemas and references may have %d parts, counting inherited ones each time", maxEffort), "", "", at)
	}
	return c.effort <= maxEffort
}

// affordDocuments is afford for reading whole schemas.
func (c *compilation) affordDocuments(at fault.Position, documents ...any) bool {
	for _, document := range documents {
		if c.effort <= maxEffort {
			c.afford(partsOf(document), at)
		}
	}
	return c.effort <= maxEffort
}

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

// candidates returns the names that a miss may be a misspelling of, or none after too many misses.
func (c *compilation) candidates(names func() []string) []string {
	if c.hints++; c.hints > maxHints {
		return nil
	}
	return names()
}
