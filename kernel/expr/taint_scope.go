package expr

import (
	"maps"
	"slices"
)

// TaintScope holds the taints of the variables at some place. The zero TaintScope has none.
type TaintScope struct {
	variables map[string]*Taint
	// typeTested is set under a condition that calls type(), where a value may have fewer types than its
	// taint says.
	typeTested bool
}

// Get returns the taint of a variable.
func (s TaintScope) Get(name string) *Taint { return s.variables[name] }

// With returns the scope with one more variable.
func (s TaintScope) With(name string, t *Taint) TaintScope {
	variables := make(map[string]*Taint, len(s.variables)+1)
	maps.Copy(variables, s.variables)
	variables[name] = t
	s.variables = variables
	return s
}

// Either returns the scope after one of several ways has been taken.
func (s TaintScope) Either(others ...TaintScope) TaintScope {
	for _, other := range others {
		s.typeTested = s.typeTested || other.typeTested
		for name, t := range other.variables {
			s = s.With(name, either(s.Get(name), t))
		}
	}
	return s
}

// Assuming returns the scope in which a condition has had the given outcome. Text that has been found
// equal to one of the application's own, or to match a strict pattern, is no longer free.
func (s TaintScope) Assuming(condition *Expr, outcome bool) TaintScope {
	return s.assuming(condition.tree, outcome)
}

func (s TaintScope) assuming(condition *node, outcome bool) TaintScope {
	s.typeTested = s.typeTested || condition.contains(func(n *node) bool { return n.op == opCall && n.name == "type" })
	for _, path := range s.closedBy(condition, outcome) {
		s = s.Closing(path)
	}
	return s
}

// Closing returns the scope in which the value at a path, which may be nil, is one of a fixed few.
func (s TaintScope) Closing(path []string) TaintScope {
	if path == nil || s.at(path).FreeText() == nil {
		return s
	}
	return s.With(path[0], closedAt(s.Get(path[0]), path[1:]))
}

func closedAt(t *Taint, path []string) *Taint {
	if len(path) == 0 {
		return nil
	}
	return t.With(path[0], closedAt(t.Field(path[0]), path[1:]))
}

func (s TaintScope) at(path []string) *Taint {
	t := s.Get(path[0])
	for _, name := range path[1:] {
		t = t.Field(name)
	}
	return t
}

// closedBy returns the paths that hold no free text if a condition has the given outcome. Some may be nil.
func (s TaintScope) closedBy(condition *node, outcome bool) [][]string {
	switch args := condition.args; {
	case condition.op == opNot:
		return s.closedBy(args[0], !outcome)
	case condition.op == opAnd || condition.op == opOr:
		left, right := s.closedBy(args[0], outcome), s.closedBy(args[1], outcome)
		if bothHold := (condition.op == opAnd) == outcome; bothHold {
			return slices.Concat(left, right)
		}
		return slices.DeleteFunc(left, func(path []string) bool {
			return !slices.ContainsFunc(right, func(other []string) bool { return slices.Equal(path, other) })
		})
	case condition.op == opBinary && ((condition.name == "==" && outcome) || (condition.name == "!=" && !outcome)):
		if s.readsFreeText(args[1]) {
			args = []*node{args[1], args[0]}
		}
		if !s.readsFreeText(args[1]) {
			return [][]string{testedPath(args[0])}
		}
	case !outcome:
	case condition.op == opBinary && condition.name == "in" && !s.readsFreeText(args[1]),
		condition.op == opCall && condition.name == "uuidValidate" && len(args) == 1,
		condition.op == opCall && condition.name == "matches" && len(args) == 2 && isStrictPattern(as[string](args[1].value)):
		return [][]string{testedPath(args[0])}
	}
	return nil
}

// testedPath returns the path that a condition learns about by testing n. A change of case or a trim
// hides nothing of it that matters.
func testedPath(n *node) []string {
	for n.op == opCall && len(n.args) == 1 && slices.Contains([]string{"lower", "upper", "lowerAscii", "upperAscii", "trim"}, n.name) {
		n = n.args[0]
	}
	return n.path()
}

func (s TaintScope) readsFreeText(n *node) bool {
	if path := n.path(); path != nil {
		return s.at(path).FreeText() != nil
	}
	return slices.ContainsFunc(n.args, s.readsFreeText)
}
