package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"
)

// exchange is one request and its response.
type exchange struct {
	server  *server
	writer  http.ResponseWriter
	request *http.Request
	// target is the path with the query, as it was sent. path and query are its halves.
	target, path, query string
	// route is nil if none matched. params are the values of its parameters.
	route  *route
	params []string
	// upload is set if the body is handed over as a stream.
	upload *upload

	id uint64
	// status is zero until the response has begun.
	status int
	// broken is set if a response that has begun cannot be finished.
	broken  bool
	ended   time.Time
	elapsed time.Duration
}

func (s *server) handle(w http.ResponseWriter, request *http.Request) *exchange {
	x := &exchange{server: s, writer: w, request: request, target: request.RequestURI}
	if !strings.HasPrefix(x.target, "/") {
		x.target = request.URL.RequestURI()
	}
	x.path, x.query, _ = strings.Cut(x.target, "?")
	x.route, x.params = s.router.find(request.Method, x.path)
	if request.ContentLength != 0 {
		// This also bounds how long net/http spends on skipping a body that nobody read.
		x.readBy(time.Now().Add(stallTimeout))
	}

	ctx, host := request.Context(), s.r.Host()
	s.log.received(ctx, x)
	started := host.Clock.Now()
	x.admit(ctx)
	x.ended = host.Clock.Now()
	if x.elapsed = x.ended.Sub(started); host.Served != nil {
		host.Served(x.status, x.elapsed)
	}
	return x
}

func (x *exchange) admit(ctx context.Context) {
	defer x.finish(ctx)
	if x.server.cors != nil && x.server.cors.answers(ctx, x) {
		return
	}
	ctx, done, err := x.server.r.Begin(ctx)
	if err != nil {
		x.writer.Header().Set("Retry-After", "1")
		x.fail(ctx, &refusal{status: http.StatusServiceUnavailable, code: "ERR_LIMIT_EXCEEDED", message: "Too many requests are in flight"})
		return
	}
	defer done()
	if x.route != nil {
		err = x.route.serve(ctx, x)
	} else {
		err = x.notFound(ctx)
	}
	if err != nil {
		x.fail(ctx, err)
	}
}

// finish makes a panic the failure of this one request.
func (x *exchange) finish(ctx context.Context) {
	if panicked := recover(); panicked != nil {
		x.fail(ctx, fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))
	}
	if x.upload != nil {
		x.upload.end()
	}
}

func (x *exchange) notFound(ctx context.Context) error {
	if x.server.notFound != nil {
		x.route, x.params = nil, nil
		return x.server.notFound.serve(ctx, x)
	}
	return &refusal{status: http.StatusNotFound, message: "Route " + x.request.Method + ":" + x.target + " not found"}
}

func (x *exchange) readBy(deadline time.Time) {
	// It fails only on a closed connection, which the read then reports.
	_ = http.NewResponseController(x.writer).SetReadDeadline(deadline)
}

// header returns the values of a request header as one. The name must be canonical.
func (x *exchange) header(name string) string {
	return strings.Join(x.request.Header[name], ", ")
}
