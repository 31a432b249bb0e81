package javascript

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// fetchRequest is what js/fetch.js asks for.
type fetchRequest struct {
	URL      string `telo:"url"`
	Method   string
	Redirect string
	Headers  [][]string
	// Body is nil, bytes or a stream.
	Body any
}

// fetch is the host function behind fetch. It returns the promise of a response, and the function that
// aborts the exchange.
func (e *engine) fetch(written goja.Value) *goja.Object {
	s := e.loop.current.Load().script
	var request fetchRequest
	x := exporter{engine: e, script: s}
	e.throwIf(value.Decode(x.export(written, 0), &request))
	aborted, abort := context.WithCancel(context.Background())
	promise := e.operation(func(ctx context.Context) (delivery, error) {
		// The exchange outlives this operation, until its body is closed.
		exchange, end := context.WithCancel(s.lifetime)
		context.AfterFunc(aborted, end)
		context.AfterFunc(ctx, end)
		response, err := request.send(exchange, context.WithoutCancel(ctx), s) //nolint:bodyclose // The stream closes it.
		if err != nil {
			end()
			return nil, err
		}
		described := describeResponse(response, end)
		return func() goja.Value { return e.toJS(described) }, nil
	})
	return e.vm.NewArray(promise, func() { abort() })
}

// send makes the request under exchange, and charges the reading of its body to budget.
func (r fetchRequest) send(exchange, budget context.Context, s *script) (*http.Response, error) {
	var body io.Reader
	switch content := r.Body.(type) {
	case []byte:
		body = bytes.NewReader(content)
	case *value.Stream:
		context.AfterFunc(exchange, content.Close)
		body = content.Reader(budget)
	}
	request, err := http.NewRequestWithContext(exchange, r.Method, r.URL, body)
	if err != nil {
		return nil, withoutURL(err)
	}
	for _, header := range r.Headers {
		request.Header.Add(header[0], header[1])
	}
	response, err := s.follow(request, r.Redirect)
	return response, withoutURL(err)
}

// withoutURL drops the address from an error of net/http, since its query may hold a secret.
func withoutURL(err error) error {
	if failed, hasURL := errors.AsType[*url.Error](err); hasURL {
		return failed.Err
	}
	return err
}

type responseBody struct {
	io.Reader
	end func()
}

func (b responseBody) Close() error {
	b.end()
	return nil
}

func describeResponse(response *http.Response, endExchange func()) *value.Map {
	var headers []any
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, text := range response.Header[name] {
			headers = append(headers, []any{name, text})
		}
	}
	end := func() {
		endExchange()
		_ = response.Body.Close()
	}
	body := value.StreamBytes(responseBody{response.Body, end})
	// Scripts often read only the status. As in Node, the connection then goes with the garbage.
	runtime.AddCleanup(body, func(end func()) { end() }, endExchange)
	return value.MapOf(
		"status", float64(response.StatusCode),
		"statusText", strings.TrimSpace(strings.TrimPrefix(response.Status, strconv.Itoa(response.StatusCode))),
		"url", response.Request.URL.String(),
		"redirected", response.Request.Response != nil,
		"headers", headers,
		"body", body,
	)
}
