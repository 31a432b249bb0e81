package expr

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	maxSuggestions = 5
	// The budget of trying one call's literals.
	probeWork, probeBytes = 1_000_000, 1 << 20
)

func (c *checker) call(n *node) inferred {
	if n.function() != nil {
		return c.functionCall(n)
	}
	overloads := candidates(n)
	if len(overloads) == 0 && !isFallback(n) {
		problem, replacement := explainCall(n)
		c.report(problem, n, replacement)
		c.checkAll(n.args)
		return plain(kindDyn)
	}
	args := c.checkAll(n.args)
	if isFallback(n) {
		return c.fallback(n, args[0], args[1])
	}
	kinds := make([]kind, len(args))
	for i, arg := range args {
		kinds[i] = arg.kinds
	}
	c.checkLiterals(n, overloads[0])
	// Telo does not look at the arguments of a method whose receiver is dyn.
	unchecked := n.method && kinds[0] == kindDyn
	var results []inferred
	for _, o := range overloads {
		if unchecked || o.mayAccept(kinds) {
			results = append(results, container(o.result, plain(o.items)))
		}
	}
	if len(results) == 0 {
		return c.mistyped(errNoOverload(n, kinds))
	}
	return unified(results)
}

func (o *overload) mayAccept(kinds []kind) bool {
	for i, k := range kinds {
		if o.params[i]&k == 0 {
			return false
		}
	}
	return true
}

// checkLiterals runs a function on the arguments that a call writes out, with its probe for the others.
func (c *checker) checkLiterals(n *node, o *overload) {
	if o.probe == nil {
		return
	}
	args := slices.Clone(o.probe[:len(n.args)])
	for i, arg := range n.args {
		if arg.op == opLiteral && kindOf(arg.value)&o.params[i] != 0 {
			args[i] = arg.value
		}
	}
	run := o.run
	if o.perSite != nil {
		run = o.perSite()
	}
	f := newFrame(WithBudget(context.Background(), NewBudget(probeWork, probeBytes)), nil, 0)
	_, err := run(f, args)
	if f.finish() == nil && err != nil && fault.CodeOf(err) != fault.LimitExceeded {
		c.report(Problem{Code: CodeInvalidArgument, Message: (&callError{call: n, problem: err}).Error()}, nil, nil)
	}
}

func (c *checker) fallback(n *node, receiver, other inferred) inferred {
	if receiver.kinds&kindOptional == 0 {
		return c.mistyped(errNotOptional(n, receiver.kinds))
	}
	if n.name == "or" {
		return plain(kindOptional)
	}
	return unified([]inferred{receiver.content(), other})
}

// explainCall says why no overload has the name, form and arity of a call. It also returns the
// call that was meant, if that is clear.
func explainCall(call *node) (Problem, *node) {
	if usage := macroUsage(call.name); usage != "" {
		return Problem{Code: CodeTypeError, Message: fmt.Sprintf("%s() has invalid arguments; write it like %s", call.name, usage)}, nil
	}
	if len(catalog()[call.name]) == 0 {
		return explainUnknown(call)
	}
	turned := *call
	turned.method = !call.method
	if len(candidates(&turned)) == 0 {
		message := fmt.Sprintf("found no matching overload for '%s'; %s", call, signatures(call.name))
		return Problem{Code: CodeTypeError, Message: message}, nil
	}
	form := "a method, not a global function"
	if call.method {
		form = "a global function, not a method"
	}
	message := fmt.Sprintf("`%s` is %s: write %s in place of %s", call.name, form, &turned, call)
	return Problem{Code: CodeWrongCallForm, Message: message}, &turned
}

func macroUsage(name string) string {
	switch {
	case name == "has":
		return "has(a.b), or 'b' in a"
	case name == "bind":
		return "cel.bind(name, value, body)"
	case name == "or" || name == "orValue":
		return "a.?b." + name + "(fallback)"
	case isLoop(name):
		return "list." + name + "(item, expression)"
	}
	return ""
}

func explainUnknown(call *node) (Problem, *node) {
	// Only a function that could stand here as it is makes a useful suggestion.
	var usable, near []string
	renamed := *call
	for _, renamed.name = range slices.Sorted(maps.Keys(catalog())) {
		if len(candidates(&renamed)) == 0 {
			continue
		}
		usable = append(usable, renamed.name)
		known, written := strings.ToLower(renamed.name), strings.ToLower(call.name)
		if strings.HasPrefix(known, written) || strings.HasPrefix(written, known) {
			near = append(near, renamed.name)
		}
	}
	if nearest := fault.Nearest(call.name, usable); len(near) == 0 && nearest != "" {
		near = []string{nearest}
	}
	noun := "function"
	if call.method {
		noun = "method"
	}
	problem := Problem{Code: CodeUnknownFunction, Subject: call.name, Message: fmt.Sprintf("there is no %s `%s`", noun, call.name)}
	if len(near) > 0 {
		problem.Message += fmt.Sprintf("; did you mean `%s`?", strings.Join(near[:min(len(near), maxSuggestions)], "` or `"))
	}
	if len(near) != 1 {
		return problem, nil
	}
	renamed.name = near[0]
	return problem, &renamed
}
