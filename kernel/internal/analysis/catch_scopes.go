package analysis

import (
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A `catches` list is for one handler, which its x-telo-catches-for names. If that is empty, it is a scope
// list: it gets what the lists of its resource's handlers leave, and what comes out of the resources
// behind a reference that has `throwsThrough`, as an API is behind its server.

// catchesFor returns the field whose errors a list catches, or "" for a scope list.
func catchesFor(list *place) string {
	if structured := asMap(list.annotation(catchesForKeyword)); structured != nil {
		return structured.Text("slot")
	}
	return list.annotationText(catchesForKeyword)
}

// raises reports whether the owner of a list sends it an error of its own, which it need not cover.
func raises(list *place, code string) bool {
	return slices.Contains(asMap(list.annotation(catchesForKeyword)).List("raises"), any(code))
}

func isScopeList(list *place) bool { return catchesFor(list) == "" }

func handlerOf(list *place) *place { return list.parent.at(catchesFor(list)) }

func throwsThrough(ref *place) bool {
	return slices.ContainsFunc(refAnnotations(ref.slot), func(annotation *value.Map) bool { return annotation.At("throwsThrough") == true })
}

// listsIn returns the `catches` lists of an object, written or not.
func (c *checker) listsIn(p *place) (lists []*place) {
	if p.object() != nil && p.slot != nil {
		for _, key := range c.catchLists.get(p.slot, func() []string { return catchListsIn(p.slot) }) {
			lists = append(lists, p.at(key))
		}
	}
	return lists
}

// thrownAt returns what can reach a list.
func (c *checker) thrownAt(list *place) *thrown {
	if isScopeList(list) {
		return c.thrownWithin(list.owner)
	}
	if handler := handlerOf(list); handler.value != nil {
		return c.thrownBy(handler.target(), list.owner.module())
	}
	return &thrown{}
}

// thrownWithin returns what all the handlers that a resource drives can throw.
func (c *checker) thrownWithin(s *subject) *thrown {
	if s == nil || s.Kind.Body != nil {
		return &thrown{untracked: true}
	}
	return c.driven.get(s, func() *thrown {
		c.driven.set(s, &thrown{})
		// The routes or mounts of a templated kind may come from its instance.
		result := &thrown{untracked: s.standing == inBody}
		for _, p := range s.places {
			for _, list := range c.listsIn(p) {
				if !isScopeList(list) {
					result.add(c.thrownAt(list))
				}
			}
			if throwsThrough(p) {
				result.add(c.thrownWithin(c.subjects[p.target()]))
			}
		}
		return result
	})
}

// coverage is the errors that are sure to be rendered: all, or those of some codes.
type coverage struct {
	all   bool
	codes map[string]bool
}

func (a coverage) or(b coverage) coverage {
	either := coverage{all: a.all || b.all, codes: map[string]bool{}}
	maps.Copy(either.codes, a.codes)
	maps.Copy(either.codes, b.codes)
	return either
}

func (a coverage) and(b coverage) coverage {
	both := a.or(b)
	both.all = a.all && b.all
	maps.DeleteFunc(both.codes, func(code string, _ bool) bool { return !a.all && !a.codes[code] || !b.all && !b.codes[code] })
	return both
}

// coverageOf returns the errors that a list catches. One that is computed or broken is assumed to catch
// all.
func (c *checker) coverageOf(list *place) coverage {
	_, computed := list.value.(*program.Expr)
	covered := coverage{all: computed, codes: map[string]bool{}}
	for _, entry := range list.items() {
		when := entry.at("when")
		covered.all = covered.all || entry.object() == nil || isCatchAll(entry) || c.brokenAt[when.position()]
		for _, code := range selectedCodes(when) {
			covered.codes[code] = true
		}
	}
	return covered
}

// coverageAround returns what a resource's own scope list covers, or that of every resource around it.
func (c *checker) coverageAround(s *subject) coverage {
	return c.coverages.get(s, func() coverage {
		c.coverages.set(s, coverage{})
		outer, isEnclosed := coverage{all: true}, false
		for _, ref := range c.referrers[s.Resource] {
			if throwsThrough(ref) {
				outer, isEnclosed = outer.and(c.coverageAround(ref.owner)), true
			}
		}
		outer.all = outer.all && isEnclosed
		for _, list := range c.listsIn(s.root) {
			if isScopeList(list) {
				outer = outer.or(c.coverageOf(list))
			}
		}
		return outer
	})
}
