package analysis

import (
	"iter"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// unknown stands in a rule's data for what only running will tell, as an expression does.
func unknown() any { return &program.Expr{} }

// asData returns the resource as a rule sees it.
func (s *subject) asData() any {
	if s.data == nil {
		s.data = asData(s.enveloped(s.Config))
	}
	return s.data
}

func (s *subject) enveloped(config *value.Map) *value.Map {
	metadata := s.Node.Get("metadata").Object().With("name", s.Name).With("module", s.module().Name)
	return config.Merge(value.MapOf("kind", s.KindName, "metadata", metadata))
}

func isDeclaration(data any) bool {
	return asMap(data).Has("kind") && asMap(data).Map("metadata").Has("module")
}

// asData replaces references by their kinds and names, and types by their schemas. Expressions stay.
func asData(config any) any {
	data, _ := value.Rewrite(config, func(leaf any) (any, bool, error) {
		switch leaf := leaf.(type) {
		case *program.Ref:
			if leaf.Target == nil {
				return nil, true, nil
			}
			return value.MapOf("kind", leaf.Target.KindName, "name", leaf.Target.Name), true, nil
		case *program.Type:
			return value.MapOf("name", leaf.Name, "schema", leaf.Document), true, nil
		case *program.Scope:
			declared := make([]any, len(leaf.Block.Resources))
			for i, resource := range leaf.Block.Resources {
				declared[i] = resource.Node.Value()
			}
			return declared, true, nil
		}
		return nil, false, nil
	})
	return data
}

// resolver makes a rule's data with some references replaced by the declarations that they name.
type resolver struct {
	*checker
	// refused is set once a reference has led to a resource that is reported already, and that the
	// rule's author never had in mind.
	refused bool
}

// declaration resolves the references that lie on the trails, or all of them.
func (r *resolver) declaration(s *subject, along trails, all bool) any {
	if len(along) == 0 && !all {
		return s.asData()
	}
	return s.enveloped(asMap(r.resolve(s.Config, along, all)))
}

func (r *resolver) resolve(config any, along trails, all bool) any {
	all = all || along.ended()
	if (len(along) == 0 && !all) || expr.Spend(r.budgeted(), 1+int64(len(along)), 32) != nil {
		return asData(config)
	}
	switch config := config.(type) {
	case *program.Ref:
		return r.follow(config, along)
	case *value.Map:
		resolved := value.NewMap(config.Len())
		for key, member := range config.All() {
			resolved.Set(key, r.resolve(member, along.after(key), all))
		}
		return resolved
	case []any:
		resolved := make([]any, len(config))
		for i, item := range config {
			resolved[i] = r.resolve(item, along.after(strconv.Itoa(i)), all)
		}
		return resolved
	}
	return asData(config)
}

func (r *resolver) follow(ref *program.Ref, along trails) any {
	target := r.subjects[ref.Target]
	if target == nil {
		return unknown()
	}
	if r.broken[target.Name] || (ref.Slot != nil && len(ref.Slot.Kinds) > 0 && !accepts(r.kindsOf(ref.Slot), target.Kind)) {
		r.refused = true
	}
	// A trail goes on only by a key of its own, so that a group never runs round a cycle of references.
	onward := slices.DeleteFunc(slices.Clone(along), func(rest pointer) bool {
		return len(rest) == 0 || slices.ContainsFunc(rest, func(step pointerStep) bool { return step.group != nil })
	})
	return r.declaration(target, onward, false)
}

// members iterates over the items of a list, or the values of a map, with their keys.
func members(data any) iter.Seq2[string, any] {
	list, isList := data.([]any)
	if !isList {
		return asMap(data).All()
	}
	return func(yield func(string, any) bool) {
		for i, item := range list {
			if !yield(strconv.Itoa(i), item) {
				return
			}
		}
	}
}

// usesUnknown reports whether the rule's verdict may depend on what only running will tell. Once the
// budget is spent it says no, and leaves it to the evaluation to report that.
func (t ruleRun) usesUnknown(variables *value.Map) bool {
	return slices.ContainsFunc(t.uses, func(use expr.Use) bool {
		return t.happens(use, variables) && t.reachesUnknown(variables, use.Path, use.Depth)
	})
}

// happens reports whether the condition may get as far as a use.
func (t ruleRun) happens(use expr.Use, variables *value.Map) bool {
	return !slices.ContainsFunc(use.OnlyIf, func(path []string) bool {
		return variables.Has(path[0]) && schema.AtPointer(variables, path...) == nil && !t.reachesUnknown(variables, path, expr.Surface)
	})
}

func (t ruleRun) reachesUnknown(data any, path []string, depth expr.Depth) bool {
	if _, computed := data.(*program.Expr); computed || expr.Spend(t.spending, 1, 0) != nil {
		return computed
	}
	switch {
	case len(path) > 0 && path[0] != expr.AnyMember && path[0] != expr.AnyItem:
		return t.reachesUnknown(schema.AtPointer(data, path[0]), path[1:], depth)
	case len(path) > 0 && path[0] == expr.AnyItem && !isList(data):
		return false
	case len(path) == 0 && (depth == expr.Surface || (depth == expr.Compared && isDeclaration(data))):
		return false
	}
	for _, member := range members(data) {
		if t.reachesUnknown(member, path[min(len(path), 1):], depth) {
			return true
		}
	}
	return false
}
