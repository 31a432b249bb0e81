package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// callSite picks among the overloads of one call by the kinds of its arguments.
type callSite struct {
	node      *node
	args      []code
	overloads []*overload
}

// call lowers a call. One that has no overload still compiles, and fails when it is evaluated; Check
// reports it before that.
func (l *lowerer) call(n *node) code {
	if n.function() != nil {
		return l.functionCall(n)
	}
	if isFallback(n) {
		return l.fallback(n)
	}
	site := &callSite{node: n, args: l.lowerAll(n.args), overloads: candidates(n)}
	if len(site.overloads) == 0 {
		failure := sync.OnceValue(func() error {
			problem, _ := explainCall(n)
			return errors.New(problem.Message)
		})
		return code{run: func(*frame) (any, error) { return nil, failure() }}
	}
	foldable := true
	for i, o := range site.overloads {
		foldable = foldable && !o.varies && o.perSite == nil
		if o.perSite != nil {
			own := *o
			own.run, site.overloads[i] = o.perSite(), &own
		}
	}
	c := site.specialized()
	if !foldable {
		return c
	}
	return fold(c, site.args...)
}

func (s *callSite) run(f *frame) (any, error) { return s.finish(f, 0) }

// finish evaluates the arguments that are not on the stack yet, and calls the first overload that accepts
// them. The arguments live on the frame's stack, so a call allocates no slice.
func (s *callSite) finish(f *frame, pushed int) (any, error) {
	base := len(f.stack) - pushed
	defer f.pop(base)
	for i := pushed; i < len(s.args); i++ {
		v, err := s.args[i].run(f)
		if err != nil {
			return nil, err
		}
		f.stack = append(f.stack, v)
	}
	args := f.stack[base:]
	for _, o := range s.overloads {
		if o.accepts(args) {
			result, err := o.invoke(f, args)
			if err != nil {
				return nil, s.explain(f, err)
			}
			return result, nil
		}
	}
	kinds := make([]kind, len(args))
	for i, arg := range args {
		kinds[i] = kindOf(arg)
	}
	return nil, errNoOverload(s.node, kinds)
}

// explain adds the call to a function's own complaint. Limits, deferrals and cancellation pass unchanged.
func (s *callSite) explain(f *frame, err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || f.ctx.Err() != nil {
		return err
	}
	return &callError{call: s.node, problem: err}
}

func (o *overload) accepts(args []any) bool {
	for i, arg := range args {
		if o.params[i]&kindOf(arg) == 0 {
			return false
		}
	}
	return true
}

// invoke runs the function. Unless that does its own accounting, it is charged for the sizes of its
// arguments and its result.
func (o *overload) invoke(f *frame, args []any) (result any, err error) {
	for i, arg := range args {
		if o.params[i] == kindMap {
			args[i], err = asMap(arg)
		}
		if err == nil && !o.meters {
			err = f.chargeReading(args[i])
		}
		if err != nil {
			return nil, err
		}
	}
	result, err = o.run(f, args)
	if err == nil && !o.meters {
		err = f.chargeMaking(result)
	}
	if err != nil {
		return nil, err
	}
	if o.cuts {
		return f.unshare(result, args[0])
	}
	return result, nil
}

func (f *frame) chargeReading(v any) error {
	switch v := v.(type) {
	case string:
		return f.scan(len(v))
	case []byte:
		return f.scan(len(v))
	case []any:
		return f.charge(int64(len(v)))
	case *value.Map:
		return f.charge(int64(v.Len()))
	}
	return nil
}

func (f *frame) chargeMaking(v any) error {
	switch v := v.(type) {
	case string:
		return f.makeText(len(v))
	case []byte:
		return f.makeText(len(v))
	case []any:
		return f.makeList(len(v))
	}
	return nil
}

func errNoOverload(call *node, kinds []kind) error {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.String()
	}
	receiver := ""
	if call.method {
		receiver, names = names[0]+".", names[1:]
	}
	return fmt.Errorf("found no matching overload for '%s%s(%s)'; %s", receiver, call.name, strings.Join(names, ", "), signatures(call.name))
}

func signatures(name string) string {
	var all []string
	for _, o := range catalog()[name] {
		all = append(all, o.signature)
	}
	return "the signatures are: " + strings.Join(slices.Compact(all), "; ")
}
