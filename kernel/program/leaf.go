package program

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Phase says when the expressions of a field are evaluated.
type Phase uint8

// The phases of a field.
const (
	// Never marks a field that takes no expression.
	Never Phase = iota
	// Startup expressions are evaluated by the kernel, when the resource is created.
	Startup
	// Runtime expressions are evaluated by the controller, with the variables that it adds.
	Runtime
)

// Expr is an expression in a resource's configuration: `!cel`, `!interpolate`, `!sql`, or text with `${{ }}`.
type Expr struct {
	// Tag is the tag that the expression is written with, if any.
	Tag string
	// Parts holds one expression, or the parameters of a `!sql` statement.
	Parts []*expr.Expr
	// Fragments is the text around the parameters of a `!sql` statement, and otherwise nil.
	Fragments []string
	Source    string
	Phase     Phase
	At        fault.Position
	// Path leads to the expression from the root of the configuration.
	Path []string
	// Block holds the resources that the expression can read.
	Block *Block
}

// Statement is the value of `!sql`: text, with a bound value between each two fragments.
type Statement struct {
	Fragments []string
	Values    []any
}

// Eval evaluates the expression. A failure carries its position.
func (e *Expr) Eval(ctx context.Context, scope *expr.Scope) (any, error) {
	if e.Fragments == nil {
		return e.evalPart(ctx, scope, 0)
	}
	statement := &Statement{Fragments: e.Fragments, Values: make([]any, len(e.Parts))}
	for i := range e.Parts {
		var err error
		statement.Values[i], err = e.evalPart(ctx, scope, i)
		if err != nil {
			return nil, err
		}
	}
	return statement, nil
}

func (e *Expr) evalPart(ctx context.Context, scope *expr.Scope, i int) (any, error) {
	result, err := e.Parts[i].Eval(ctx, scope)
	if err != nil {
		return nil, fault.Locate(err, "", e.At)
	}
	return result, nil
}

// Reads returns the chains of fields that the expression reads, each starting with a variable.
func (e *Expr) Reads() [][]string {
	var paths [][]string
	for _, part := range e.Parts {
		paths = append(paths, part.Paths()...)
	}
	return paths
}

// SelfPath returns the fields after `self` if the expression does nothing but read them, or else nil.
func (e *Expr) SelfPath() []string {
	if e.Fragments == nil && len(e.Parts) == 1 {
		if chain := e.Parts[0].Chain(); len(chain) > 1 && chain[0] == "self" {
			return chain[1:]
		}
	}
	return nil
}

func (e *Expr) String() string { return e.Source }

// Ref is a resolved reference, or the place of an inline resource.
type Ref struct {
	// Name is the reference as written.
	Name string
	// Target is nil if the name did not resolve.
	Target *Resource
	// Sibling is set in place of Target in a body whose resources have computed names. Only an instance can
	// tell which of them is meant.
	Sibling *Target
	// Via leads, import by import, to the module of a target that is not local.
	Via  []*Resource
	At   fault.Position
	Path []string
	Slot *Slot
	// InSteps is set inside a list of steps, where references may form cycles.
	InSteps bool
}

// Nearest returns the resource that stands for the target where the reference is written: the
// target itself, or the import that brings it.
func (r *Ref) Nearest() *Resource {
	if len(r.Via) > 0 {
		return r.Via[0]
	}
	return r.Target
}

// Scope is a field whose resources live for one call: a sequence's `with`.
type Scope struct {
	Block *Block
	// Visible holds the JSON pointers of the fields that can refer to the resources.
	Visible []string
}

// IsWrittenOut reports whether a part of a configuration holds no expression.
func IsWrittenOut(v any) bool {
	for leaf := range value.Leaves(v) {
		if _, computed := leaf.(*Expr); computed {
			return false
		}
	}
	return true
}

// Pending implements value.Pending, so that validators accept an expression in any field.
func (*Expr) Pending() {}

// Pending implements value.Pending.
func (*Statement) Pending() {}

// Pending implements value.Pending.
func (*Ref) Pending() {}

// Pending implements value.Pending.
func (*Scope) Pending() {}
