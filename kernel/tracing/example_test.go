package tracing_test

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

// printingSink is a destination of spans, such as a module would pass to Resource.AttachTraceSink.
type printingSink struct{}

func (printingSink) Write(span *tracing.Span) {
	fmt.Println(span.Name, span.Kind, span.Outcome, "root:", !span.Parent.IsValid())
}

func Example() {
	// A module gets its application's tracer from Resource.Tracer.
	tracer := &tracing.Tracer{Now: time.Now, Redact: func(v any) any { return v }}
	detach := tracer.Attach(printingSink{})
	defer detach()

	ctx, request := tracer.Serve(context.Background(), "POST /orders", http.Header{})
	call := tracing.Call(ctx, "GET /stock")
	call.Finish(ctx, nil)
	request.Finish(ctx, fault.Throw("OUT_OF_STOCK", "the item is sold out"))
	// Output:
	// GET /stock client ok root: false
	// POST /orders server rejected root: true
}
