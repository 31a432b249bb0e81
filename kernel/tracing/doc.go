// Package tracing records what an application does as spans, and hands the finished ones to its sinks.
//
// The kernel opens a [Span] for each invoke and run, so most modules need nothing from here. A server
// opens one for each request with [Tracer.Serve], which continues the client's trace. A client opens
// one with [Call], and passes the trace on with [Span.Inject]. An exporter implements [Sink], and
// passes it to kernel.Resource.AttachTraceSink.
//
// A span travels in a context, and one that starts under it is its child. Tracing is off until a sink
// is attached. While it is off, the functions that open a span return a nil *Span, whose methods do
// nothing, so callers need no checks.
//
// A span holds no inputs, results or error messages. A contract can put single fields on it with the
// annotation x-telo-span-attribute; see [Mark].
package tracing
