// Package replay makes the steps of a workflow survive a restart. It records what they did, and hands those
// records back when the steps are run again, so that they reach the same place without repeating an effect.
//
// A run is one execution of a workflow, which may last for months. A try ([Run]) is the part of it that one
// worker performs in one go. Every try starts at the first step. A step that has a record returns it at
// once, so the try soon arrives where the last one stopped. The kernel's steps call this package, and a
// journal module supplies the [Store].
//
// # Records
//
// Each record has a path, which follows the steps as they are written: steps/poll/do[3]/fetch. A segment
// that starts with "@" is a record about the step before it, such as steps/poll/@while[3]. A [Cursor] is a
// position among those paths.
//
// A decision ([Decide]) is the result of an expression, such as the branch that an `if` took. It is
// recorded because the expression may read the clock, and give another answer next time. The result of a
// call is recorded by [Cursor.Perform]. Failures are recorded too, so that the same `catch` is reached
// again. A worker that dies between a call and its record makes that call again.
//
// When many records have gathered, they are replaced by one, the baseline, which has the value of `steps`
// and the position. That lets a loop go on for ever in bounded space.
//
// # Parking and halting
//
// A run that must wait for a time or a delivery parks: an error unwinds its steps, the try ends, and the run
// takes no memory until a later try. A try halts when it cannot go on, for example because the store has
// failed. No `catch` or `finally` sees either; see [Cursor.Interrupted].
//
// A run is stuck ([IsStuck]) if another try would halt in the same way. The usual cause is a new revision of
// the workflow whose steps do not match the records.
//
// # Collapsed regions
//
// A body that is atomic or idempotent is safe to run again as a whole, so the steps in it are not recorded
// one by one. Such a region is called collapsed. See [Cursor.InZone].
//
// docs/durable.md describes all this as the author of a workflow sees it.
package replay
