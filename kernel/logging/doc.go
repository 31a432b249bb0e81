// Package logging carries an application's log from log/slog to its sinks, in Telo's format.
//
// A module that only logs needs nothing from here: kernel.Resource.Logger returns an ordinary
// *slog.Logger. A module that offers a destination implements [Sink], and passes it to
// kernel.Resource.AttachLogSink.
//
// Each application has one [Router], which holds its sinks. Each resource logs through a [Handler] of
// that router, which knows the resource's [Origin] and the [Policy] of its module. The handler removes
// secrets, samples repeated messages, adds the policy's attributes and the current span, and hides the
// paths that the policy redacts. Only then does a sink get the [Record]. While no sink is attached, as
// early in a boot and late in a teardown, records go to the router's fallback.
package logging
