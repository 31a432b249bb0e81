package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	jsonschema "github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func (c *checker) ident(n *node) inferred {
	for _, bound := range slices.Backward(c.locals) {
		if bound.name == n.name {
			return bound.typ
		}
	}
	if declared, found := c.env.Variables[n.name]; found {
		return declaredAs(declared, true)
	}
	if _, isType := typeNamed(n.name); isType {
		return plain(kindType)
	}
	if !c.env.AllowUnknown && n.name != "google" {
		c.undefined(n, n.name, slices.Sorted(maps.Keys(c.env.Variables)), Problem{Unseen: c.env.UnknownUnseen})
	}
	return plain(kindDyn)
}

// undefined completes and reports the problem of a name that is not among the known ones.
func (c *checker) undefined(n *node, name string, known []string, problem Problem) {
	var replacement *node
	if nearest := fault.Nearest(name, known); n.op != opIndex && isPlainName(nearest) {
		respelled := *n
		respelled.name, replacement = nearest, &respelled
	}
	problem.Subject = guardKey(n)
	problem.Code, problem.Message = CodeUnknownField, fmt.Sprintf("'%s' is not defined%s", n, alternatives(name, known))
	c.report(problem, n, replacement)
}

func (c *checker) access(n *node) inferred {
	holder, index := c.check(n.args[0]), kindString
	if n.op == opIndex {
		index = c.check(n.args[1]).kinds
	}
	if n.optional || holder.kinds == kindOptional {
		return container(kindOptional, plain(kindDyn))
	}
	holder.declared = c.behindRefs(holder.declared)
	if !c.readable(n, holder, index) {
		return plain(kindDyn)
	}
	name, constant := n.key()
	if index == kindString && constant && holder.items == nil {
		return c.field(n, holder.declared, name)
	}
	return c.item(holder)
}

// readable reports whether holder can be read into at all, and reports an unguarded null.
func (c *checker) readable(n *node, holder inferred, index kind) bool {
	operand, schema := n.args[0], holder.declared.schema()
	if name, _ := jsonschema.ValueType(schema); name == streamType {
		message := fmt.Sprintf("'%s' yields a stream, which has no members: pass it whole to a resource that reads it", operand)
		c.report(Problem{Code: CodeUnknownField, Message: message, Unseen: holder.declared.Loose, MayRun: c.probing}, nil, nil)
		return false
	}
	if c.probing {
		return true
	}
	if problem, found := c.unguarded(operand, holder.declared); found && slices.Contains(typeNames(schema), "null") {
		problem.Message = fmt.Sprintf("'%s' may be null: guard it, as in '%[1]s != null && …' or '%[1]s == null ? … : %s'", operand, n)
		c.report(problem, nil, nil)
	}
	switch {
	case holder.kinds&(kindList|kindMap|kindURL) == 0:
		const unseenByTelo = kindUint | kindBytes | kindTimestamp | kindDuration | kindType
		message := fmt.Sprintf("cannot index '%s', which is of type %s", operand, holder.kinds)
		c.report(Problem{Code: CodeTypeError, Message: message, Unseen: holder.kinds&unseenByTelo != 0}, nil, nil)
	case holder.kinds == kindList && index&kindNumber == 0:
		c.mistyped(fmt.Errorf("'%s' is a list, whose index must be int, got %s", operand, index))
	default:
		return true
	}
	return false
}

// unguarded returns a problem without a message if n may be null, and no condition around it rules that out.
func (c *checker) unguarded(n *node, declared Type) (Problem, bool) {
	seen := !declared.Loose && slices.Contains(typeNames(declared.schema()), "null")
	if (!seen && !declared.schema().Has(OmissibleKeyword)) || slices.Contains(c.guarded, guardKey(n)) {
		return Problem{}, false
	}
	return Problem{Code: CodeNullableAccess, Subject: guardKey(n), Unseen: !seen, MayRun: true}, true
}

// field returns the type of a field, and reports one that the holder's schema rules out.
func (c *checker) field(n *node, holder Type, name string) inferred {
	if holder.ValueType() == jsonschema.URLType {
		holder = Type{Schema: urlMembers(), Loose: holder.Loose}
	}
	schema := holder.schema()
	properties := schema.Map("properties")
	if property, found := properties.Get(name); found {
		child := holder.child(property)
		child.Loose = child.Loose || n.op == opIndex
		return declaredAs(child, holder.TypedFields)
	}
	additional := schema.At("additionalProperties")
	mayRun := func() bool { return c.probing || mayHave(schema, name) || c.tree.testsFor(name) }
	switch _, isSchema := additional.(*value.Map); {
	case holder.TypedFields && !c.probing:
		c.mistyped(fmt.Errorf("No such key: %s in '%s'%s", name, n.args[0], alternatives(name, properties.Keys()))) //nolint:staticcheck // Telo's phrase.
	case len(c.problems) >= maxProblems:
	case holder.TypedFields || properties == nil || additional == true || isSchema || schema.Has("patternProperties"):
	case !holder.Loose && n.op == opSelect:
		c.undefined(n, name, properties.Keys(), Problem{MayRun: mayRun()})
	case additional == false && !c.probing:
		c.undefined(n, name, properties.Keys(), Problem{Unseen: true, MayRun: mayRun()})
	}
	return plain(kindDyn)
}

// urlMembers returns the schema of what an expression can read of a URL.
func urlMembers() *value.Map {
	members := value.NewMap(len(value.URLMembers))
	for _, name := range value.URLMembers {
		members.Set(name, value.MapOf("type", "string"))
	}
	members.Set("port", value.MapOf("type", "integer"))
	members.Set("query", value.MapOf("type", "object"))
	return value.MapOf("type", "object", "properties", members, "additionalProperties", false)
}

// mayHave reports whether an object may have a field that its schema does not list.
func mayHave(schema *value.Map, name string) bool {
	return schema.At("additionalProperties") != false || schema.At(UnlistedKeyword) == true ||
		slices.Contains(schema.List(UnlistedKeyword), any(name))
}

// testsFor reports whether the tree asks if a field of this name exists, and so may read it only then.
func (n *node) testsFor(name string) bool {
	return n.contains(func(test *node) bool {
		return (test.op == opHas && test.args[0].name == name) || (test.op == opBinary && test.name == "in" && test.args[0].value == name)
	})
}

// item returns the type of an item of a list, or of any member of a map literal.
func (c *checker) item(holder inferred) inferred {
	if holder.items != nil {
		return *holder.items
	}
	list := c.behindRefs(holder.declared)
	return declaredAs(list.child(list.schema().At("items")), false).loosened()
}

// behindRefs follows a type's references. Telo does not do that when it checks an access, so the result is
// Loose if there was any.
func (c *checker) behindRefs(t Type) Type {
	target := c.env.follow(t)
	target.Loose = target.Loose || target.schema() != t.schema()
	return target
}

// assuming checks body under the assumption that condition had the given outcome, which may rule out nulls.
func (c *checker) assuming(condition *node, outcome bool, body *node) inferred {
	outer := c.guarded
	c.guarded = notNull(condition, outcome, outer)
	defer func() { c.guarded = outer }()
	return c.check(body)
}

// notNull adds to paths those that cannot be null if condition has the given outcome.
func notNull(condition *node, outcome bool, paths []string) []string {
	switch args := condition.args; {
	case condition.op == opNot:
		return notNull(args[0], !outcome, paths)
	case (condition.op == opAnd && outcome) || (condition.op == opOr && !outcome):
		return notNull(args[1], outcome, notNull(args[0], outcome, paths))
	case condition.op == opHas && outcome:
		return append(paths, guardKey(args[0].args[0]))
	case condition.op == opBinary && ((condition.name == "!=" && outcome) || (condition.name == "==" && !outcome)):
		for i, side := range args {
			if side.op == opLiteral && side.value == nil {
				return append(paths, guardKey(args[1-i]))
			}
		}
	}
	return paths
}

func guardKey(n *node) string { return strings.Join(n.path(), ".") }
