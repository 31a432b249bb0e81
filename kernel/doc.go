// Package kernel runs Telo applications, and is what a module is written against.
//
// A [Runtime] holds the modules of a binary. [Runtime.Compile] turns manifests into an immutable
// program, and [Runtime.New] makes an [App] of that program and a [Host]. An App is one boot:
// [App.Init] creates and initializes its resources, [App.RunTargets] runs its targets, and
// [App.Teardown] undoes it all. [App.Run] does the three in turn. Files, network, environment, clock
// and output reach an App only through its Host, and the package has no state, so thousands of
// applications can share a process.
//
// # Writing a module
//
// A [Module] is a Telo.Library in YAML, which defines kinds and their schemas, with a [Controller] for
// each kind. The kernel calls the controller for every resource of that kind. It passes a [Resource],
// which has the configuration and everything else that the kernel offers, and gets an [Instance] back.
// The instance's methods decide what a manifest can do with it:
//
//   - [Invocable]: a step or a route can call it.
//   - [Runnable]: it can be a target. A server or a consumer is one.
//   - [Provider]: it yields a value on demand.
//   - [Snapshotter]: expressions can read it, as resources.<name>.
//
// [Stateless] makes a controller of one function, and [Configured] one that gets its configuration as a
// struct. A controller validates nothing that its schemas say, because the kernel has done that. It
// follows five rules:
//
//   - Reach the outside only through [Resource.Host].
//   - Record whatever you open with [Resource.Effect] or [Open]. There is no Close method.
//   - Connect in Init, and not in the controller or on first use. A server that is down is then
//     reported as the root cause, and is retried.
//   - Expect methods to be called in parallel, and do not change a value that you were given or have
//     returned.
//   - Admit work that arrives from outside with [Resource.Begin], and count what you keep in memory
//     with [Resource.Reserve].
//
// The examples of [Module], [Configured], [Ref] and [Resource.Effect] are whole modules. Package
// kerneltest runs one in a test.
//
// # Words
//
//   - A declaration (program.Resource) is a resource as the compiler read it.
//   - A block is a list of declarations that see each other: a module, a `with` scope, or the body of a
//     kind. A container is a block that is being booted or is running.
//   - A node is the place of one declaration in one container.
//   - An incarnation ([Resource]) is one try at bringing a node to life. A failed init discards it, and
//     the node gets a new one.
//   - A templated kind is defined in YAML, by a body of other resources, and has no Go controller.
//   - A call is an init, a target, a request or a background task, with all that it invokes. Each has
//     one budget.
//   - A deferral is an error that means "not yet", and is no failure.
//   - A need is an input such as a database, which the host or an importer fulfils.
//
// # Multi-pass init
//
// Resources may be written in any order, and some dependencies show only when an expression is
// evaluated. So the kernel does not sort them. It works in passes: each pass creates every resource
// whose known dependencies are initialized, and then initializes those that it created. A resource that
// reaches for one which is not initialized gets a deferral, and is parked until that one is. A resource
// that fails is rolled back, and tried again after others have made progress. The boot ends when a pass
// changes nothing.
//
// Many resources can be left over because of one. [App.Report] therefore follows each deferral to the
// resource that has trouble of its own, and lists those root causes first. [App.Init] may be called
// again, and retries only what is left.
//
// # Effects and teardown
//
// A resource records each thing that it opens as an effect with an inverse; see package effects. A
// failed init unwinds them. Teardown unwinds every resource in the reverse order of init, so each goes
// before what it depends on. Imports, bodies and `with` scopes are themselves effects of the resource
// that owns them, so one mechanism tears down the whole tree.
//
// # Dispatch and contracts
//
// Resources call each other through a [Ref]. Every such dispatch checks for cancellation, bounds the
// depth, charges the call's budget and turns a panic into an error. It also enforces the target's
// contract: inputs are validated against its `inputType` and get their defaults, and the result is
// validated against its `outputType`. An error leaves with the name and the line of the resource that
// it came from.
//
// # Steps
//
// [Steps] is the list of `invoke`, `if`, `while`, `try` and other steps that a sequence or a workflow
// has. Each step adds its result to the variable `steps`. In a durable run, the same code also records
// each decision and result, and reads those that an earlier try recorded; see package replay.
//
// # Budgets and memory
//
// Go cannot limit or kill a goroutine, so the kernel counts. Each call carries an expr.Budget of work
// and bytes in its context, which expressions, steps and dispatches charge as they go. Its bytes also
// count against the application, and the application's against the [Pool] that the process shares. What
// outlives a call, such as a cache's entries, is counted separately. See [Limits].
//
// # Secrets
//
// The kernel's own errors quote no values. Because libraries and servers do, every error, report,
// event, log record and span also passes through the application's [Redactor] on its way out.
//
// docs/architecture.md numbers the rules of init (I1 to I6) and of effects (E1 to E13), and each has a
// test.
package kernel
