package kernel

import (
	"cmp"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// emitInvoke sends the event for the end of an invocation. Its name tells the outcome.
func (r *Resource) emitInvoke(through *Ref, inputs *value.Map, result any, err error) {
	detail := value.MapOf("inputs", inputs)
	if err == nil {
		r.emitEnd(through, "Invoked", "invoke", "ok", detail.With("outputs", result))
		return
	}
	switch failure := r.app.secrets.Error(err); {
	case failure.Code == fault.Cancelled:
		r.emitEnd(through, "InvokeCancelled", "invoke", "cancelled", detail.With("reason", failure.Message))
	case failure.Thrown:
		detail = detail.Merge(value.MapOf("code", failure.Code, "message", failure.Message, "data", failure.Data))
		r.emitEnd(through, "InvokeRejected", "invoke", "rejected", detail)
		if !r.declaresThrow(failure.Code) {
			r.emitEnd(through, "InvokeRejected.Undeclared", "invoke", "rejected", detail)
		}
	default:
		r.emitEnd(through, "InvokeFailed", "invoke", "failed", detail.Merge(value.MapOf("name", "Error", "message", failure.Message)))
	}
}

// emitRun sends the event for the end of a run, with the inverses that refused if it failed.
func (r *Resource) emitRun(through *Ref, err error, refusals []effects.Refusal) {
	detail := value.NewMap(3)
	if err == nil {
		r.emitEnd(through, "Run", "run", "ok", detail)
		return
	}
	if len(refusals) > 0 {
		failures := make([]any, len(refusals))
		for i, refusal := range refusals {
			failures[i] = value.MapOf("reason", refusal.Reason, "message", refusal.Err.Error())
		}
		detail.Set("recoveryFailures", failures)
	}
	if failure := r.app.secrets.Error(err); failure.Code == fault.Cancelled {
		r.emitEnd(through, "RunCancelled", "run", "cancelled", detail.With("reason", failure.Message))
	} else {
		r.emitEnd(through, "RunFailed", "run", "failed", detail.Merge(value.MapOf("name", "Error", "message", failure.Message)))
	}
}

// declaresThrow reports whether the kind's `throws` allows a code, by listing it or by passing on those of
// others.
func (r *Resource) declaresThrow(code string) bool {
	throws := r.node.decl.Kind.Node.Get("throws")
	return throws.Get("codes").Get(code) != nil || throws.Get("inherit").Value() == true || throws.Get("passthrough").Value() == true
}

// emitEnd sends the event for the end of a dispatch. It spells the kind as Telo does: as it is written for
// a step's call within one module, and otherwise qualified by the module that defines it.
func (r *Resource) emitEnd(through *Ref, name, capability, outcome string, detail *value.Map) {
	kind := r.node.decl.Kind.QualifiedName()
	if through != nil && through.decl.InSteps && len(through.decl.Via) == 0 && through.decl.Path[0] != "targets" {
		kind = r.node.decl.KindName
	}
	payload := value.MapOf("capability", capability, "phase", "end", "outcome", outcome)
	r.Emit(name, payload.Merge(r.node.describe("ref", kind)).Merge(detail))
}

// emitLifecycle sends the event <kind>.<name>.<stage>, where stage is Created, Initialized or Teardown.
func (r *Resource) emitLifecycle(stage string) {
	n := r.node
	// The parent part of an inheriting kind is the inheriting resource, which has its own events.
	if kind := n.in.block.Definition; !r.app.events.hasListeners() || (kind != nil && kind.Body.Inherits && kind.Body.Block.Resources[0] == n.decl) {
		return
	}
	payload := n.describe("resource", n.decl.KindName)
	if stage == "Created" {
		if n.templatedOwner() == nil {
			payload.Set("resource", payload.Map("resource").With("module", n.decl.Block.Module.Name))
		}
		payload.Set("dependencies", n.describeDependencies())
		payload.Set("properties", r.properties())
	}
	r.app.events.emit(n.decl.KindName+"."+n.eventName()+"."+stage, payload)
}

// describeDependencies identifies what the node refers to outside its steps.
func (n *node) describeDependencies() []any {
	dependencies := []any{}
	for _, ref := range n.decl.Refs {
		if ref.Target == nil || ref.InSteps {
			continue
		}
		if target, err := (&Ref{decl: ref, from: n.in}).node(); err == nil {
			dependencies = append(dependencies, target.identify(target.decl.KindName))
		}
	}
	return dependencies
}

// properties returns the configuration as plain data.
func (r *Resource) properties() any {
	plain, _ := value.Rewrite(r.config, func(leaf any) (any, bool, error) {
		switch leaf := leaf.(type) {
		case *Ref:
			return leaf.label(), true, nil
		case *program.Expr:
			return leaf.Source, true, nil
		case *program.Type:
			return value.MapOf("name", leaf.Name), true, nil
		case *Scoped:
			return nil, true, nil
		}
		return nil, false, nil
	})
	return plain
}

func (n *node) eventName() string { return cmp.Or(n.decl.EventName, n.name) }

// describe returns the node under key, beside the templated resource that owns it, if one does.
func (n *node) describe(key, kind string) *value.Map {
	described := value.MapOf(key, n.identify(kind))
	if owner := n.templatedOwner(); owner != nil {
		described.Set("owner", owner.identify(owner.decl.KindName))
	}
	return described
}

// identify returns the kind, name and id by which events name the node. The id of a node in a body starts
// with that of its owner.
func (n *node) identify(kind string) *value.Map {
	id := kind + "." + n.eventName()
	if owner := n.templatedOwner(); owner != nil {
		id = owner.identify(owner.decl.KindName).Text("id") + "/" + id
	}
	return value.MapOf("kind", kind, "name", n.eventName(), "id", id)
}

// templatedOwner returns the templated resource in whose body the node lies, or nil.
func (n *node) templatedOwner() *node {
	for c := n.in; c.block.Definition != nil; c = c.parent {
		if c.block == c.block.Definition.Body.Block {
			return c.owner
		}
	}
	return nil
}
