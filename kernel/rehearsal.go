package kernel

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Rehearsal turns a boot into a dry run, which finds out what a real one would declare. `kubectl telo plan`
// uses it.
//
// Every configuration is evaluated, but only the controllers of the listed modules run. Any other resource
// gets a stand-in, which opens nothing and cannot be called. What it would have published is an unknown
// (see [Unknown]), and so is the result of any expression that depends on one.
type Rehearsal struct {
	// Modules names the built-in modules whose controllers run.
	Modules []string
	// Variable returns the unknown for a variable of the environment that could not be read, or "".
	Variable func(name string) string
	// Skipped is called for a resource whose controller should have run, but that got a stand-in because
	// its configuration depends on an unknown.
	Skipped func(r *Resource, cause error)
	// Derived collects every text that an expression computes from a secret, so that the host can hide
	// those too.
	Derived Redactor

	// unknowns counts the evaluations that have given an unknown.
	unknowns atomic.Int64
}

// standIn is the instance of a resource whose controller does not run.
type standIn struct{ NoInit }

func (standIn) Snapshot() (*value.Map, error) { return value.MapOf(UnknownFields, NewUnknown()), nil }

// interceptor returns what replaces the evaluation of expressions in a rehearsal. It is nil for a real
// boot, where h is nil.
func (h *Rehearsal) interceptor(secrets *Redactor) expr.Interceptor {
	if h == nil {
		return nil
	}
	return func(e *expr.Expr, scope *expr.Scope, evaluate func() (any, error)) (any, error) {
		result, err := evaluateKnown(e, scope, evaluate)
		if HoldsUnknown(result) {
			h.unknowns.Add(1)
		} else if text, isText := result.(string); isText && readsSecret(e, scope, secrets, &h.Derived) {
			h.Derived.Add(text)
		}
		return result, err
	}
}

// readsSecret reports whether any value that an expression reads holds a secret of one of the redactors.
func readsSecret(e *expr.Expr, scope *expr.Scope, redactors ...*Redactor) bool {
	for _, chain := range e.Paths() {
		read, _ := readKnown(scope, chain)
		for leaf := range value.Leaves(withObjectsExpanded(read)) {
			// In quotes, a short secret is not taken for a common word.
			text := `"` + scalarText(leaf) + `"`
			if slices.ContainsFunc(redactors, func(r *Redactor) bool { return r.Text(text) != text }) {
				return true
			}
		}
	}
	return false
}

// input returns the unknown for an input whose variable could not be read.
func (h *Rehearsal) input(input *program.Input) (unknown string, isUnknown bool) {
	if h == nil || input.Env == "" {
		return "", false
	}
	variable := h.Variable(input.Env)
	return Unknown(variable, string(asJSON(input.Declaration))), variable != ""
}

// construct is Resource.construct in a rehearsal. If a controller fails after it was given an unknown, a
// real boot might succeed, so the resource is skipped and not reported as failed.
func (h *Rehearsal) construct(ctx context.Context, r *Resource, controller Controller) error {
	before := h.unknowns.Load()
	if err := r.configure(ctx); err != nil && !r.configureDespiteUnknowns(ctx) {
		return err
	}
	r.instance = standIn{}
	if !h.runs(r.node) {
		return nil
	}
	// An effect's key may be made of the name.
	if IsUnknown(r.Identity()) || IsUnknown(r.config.At("when")) && !r.node.isImportOrBody() {
		h.Skipped(r, ErrUnknown)
		return nil
	}
	instance, err := controller(ctx, r)
	hadUnknowns := h.unknowns.Load() > before || HoldsUnknown(r.config)
	if errors.Is(err, ErrUnknown) || err != nil && hadUnknowns && !isDeferral(err) {
		h.Skipped(r, err)
		return nil
	}
	r.instance = instance
	return err
}

// ErrUnknown says that a rehearsal cannot tell what a resource would declare. A host's Objects and Lookups
// may return it, and the resource is then skipped.
var ErrUnknown = errors.New("what it declares depends on a value that is not known yet")

// runs reports whether a node's real controller runs. Imports, bodies and fulfilments always do, because
// they only hold other resources or values.
func (h *Rehearsal) runs(n *node) bool {
	if n.isImportOrBody() || n.decl.Kind.NeedType != nil {
		return true
	}
	for kind := n.decl.Kind; kind != nil; kind = kind.Parent {
		if module := kind.Module.Builtin; module != nil && slices.Contains(h.Modules, module.Name) {
			return true
		}
	}
	return false
}

// configureDespiteUnknowns sets r.config after configure has failed, and reports whether unknowns explain
// that failure. An unknown is always a string, so it breaks the schema of a field that takes anything else.
func (r *Resource) configureDespiteUnknowns(ctx context.Context) bool {
	validator, err := r.app.host.Validators.Persisted(r.node.decl.Kind.Schema())
	if err != nil {
		return false
	}
	validator = validator.At(r.node.decl.Version)
	written, err := validator.Apply(r.node.decl.Config)
	if err != nil {
		return false
	}
	// With an unknown `when`, a real boot may evaluate none of the other expressions.
	if when, err := r.node.in.bind(ctx, r.node.decl.Config.At("when")); err == nil && IsUnknown(when) && !r.node.isImportOrBody() {
		r.config = value.MapOf("when", when)
		return true
	}
	bound, err := r.bindConfig(ctx, written)
	if err != nil || !HoldsUnknown(bound) {
		return false
	}
	_, err = validator.Apply(bound)
	violations, _ := errors.AsType[schema.Violations](err)
	if body := r.node.decl.Kind.Body; body != nil {
		bound, err = declareNumbers(body.Block.Module, r.node.decl.Kind.Schema(), bound)
		if err != nil {
			return false
		}
	}
	r.config, _ = bound.(*value.Map)
	return !slices.ContainsFunc(violations, func(v schema.Violation) bool {
		return v.Keyword != "type" && v.Value != nil && !HoldsUnknown(v.Value)
	})
}
