// Package effects records what an action did together with its inverse, and undoes it in order.
//
// Nothing in the kernel has a teardown method. Code that opens a listener, starts a timer or takes a
// lock does so in an [Action], which returns the [Inverse] that undoes it. Whatever has been done up to
// a failure is therefore known exactly, and cleaning up after half an init is the same code as shutting
// down.
//
// # Frames and unwinding
//
// Each resource owns a [Scope], which is a stack of frames. The first [Frame] is that of the resource's
// creation, and the kernel opens another for each init and each run. [Scope.Do] runs an action and
// records its inverse in the frame that the context belongs to. When an init or a run succeeds, its
// frame is kept. When it fails, [Frame.Unwind] undoes that frame alone, and the resource can try again.
// [Scope.Unwind] undoes all frames and closes the scope for good. Inverses always run newest first, so
// nothing is closed before what was built on it.
//
// An inverse that returns an error or panics is said to refuse. Unwinding goes on past a [Refusal], and
// the scope remembers it, so that [Scope.Retry] can call the inverse again.
//
// A module does not make scopes itself. It calls Effect on its kernel.Resource.
//
// # Durable effects
//
// A Kubernetes object or a registered webhook outlives the process, so a closure cannot be its inverse.
// Such an effect is described by a [Record], which is written to the application's [Ledger] before the
// action starts. Any later process can then finish or undo it. This package has only the interface and
// the stored format, which the kernel, the runner and the manager share. docs/effects.md has the rules
// as users see them.
package effects
