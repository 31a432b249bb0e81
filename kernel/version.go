package kernel

import "github.com/telo-operator/telo-operator/kernel/program"

// Change is something that a module does differently from one of its versions on. One implementation
// serves all versions of a module, and keeps its changes in one table:
//
//	var problemErrors = kernel.Since("0.40.0")
type Change = program.Change

// Since returns a change that came with a version of a module.
func Since(version string) Change { return program.Since(version) }

// Follows reports whether the import of the resource's kind pins a version that has a change. An import
// without a pin follows none. Ask when the resource is created, not on each call.
func (r *Resource) Follows(change Change) bool { return r.pinned().Follows(change) }

// Predates reports whether the import of the resource's kind pins a version from before a change. It is
// for the changes that an import without a pin already has.
func (r *Resource) Predates(change Change) bool { return r.pinned().Predates(change) }

// pinned returns the declaration whose import decides the module's version. That is the resource's own,
// except in the body of a built-in kind, where a resource of the same module follows the version that the
// user pinned for the instance.
func (r *Resource) pinned() *program.Resource {
	declared := r.node.decl
	if body := declared.Block.Definition; body != nil && body.Body.Block == declared.Block && body.Module.Builtin != nil && body.Module == declared.Kind.Module {
		return r.node.in.owner.decl
	}
	return declared
}
