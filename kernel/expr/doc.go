// Package expr compiles, evaluates and checks Telo's dialect of CEL.
//
// [Compile] turns source into an [Expr], and [Expr.Eval] evaluates that in a [Scope] of variables. An
// Expr and a Scope are immutable, so goroutines share them. A module seldom calls either: it gets its
// expressions as a kernel.Template, and needs this package to add variables with [Scope.With], and to
// charge its own work with [Spend].
//
// # From source to closures
//
// Source is parsed into a small tree of this package's own. A hand-written parser reads everyday
// syntax, and cel-go's reads the rest and reports every mistake. The tree is then lowered: each node
// becomes a Go closure that calls those of its operands. What can be decided once is decided then.
// Constants are folded, the variables of loops get slots on a stack, a chain of fields becomes one
// closure, and a call keeps only the overloads of its name and arity.
//
// The closures work directly on the values of package value. cel-go's interpreter is not used, because
// it would wrap and unwrap every value, and because Telo's CEL differs from the standard in places.
// Property tests compare the two where they should agree.
//
// # Budgets
//
// A manifest is not trusted, and a goroutine cannot be stopped from outside, so the closures count. The
// context carries a [Budget] of work and bytes for the whole call. An evaluation adds up its costs
// locally, and charges them in batches. That is also when it notices a cancellation, and when a call
// that has computed for long waits for its turn on the application's [Processors].
//
// Bytes are counted when they are allocated, since nothing tells when they are freed. A long loop would
// run out on garbage alone, so it works in a [Turn], which measures what is still alive and gives back
// the rest. Bytes count in a chain of [Memory] values: the call's, the application's and the process's.
//
// # Before anything runs
//
// The same tree answers the compiler's questions. [Expr.Check] infers types from JSON Schemas, and
// finds unknown fields. [Expr.Paths] and [Expr.Uses] tell what an expression reads. [Expr.Trace]
// follows text from a request through an expression, which is how `telo check` finds SQL injection.
// [Expr.Decide] evaluates the condition of an !if while compiling.
//
// # Errors
//
// No error quotes a value, because any value may be a secret. It shows the source that gave the value.
package expr
