// Package fault defines the errors and diagnostics that reach users. Each has a code, and a place in a
// manifest.
//
// An [Error] is a failure at run time. A module makes one in two ways:
//
//   - [Throw] is for an outcome that a manifest is meant to handle by its code, such as a conflict or a
//     missing row. It reaches the `catches` of a route, and a step's `catch` sees its code.
//   - [New] is for a failure that the operator must fix, such as a refused connection. A route's
//     `catches` do not get it, and a step's `catch` sees the code INTERNAL_ERROR.
//
// A plain Go error works too, and counts as one from New with the code [Internal]. A module need not
// add a place: the kernel calls [Locate] as the error leaves each resource, and the innermost place
// wins. Tell errors apart with [CodeOf], and never by their text. A message should not quote a value,
// which may be a secret.
//
// A [Diagnostic] is a problem that the compiler finds before anything runs. Its code alone decides
// whether it is an error or a warning, in one table; see [Severities].
package fault
