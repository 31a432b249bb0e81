package analysis

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const catchesForKeyword = "x-telo-catches-for"

// isAmbient tells the codes that any call with a contract may fail with. No kind declares them.
func isAmbient(code string) bool {
	return slices.Contains([]string{fault.InputInvalid, fault.OutputInvalid, fault.ContractUnresolvable, fault.FunctionFailed, "ERR_SCHEMA_PROJECTION_UNRESOLVED"}, code)
}

func (c *checker) aboutOutcomes(list *place) reporter {
	return c.about(list.owner, documents).enforcedIf(!list.behindRef && !list.inherited)
}

func (c *checker) checkOutcomes(p *place) {
	if channel := p.annotationText("x-telo-outcome-list"); channel != "" {
		entries := p.items()
		for i, entry := range entries {
			if i < len(entries)-1 && isCatchAll(entry) {
				c.aboutOutcomes(p).fail("CATCHALL_NOT_LAST", entry.position(), "the entry at '%s' has no `when:`, so it is a catch-all and must be last in `%s:`; those after it are unreachable", entry, channel)
			}
		}
	}
	// A list that is left out catches nothing, which matters if the handler throws.
	for _, list := range c.listsIn(p) {
		c.checkCatches(list)
	}
}

func catchListsIn(slot *program.Slot) []string {
	return without(sortedKeys(slot.Fields), func(key string) bool {
		_, catches := slot.Fields[key].Annotation(catchesForKeyword)
		return !catches
	})
}

func isCatchAll(entry *place) bool {
	when := entry.object().At("when")
	return entry.object() != nil && (when == nil || when == "")
}

func (c *checker) checkCatches(list *place) {
	if list.value != nil && !isList(list.value) || list.value == nil && isScopeList(list) {
		return
	}
	throws := c.thrownAt(list)
	if throws.untracked {
		return
	}
	report, declared := c.aboutOutcomes(list), sortedKeys(throws.possible())
	for _, entry := range list.items() {
		when := entry.at("when")
		codes := selectedCodes(when)
		for _, code := range codes {
			if !slices.Contains(declared, code) && !isAmbient(code) && !raises(list, code) {
				meant := fault.Nearest(code, declared)
				report.fixedBy(respelled(when, code, meant)).fail("UNDECLARED_THROW_CODE", when.position(),
					"%s references code '%s', which the handler does not throw (it throws: %s)%s", entry, code, quoted(declared), fault.Hint(code, declared))
			}
		}
		c.checkErrorData(entry, codes, throws)
	}
	if !isScopeList(list) {
		c.checkCoverage(list, throws)
	}
}

// checkCoverage asks whether a handler's own list and those around it have an entry for all that it throws.
func (c *checker) checkCoverage(list *place, throws *thrown) {
	report, covered := c.aboutOutcomes(list), c.coverageOf(list).or(c.coverageAround(list.owner))
	if covered.all {
		return
	}
	if throws.unbounded {
		report.fail("UNBOUNDED_UNION_NEEDS_CATCHALL", list.position(),
			"the codes that the handler throws are unbounded, so '%s' needs a catch-all: a last entry without `when:`", list)
	}
	if uncovered := without(sortedKeys(throws.codes), func(code string) bool { return covered.codes[code] }); len(uncovered) > 0 {
		report.fail("UNCOVERED_THROW_CODE", list.position(),
			"handler `!ref %s` can throw %s, which no entry of '%s' handles; add one with `when: !cel \"error.code == '%s'\"`, or a catch-all without `when:`",
			handlerOf(list).target().Name, quoted(uncovered), list, uncovered[0])
	}
}

// selectedCodes returns the codes that a condition tests for, if that is all that it does.
func selectedCodes(when *place) []string {
	condition := soleExpression(when.value)
	if condition == nil {
		return nil
	}
	codes, selects := condition.Selects("error", "code")
	if !selects {
		codes, _ = condition.Selects("problem", "code")
	}
	return codes
}

func respelled(when *place, code, meant string) string {
	if e, isExpr := when.value.(*program.Expr); isExpr && meant != "" {
		return strings.Replace(e.Source, code, meant, 1)
	}
	return ""
}

// checkErrorData checks what an entry reads from error.data against the codes that reach it.
func (c *checker) checkErrorData(entry *place, codes []string, throws *thrown) {
	if throws.unbounded || len(codes) == 0 {
		return
	}
	entry.walk(func(p *place) {
		e, isExpr := p.value.(*program.Expr)
		if !isExpr {
			return
		}
		for _, chain := range e.Reads() {
			if len(chain) < 3 || chain[0] != "error" && chain[0] != "problem" || chain[1] != "data" {
				continue
			}
			for _, code := range codes {
				if fields := throws.codes[code].Get("properties").Object(); fields != nil && !fields.Has(chain[2]) && throws.codes[code].Get("additionalProperties").Value() != true {
					c.about(p.owner, 0).warn(undeclaredField, e.At, "CEL at '%s': '%s.data.%s' is not defined for %s (available: %s)%s",
						p, chain[0], chain[2], code, quoted(fields.Keys()), fault.Hint(chain[2], fields.Keys()))
				}
			}
		}
	})
}
