package httpclient

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/tracing"
)

var standardMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
	http.MethodDelete, http.MethodConnect, http.MethodOptions, http.MethodTrace,
}

// SpanMethod returns a method as a span names it. Made-up ones share a name, as OpenTelemetry's conventions ask.
func SpanMethod(method string) string {
	if slices.Contains(standardMethods, method) {
		return method
	}
	return "_OTHER"
}

// traced makes each round trip of a traced call a span, which ends with the response's headers. It has
// the server and no more of the URL, because the path of a webhook is often its secret.
type traced struct {
	http.RoundTripper
}

func (t traced) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	span := tracing.Call(ctx, SpanMethod(cmp.Or(request.Method, http.MethodGet)))
	if span == nil {
		return t.RoundTripper.RoundTrip(request)
	}
	span.Set("http.request.method", span.Name)
	span.Set("server.address", request.URL.Hostname())
	if port, err := strconv.Atoi(request.URL.Port()); err == nil {
		span.Set("server.port", int64(port))
	}
	// A header that the manifest sets itself stays.
	if request.Header.Get("Traceparent") == "" {
		request = request.Clone(ctx)
		span.Inject(request.Header)
	}
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		span.Finish(ctx, err)
		return nil, err
	}
	span.Set("http.response.status_code", int64(response.StatusCode))
	if response.StatusCode >= http.StatusBadRequest {
		span.Settle(tracing.Failed, strconv.Itoa(response.StatusCode))
	} else {
		span.Settle(tracing.OK, "")
	}
	return response, nil
}
