package httpserver

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

// startSpan names the request's span after its route. The path is the client's to choose, and may hold a secret.
func (x *exchange) startSpan(ctx context.Context) context.Context {
	tracer := x.server.r.Tracer()
	if !tracer.On() {
		return ctx
	}
	method := httpclient.SpanMethod(x.request.Method)
	ctx, x.span = tracer.Serve(ctx, method, x.request.Header)
	x.span.Set("http.request.method", method)
	if x.route != nil {
		x.span.Name += " " + x.route.pattern
		x.span.Set("http.route", x.route.pattern)
	}
	return ctx
}

func (x *exchange) finishSpan(ctx context.Context) {
	if x.span == nil {
		return
	}
	if x.status != 0 && x.status != statusCancelled {
		x.span.Set("http.response.status_code", int64(x.status))
	}
	_, isInvalid := errors.AsType[*invalidPart](x.failure)
	_, isTooLarge := errors.AsType[*bodyTooLarge](x.failure)
	_, isRefusal := errors.AsType[answerable](x.failure)
	isRefusal = isRefusal && !fault.From(x.failure).Thrown
	switch {
	case isTooLarge:
		x.span.Settle(tracing.Rejected, bodyTooLargeCode)
	case x.status == statusCancelled, x.broken && x.request.Context().Err() != nil:
		x.span.Settle(tracing.Cancelled, "")
	case isInvalid:
		x.span.Settle(tracing.Rejected, fault.InputInvalid)
	case isRefusal && x.status == http.StatusNotFound:
		x.span.Settle(tracing.OK, "")
	case isRefusal:
		x.span.Settle(tracing.Rejected, strconv.Itoa(x.status))
	default:
		x.span.Finish(ctx, x.failure)
	}
}
