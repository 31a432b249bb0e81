package analysis

import (
	"cmp"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The flow pass finds where data from a request ends up. It interprets the application with taints (see
// expr.Taint) in place of values. It starts each resource without inputs, which brings a request to each
// route, and follows every call with what that call passes. A resource is thus judged once for each way in
// which it is called. So a helper that gets free text from one caller does not taint the result that it
// gives another.

const (
	maxFlowWork = 5_000_000
	// A resource is followed into itself maxReentries times, and a templated kind into maxNesting others.
	maxReentries = 2
	maxNesting   = 16
)

// flow is the state of the flow pass, which is a taint analysis.
type flow struct {
	*checker
	// environment holds the numbers that the application reads from the environment.
	environment map[string]*expr.Taint
	// parsesBodies is set if a resource of the application may parse a request's body, into any type.
	parsesBodies bool

	instances memo[instanceKey, *instance]
	results   memo[callKey, returned]
	reported  map[fault.Position]bool
	// thrown describes the errors that steps have thrown in the call or the `try` in hand.
	thrown *expr.Taint
	// depth counts the calls in progress.
	depth, work int
}

// instance is a resource as it is configured in one instance of the templated kind that holds it.
type instance struct {
	*subject
	// config has the holder's own fields in place of the expressions that only read them from `self`.
	config *place
	// holder is nil outside templated kinds.
	holder  *instance
	nesting int
	// active counts its calls in progress.
	active int
}

type instanceKey struct {
	resource *program.Resource
	holder   *instance
}

type callKey struct {
	callee *instance
	inputs uint64
}

// returned is what a call gives its caller.
type returned struct{ result, thrown *expr.Taint }

func (c *checker) checkFlow() {
	root := c.program.Root
	f := &flow{checker: c, reported: map[fault.Position]bool{}, environment: map[string]*expr.Taint{}}
	if root.IsApplication {
		f.environment["variables"], f.environment["ports"] = numbersAmong(root.Variables, root.Speaks(program.DeclaredIntegers)), numbersAmong(root.Ports, false)
	}
	for _, problem := range c.diagnostics.Errors() {
		f.reported[problem.At] = problem.Code == expr.CodeTypeError || f.reported[problem.At]
	}
	for _, referrers := range c.referrers {
		for _, ref := range referrers {
			f.parsesBodies = f.parsesBodies || isParser(ref)
		}
	}
	for _, s := range c.checked {
		if s.Block.Definition == nil {
			f.start(f.instanceOf(s.Resource, nil))
		}
	}
}

func numbersAmong(inputs []*program.Input, declaresIntegers bool) *expr.Taint {
	numbers := map[string]*expr.Taint{}
	for _, input := range inputs {
		// A port declares no type.
		switch name := cmp.Or(input.Declaration.Text("type"), "integer"); {
		case input.Declaration.Has("x-telo-type"):
		case name == "integer" && declaresIntegers:
			numbers[input.Name] = expr.IntegerTaint()
		case name == "integer" || name == "number":
			numbers[input.Name] = expr.NumberTaint(name == "integer")
		}
	}
	return expr.MapTaint(numbers)
}

func (f *flow) spend(work int) bool {
	f.work += work
	return f.work < maxFlowWork
}

// start follows a resource, and those of its body, as nothing has called them.
func (f *flow) start(i *instance) {
	if i == nil {
		return
	}
	f.thrown = nil
	f.call(i, nil)
	if body := i.Kind.Body; body != nil && body.Block.Module.Builtin == nil {
		for resource := range body.Block.All() {
			f.start(f.instanceOf(resource, i))
		}
	}
}

// instanceOf returns a resource, which may be nil, as it is reached from an instance. It returns nil for
// one that cannot be followed.
func (f *flow) instanceOf(resource *program.Resource, from *instance) *instance {
	s := f.subjects[resource]
	if s == nil || !f.spend(1) {
		return nil
	}
	definition := resource.Block.Definition
	if definition == nil {
		return f.instances.get(instanceKey{resource, nil}, func() *instance { return &instance{subject: s, config: s.root} })
	}
	holder := from
	for holder != nil && holder.Kind.Body != definition.Body {
		holder = holder.holder
	}
	if holder == nil || holder.nesting >= maxNesting {
		return nil
	}
	return f.instances.get(instanceKey{resource, holder}, func() *instance {
		f.spend(10 * (len(s.places) + len(holder.places)))
		config := *s.root
		config.value = withSelf(s.Config, holder.config.value)
		if s.Forwards {
			config.value = holder.config.value
		}
		return &instance{subject: s, config: &config, holder: holder, nesting: holder.nesting + 1}
	})
}

// withSelf hands on the fields of an instance as the kernel does, with their expressions unevaluated.
func withSelf(config, self any) any {
	handed, _ := value.Rewrite(config, func(leaf any) (any, bool, error) {
		e, isExpr := leaf.(*program.Expr)
		if !isExpr || e.SelfPath() == nil {
			return nil, false, nil
		}
		field := self
		for _, key := range e.SelfPath() {
			if t, isType := field.(*program.Type); isType {
				field, _ = t.Fields()
			}
			field = schema.AtPointer(field, key)
		}
		return field, true, nil
	})
	return handed
}

// call describes the result of calling an instance, which may be nil.
func (f *flow) call(callee *instance, inputs *expr.Taint) *expr.Taint {
	if callee == nil || callee.active >= maxReentries || f.depth >= value.MaxDepth || !f.spend(1+inputs.Size()) {
		return nil
	}
	if !inputs.IsFromOutside() {
		inputs = nil
	}
	called := f.results.get(callKey{callee, inputs.Fingerprint()}, func() (called returned) {
		callee.active++
		f.depth++
		called.thrown = f.catching(func() {
			called.result = visit{flow: f, in: callee}.perform(f.validate(inputs, typeDocument(callee.Input), false))
		})
		callee.active--
		f.depth--
		called.result = f.validate(called.result, typeDocument(callee.Output), true)
		return called
	})
	f.throw(called.thrown)
	return called.result
}

func (f *flow) throw(failure *expr.Taint) {
	if failure.FreeText() != nil && f.spend(failure.Size()+f.thrown.Size()) {
		f.thrown = expr.Either(f.thrown, failure)
	}
}

// catching does work, and describes what that throws.
func (f *flow) catching(work func()) *expr.Taint {
	outer := f.thrown
	f.thrown = nil
	work()
	caught := f.thrown
	f.thrown = outer
	return caught
}

func typeDocument(t *program.Type) any {
	if t == nil {
		return nil
	}
	return t.Document
}

// validate describes a value that has passed a schema.
func (f *flow) validate(t *expr.Taint, document any, convertsNumbers bool) *expr.Taint {
	return f.narrow(t, document, expr.Validation{ConvertsNumbers: convertsNumbers})
}

func (f *flow) narrow(t *expr.Taint, document any, validation expr.Validation) *expr.Taint {
	validation.Resolve = f.program.Resolve
	t = validation.Narrow(t, schema.Root(document))
	f.spend(validation.Work)
	return t
}

// isFirstAt reports whether nothing has been reported at a position, which several calls may reach.
func (f *flow) isFirstAt(at fault.Position) bool {
	first := !f.reported[at] && !f.brokenAt[at]
	f.reported[at] = true
	return first
}
