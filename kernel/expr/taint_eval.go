package expr

import (
	"fmt"
	"slices"
)

// Trace describes the result of the expression. Its problems are the operators and calls that fail for
// every value that comes from outside.
func (e *Expr) Trace(scope TaintScope) (*Taint, []Problem) {
	t := tracer{checker: checker{tree: e.tree}}
	return t.trace(e.tree, scope), t.problems
}

// tracer evaluates an expression over taints in place of values. Of a checker it uses only the reports.
type tracer struct {
	checker
	// followed counts the nodes in the bodies of the functions that have been traced.
	followed int64
}

func taintOfKinds(kinds kind) *Taint { return Taint{kinds: kinds}.sealed() }

func (t *tracer) trace(n *node, scope TaintScope) *Taint {
	switch n.op {
	case opLiteral:
		return taintOfKinds(kindOf(n.value))
	case opIdent:
		return scope.Get(n.name)
	case opSelect, opIndex:
		holder := t.traceAll(n.args, scope)[0]
		if name, constant := n.key(); constant && (n.op == opSelect || kindOf(n.args[1].value) == kindString) {
			return holder.Field(name)
		}
		return holder.Member()
	case opCall:
		return t.traceCall(n, t.traceAll(n.args, scope), scope)
	case opList:
		return ListTaint(Either(t.traceAll(n.args, scope)...))
	case opMap:
		return t.traceMap(n, scope)
	case opLoop:
		return t.traceLoop(n, scope)
	case opBind:
		return t.trace(n.args[1], scope.With(n.variable, t.trace(n.args[0], scope)))
	case opAnd, opOr:
		t.trace(n.args[0], scope)
		t.trace(n.args[1], scope.assuming(n.args[0], n.op == opAnd))
		return taintOfKinds(kindBool)
	case opNegate:
		return t.trace(n.args[0], scope)
	case opBinary:
		return t.traceBinary(n, t.trace(n.args[0], scope), t.trace(n.args[1], scope), scope)
	case opTernary:
		t.trace(n.args[0], scope)
		return Either(t.trace(n.args[1], scope.assuming(n.args[0], true)), t.trace(n.args[2], scope.assuming(n.args[0], false)))
	case opText:
		return Taint{kinds: kindString, text: firstText(t.traceAll(n.args, scope))}.sealed()
	default:
		t.traceAll(n.args, scope)
		return taintOfKinds(kindBool)
	}
}

func (t *tracer) traceAll(nodes []*node, scope TaintScope) []*Taint {
	taints := make([]*Taint, len(nodes))
	for i, n := range nodes {
		taints[i] = t.trace(n, scope)
	}
	return taints
}

func firstText(taints []*Taint) *Origin {
	for _, t := range taints {
		if origin := t.FreeText(); origin != nil {
			return origin
		}
	}
	return nil
}

func (t *tracer) traceMap(n *node, scope TaintScope) *Taint {
	built := Taint{kinds: kindMap, fields: map[string]*Taint{}}
	var keys, rest []*Taint
	for pair := range slices.Chunk(n.args, 2) {
		if name, isText := keyText(pair[0].value); isText && pair[0].op == opLiteral {
			built.fields[name] = t.trace(pair[1], scope)
		} else {
			keys, rest = append(keys, t.trace(pair[0], scope)), append(rest, t.trace(pair[1], scope))
		}
	}
	built.text, built.rest = firstText(keys), Either(rest...)
	return built.sealed()
}

func keysOf(t *Taint) *Taint {
	if t == nil {
		return nil
	}
	return Taint{kinds: kindString, text: t.text}.sealed()
}

func (t *tracer) traceLoop(n *node, scope TaintScope) *Taint {
	over := t.trace(n.args[0], scope)
	var item *Taint
	switch {
	case over.possibleKinds()&kindList == 0:
		item = keysOf(over)
	case over != nil && over.text != nil && !over.opaque:
		item = Either(over.rest, keysOf(over))
	case over != nil:
		item = over.unlisted()
	}
	scope = scope.With(n.variable, item)
	switch first := t.trace(n.args[1], scope); {
	case n.name == "map" && len(n.args) == 2:
		return ListTaint(first)
	case n.name == "map":
		return ListTaint(t.trace(n.args[2], scope.assuming(n.args[1], true)))
	case n.name == "filter":
		return ListTaint(scope.assuming(n.args[1], true).Get(n.variable))
	}
	return taintOfKinds(kindBool)
}

func (t *tracer) traceBinary(n *node, left, right *Taint, scope TaintScope) *Taint {
	if !slices.Contains([]string{"+", "-", "*", "/", "%"}, n.name) {
		return taintOfKinds(kindBool)
	}
	result := Taint{kinds: arithmeticResult(left.possibleKinds(), n.name[0], right.possibleKinds())}
	for side, operand := range []*Taint{left, right} {
		if operand == nil || operand.outside == 0 {
			continue
		}
		kinds := []kind{left.possibleKinds(), right.possibleKinds()}
		kinds[side] = operand.outside
		outside := arithmeticResult(kinds[0], n.name[0], kinds[1])
		if outside == 0 && !scope.typeTested {
			t.reportOperand(n, side, operand, kinds[1-side])
			return nil
		}
		result.outside |= outside
	}
	if result.kinds&(kindString|kindBytes) != 0 {
		result.text = firstText([]*Taint{left, right})
	}
	if result.kinds&kindList != 0 {
		result.rest = Either(left.Member(), right.Member())
	}
	return result.sealed()
}

// reportOperand reports arithmetic that the operand on one side fails whenever it comes from outside.
func (t *tracer) reportOperand(n *node, side int, operand *Taint, other kind) {
	mended := *n
	mended.args = slices.Clone(n.args)
	convert := func(side int, to string) {
		argument := n.args[side]
		mended.args[side] = &node{op: opCall, name: to, args: []*node{argument}}
		if whole, isInt := argument.value.(int64); isInt && to == "double" {
			mended.args[side] = &node{op: opLiteral, value: float64(whole)}
		}
	}
	switch isNumber := operand.outside&^kindNull == kindDouble; {
	case other == kindString:
		convert(side, "string")
	case n.name == "%" && other == kindDouble:
		convert(side, "int")
		convert(1-side, "int")
	case other == kindInt && isNumber && n.name != "%" && (!operand.whole || n.name == "/"):
		convert(1-side, "double")
	case other == kindDouble:
		convert(side, "double")
	default:
		convert(side, "int")
	}
	message := fmt.Sprintf("no such overload for `%s`: %s; write `%s`", n, describeOutside(n.args[side], operand), &mended)
	t.report(Problem{Code: CodeTypeError, Message: message}, n, &mended)
}

func describeOutside(n *node, t *Taint) string {
	switch {
	case t.outside&^kindNull == kindDouble:
		return fmt.Sprintf("'%s' is a double, as is every number from a request or the environment, even a whole one", n)
	case t.outside == kindJSON:
		return fmt.Sprintf("'%s' comes from a request, where it may be text or a double, and never an int", n)
	}
	return fmt.Sprintf("'%s' is of type %s", n, t.outside)
}

// traceCall describes the result of a call. Some functions pass an argument on, and some, such as hashes,
// leave no free text. Any other that gives text or a collection is assumed to keep the free text of its
// arguments.
func (t *tracer) traceCall(n *node, args []*Taint, scope TaintScope) *Taint {
	if n.function() != nil {
		return t.traceFunction(n, args)
	}
	overloads := candidates(n)
	if isFallback(n) {
		return Either(args...)
	}
	var result kind
	for _, o := range overloads {
		result |= o.result
	}
	if len(overloads) == 0 || len(args) == 0 {
		return taintOfKinds(result)
	}
	if !scope.typeTested {
		t.checkArguments(n, overloads, args)
	}
	switch first := args[0]; n.name {
	case "dyn", "of", "value", "slice", "sort", "reverse", "distinct", "compact":
		return first
	case "default", "merge":
		return Either(args...)
	case "coalesce", "min", "max":
		return first.Member()
	case "keys":
		return ListTaint(keysOf(first))
	case "values":
		return ListTaint(first.Member())
	case "flatten":
		return ListTaint(Either(first.Member(), first.Member().Member()))
	case "enumerate":
		return ListTaint(MapTaint(map[string]*Taint{"value": first.Member()}))
	case "regexReplace":
		if removesMarks(n) {
			return taintOfKinds(result)
		}
	case "md5", "sha1", "sha256", "sha512", "hmac", "hex", "base64", "base64Encode", "bytesToBase64", "uuidv3", "uuidv5", "nowIso", "today", "avg",
		"dateIn", "isoIn", "fixed", "formatDuration":
		return taintOfKinds(result)
	}
	switch origin := firstText(args); {
	case origin == nil || result&(kindString|kindBytes|kindList|kindMap) == 0:
		return taintOfKinds(result)
	case result&(kindList|kindMap) == 0:
		return Taint{kinds: result, text: origin}.sealed()
	default:
		return Taint{text: origin, opaque: true}.sealed()
	}
}

// checkArguments reports an argument that no overload takes when it comes from outside.
func (t *tracer) checkArguments(n *node, overloads []*overload, args []*Taint) {
	for i, arg := range args {
		var taken kind
		for _, o := range overloads {
			taken |= o.params[i]
		}
		// A taint does not tell an optional from its content.
		if arg == nil || arg.outside == 0 || taken&(arg.outside|kindOptional) != 0 {
			continue
		}
		problem := Problem{Code: CodeTypeError, Message: fmt.Sprintf("%s() takes %s there, and %s", n.name, taken, describeOutside(n.args[i], arg))}
		var mended *node
		if taken&(kindInt|kindString) != 0 && arg.outside&(kindDouble|kindString) != 0 {
			mended = &node{op: opCall, name: "string", args: []*node{new(*n.args[i])}}
			if taken&kindInt != 0 {
				mended.name = "int"
			}
			problem.Message += fmt.Sprintf("; write `%s`", mended)
		}
		t.report(problem, n.args[i], mended)
	}
}
