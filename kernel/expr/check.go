package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// The codes of problems.
const (
	CodeSyntaxError          = "CEL_SYNTAX_ERROR"
	CodeTypeError            = "CEL_TYPE_ERROR"
	CodeTypeArgumentMismatch = "CEL_TYPE_ARGUMENT_MISMATCH"
	CodeUnknownField         = "CEL_UNKNOWN_FIELD"
	CodeUnknownFunction      = "CEL_UNKNOWN_FUNCTION"
	CodeWrongCallForm        = "CEL_WRONG_CALL_FORM"
	CodeInvalidArgument      = "CEL_INVALID_ARGUMENT"
	CodeNullableAccess       = "CEL_NULLABLE_ACCESS"
)

// One expression reports no more problems than this, since each may carry a copy of it.
const maxProblems = 20

// Problem is something wrong that was found without evaluating.
type Problem struct {
	Code, Message string
	// Subject is the path that is undefined or may be null, or the name of a function that is unknown.
	Subject string
	// Fix, if not empty, is source to replace the whole of Expr.Source with.
	Fix string
	// Unseen marks a mistake that Telo's own checker does not report, so a manifest that has it may be in
	// use.
	Unseen bool
	// MayRun marks a mistake that need not make the evaluation fail.
	MayRun bool
}

// Env describes the place where an expression stands.
type Env struct {
	Variables map[string]Type
	// AllowUnknown makes every other variable dyn, rather than a problem.
	AllowUnknown bool
	// UnknownUnseen is set where Telo does not look for other variables.
	UnknownUnseen bool
	// Resolve, which may be nil, returns the documents that references name.
	Resolve schema.Resolver
}

// Check returns the type of the result, and what is wrong with the expression.
//
// As in Telo, operators and calls know the types of literals, of results, of variables and of
// TypedFields, and take any deeper field for dyn. Trace knows more of the values that come from outside.
func (e *Expr) Check(env Env) (result Type, problems []Problem) {
	c := checker{env: env, tree: e.tree}
	result = c.check(e.tree).export()
	return result, c.problems
}

// CheckCondition compiles and checks source that must give a bool, such as the rule of a type.
func CheckCondition(source string, env Env) []Problem {
	e, err := Compile(source)
	if err != nil {
		return []Problem{CompileProblem(err)}
	}
	return e.CheckCondition(env)
}

// CheckCondition checks an expression that must give a bool.
func (e *Expr) CheckCondition(env Env) []Problem {
	result, problems := e.Check(env)
	if result.kinds != 0 && result.kinds&kindBool == 0 {
		problems = append(problems, Problem{Code: CodeTypeError, Message: fmt.Sprintf("a condition must be bool, got %s", result.kinds)})
	}
	return problems
}

// CompileProblem turns an error of Compile, CompileText or Split into a problem.
func CompileProblem(err error) Problem {
	if _, ok := errors.AsType[*SyntaxError](err); ok {
		return Problem{Code: CodeSyntaxError, Message: err.Error()}
	}
	return Problem{Code: fault.CodeOf(err), Message: err.Error()}
}

// checker infers the type of each node of an expression, and collects the problems.
type checker struct {
	env    Env
	tree   *node
	locals []local
	// guarded holds the paths that are known not to be null at this point.
	guarded []string
	// probing is set inside has(), where a field may well be absent.
	probing  bool
	problems []Problem
}

type local struct {
	name string
	typ  inferred
}

// report adds a problem. If replacement is not nil, putting it in place of n mends it.
func (c *checker) report(problem Problem, n, replacement *node) {
	repeated := slices.ContainsFunc(c.problems, func(p Problem) bool { return p.Message == problem.Message })
	if repeated || len(c.problems) >= maxProblems {
		return
	}
	if replacement != nil && c.tree.op != opText {
		problem.Fix = c.tree.rewritten(n, replacement)
	}
	c.problems = append(c.problems, problem)
}

// mistyped reports a type error. Its result is dyn, so that one mistake is reported once.
func (c *checker) mistyped(err error) inferred {
	c.report(Problem{Code: CodeTypeError, Message: err.Error()}, nil, nil)
	return plain(kindDyn)
}

// doubtful is mistyped for types that disagree, but whose evaluation may still succeed.
func (c *checker) doubtful(err error) inferred {
	c.report(Problem{Code: CodeTypeError, Message: err.Error(), MayRun: true}, nil, nil)
	return plain(kindDyn)
}

func (c *checker) check(n *node) inferred {
	switch n.op {
	case opLiteral:
		return plain(kindOf(n.value))
	case opIdent:
		return c.ident(n)
	case opSelect, opIndex:
		return c.access(n)
	case opHas:
		outer := c.probing
		c.probing = true
		c.check(n.args[0])
		c.probing = outer
		return plain(kindBool)
	case opCall:
		return c.call(n)
	case opList:
		return container(kindList, unified(c.checkAll(n.args)))
	case opMap:
		return c.entries(n)
	case opLoop:
		return c.loop(n)
	case opBind:
		c.locals = append(c.locals, local{n.variable, c.check(n.args[0]).loosened()})
		defer c.leave()
		return c.check(n.args[1])
	case opAnd, opOr:
		c.condition(n, c.check(n.args[0]))
		return c.condition(n, c.assuming(n.args[0], n.op == opAnd, n.args[1]))
	case opNot:
		return c.condition(n, c.check(n.args[0]))
	case opNegate:
		return c.negate(n)
	case opBinary:
		return c.binary(n)
	case opTernary:
		return c.ternary(n)
	default:
		return c.text(n)
	}
}

func (c *checker) checkAll(nodes []*node) []inferred {
	types := make([]inferred, len(nodes))
	for i, n := range nodes {
		types[i] = c.check(n)
	}
	return types
}

func (c *checker) leave() { c.locals = c.locals[:len(c.locals)-1] }

func (c *checker) entries(n *node) inferred {
	var members []inferred
	for pair := range slices.Chunk(c.checkAll(n.args), 2) {
		members = append(members, pair[1])
	}
	return container(kindMap, unified(members))
}

func (c *checker) condition(user *node, t inferred) inferred {
	if t.kinds&kindBool == 0 {
		c.mistyped(errNotBool(user.name, t.kinds))
	}
	return plain(kindBool)
}

func (c *checker) negate(n *node) inferred {
	operand := c.check(n.args[0]).kinds
	if operand&(kindInt|kindDouble) == 0 {
		return c.mistyped(errNotSigned(operand))
	}
	return plain(operand)
}

func (c *checker) binary(n *node) inferred {
	left, right := c.check(n.args[0]), c.check(n.args[1])
	shared := left.kinds & right.kinds
	numbers := left.kinds&kindNumber != 0 && right.kinds&kindNumber != 0
	result := plain(kindBool)
	var valid bool
	switch n.name {
	case "==", "!=":
		if shared == 0 && !numbers && (left.kinds|right.kinds)&kindNull == 0 {
			return c.doubtful(errOperands(left.kinds, n.name, right.kinds))
		}
		valid = true
	case "<", "<=", ">", ">=":
		valid = shared&kindOrdered != 0 || numbers
	case "in":
		valid = right.kinds&(kindList|kindMap) != 0
	default:
		kinds := arithmeticResult(left.kinds, n.name[0], right.kinds)
		result, valid = plain(kinds), kinds != 0
	}
	if !valid {
		return c.mistyped(errOperands(left.kinds, n.name, right.kinds))
	}
	return result
}

func (c *checker) ternary(n *node) inferred {
	c.condition(n, c.check(n.args[0]))
	then, otherwise := c.assuming(n.args[0], true, n.args[1]), c.assuming(n.args[0], false, n.args[2])
	if !unifiable(then, otherwise) {
		return c.doubtful(fmt.Errorf("the branches of '?:' must have the same type, got %s and %s", then.kinds, otherwise.kinds))
	}
	return unified([]inferred{then, otherwise})
}

func (c *checker) loop(n *node) inferred {
	over := c.check(n.args[0])
	item := plain(kindDyn)
	switch {
	case over.kinds&(kindList|kindMap) == 0:
		c.mistyped(errNotIterable(n, over.kinds))
	case over.kinds != kindMap:
		item = c.item(over)
	}
	c.locals = append(c.locals, local{n.variable, item})
	defer c.leave()
	first := c.check(n.args[1])
	if n.name == "map" && len(n.args) == 2 {
		return container(kindList, first)
	}
	result := c.condition(n, first)
	switch n.name {
	case "map":
		return container(kindList, c.assuming(n.args[1], true, n.args[2]))
	case "filter":
		return container(kindList, item)
	}
	return result
}
