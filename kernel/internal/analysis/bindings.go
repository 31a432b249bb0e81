package analysis

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const bindingsKeyword = "x-telo-bindings-from"

// bindingSites says where a kind takes bindings, and which variables their names must leave alone.
type bindingSites struct {
	fields []string
	taken  map[string]bool
}

func (c *checker) bindingSitesOf(kind *program.Kind) bindingSites {
	return c.bindings.get(kind, func() bindingSites {
		sites := bindingSites{taken: map[string]bool{}}
		for _, slot := range kind.Slots().All() {
			annotation, _ := slot.Annotation(contextKeyword)
			if field := asMap(annotation).Text(bindingsKeyword); field != "" {
				if !slices.Contains(sites.fields, field) {
					sites.fields = append(sites.fields, field)
				}
				for _, name := range asMap(annotation).Map("properties").Keys() {
					sites.taken[name] = true
				}
			}
			if _, catches := slot.Annotation(errorContextKeyword); catches {
				sites.taken["error"] = true
			}
		}
		return sites
	})
}

func (c *checker) checkBindings(s *subject) {
	sites := c.bindingSitesOf(s.Kind)
	if sites.fields == nil {
		return
	}
	declared := s.root.at(sites.fields[0])
	report := c.about(s, documents|exported).enforcedIf(!declared.inherited)
	if len(sites.fields) > 1 {
		report.fail("BINDING_FIELD_AMBIGUOUS", declared.position(), "the kind's contexts take bindings from more than one field (%s); every %s must name the same",
			strings.Join(sites.fields, ", "), bindingsKeyword)
	}
	for _, entry := range s.Node.Get(declared.key).Entries() {
		switch name := entry.Key; {
		case sites.taken[name] || isGlobal(name) || (name == "steps" && !c.stepsOf(s).Loose):
			report.fail("BINDING_NAME_RESERVED", entry.At, "binding '%s' shadows a variable that is in scope here, and would never be read; rename it", name)
		case isKeyword(name):
			report.fail("BINDING_NAME_RESERVED", entry.At, "binding '%s' is a CEL keyword, which no expression can read; rename it", name)
		case !c.brokenAt[entry.At]:
			report.checkValueName("binding name", name, entry.At)
		}
	}
	visitCycles(declared.object(), func(cycle []string) {
		report.fail("BINDING_CYCLE", s.Node.Locate(declared.key, cycle[0]), "'%s' has a cycle: %s → %s", declared, trail(cycle), cycle[0])
	})
}

// visitCycles visits the cycles of bindings that read each other. Those that share a binding count
// as one.
func visitCycles(bindings *value.Map, found func(cycle []string)) {
	var path []string
	// depth is one more than a binding's index in path, and negative once it is done with.
	depth := map[string]int{}
	var visit func(name string)
	visit = func(name string) {
		if depth[name] > 0 {
			found(path[depth[name]-1:])
			for _, member := range path[depth[name]-1:] {
				depth[member] = -1
			}
		}
		if depth[name] != 0 || !bindings.Has(name) {
			return
		}
		path = append(path, name)
		depth[name] = len(path)
		for leaf := range value.Leaves(bindings.At(name)) {
			if e, isExpr := leaf.(*program.Expr); isExpr {
				for _, chain := range e.Reads() {
					visit(chain[0])
				}
			}
		}
		path, depth[name] = path[:len(path)-1], -1
	}
	for _, name := range bindings.Keys() {
		visit(name)
	}
}
