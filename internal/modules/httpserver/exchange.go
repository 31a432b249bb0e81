package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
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
	// lang is empty until a language has been chosen.
	lang string
	// principal is nil unless a verifier has accepted a credential.
	principal *value.Map
	// admitted is set once the route's guard has let the request through.
	admitted bool
	// parse is set if the request has a body, and received holds one that is buffered until it is parsed.
	parse    parseFunc
	received []byte
	// lent is the pooled buffer in which received began, if it did.
	lent *bodyBuffer
	// isBuffered is set if the body was read early, for its signature.
	isBuffered bool
	// bodyLimit is zero if the body may have any length.
	bodyLimit int64
	// upload is set if the body is handed over as a stream.
	upload *upload
	// reply is the buffered response, from when it is rendered until it is written.
	reply reply
	held  portion
	// cancelWork is set if a hang-up does not cancel the request by itself.
	cancelWork context.CancelCauseFunc

	// span is nil unless tracing is on. failure is the error that decided the response, if one did.
	span    *tracing.Span
	failure error

	id uint64
	// status is zero until the response has begun.
	status int
	// broken is set if a response that has begun cannot be finished.
	broken  bool
	ended   time.Time
	elapsed time.Duration
}

func (s *server) handle(serving context.Context, w http.ResponseWriter, request *http.Request) *exchange {
	x := &exchange{server: s, writer: w, request: request, target: request.RequestURI, held: portion{share: s.clients}}
	if !strings.HasPrefix(x.target, "/") {
		x.target = request.URL.RequestURI()
	}
	x.path, x.query, _ = strings.Cut(x.target, "?")
	x.route, x.params = x.findRoute()
	if request.ContentLength != 0 {
		// This also bounds how long net/http spends on skipping a body that nobody read.
		x.readBy(time.Now().Add(stallTimeout))
	}

	ctx, host := request.Context(), s.r.Host()
	if !isSafe(request.Method) {
		ctx, x.cancelWork = outlastHangUp(ctx, serving)
		defer x.cancelWork(nil)
	}
	ctx = x.startSpan(ctx)
	s.log.received(ctx, x)
	started := host.Clock.Now()
	x.answer(ctx)
	x.finishSpan(ctx)
	x.ended = host.Clock.Now()
	if x.elapsed = x.ended.Sub(started); host.Served != nil {
		host.Served(x.status, x.elapsed)
	}
	return x
}

// answer waits for the client only before and after the call. See clientShare.
func (x *exchange) answer(ctx context.Context) {
	defer x.finish(ctx)
	var err error
	if x.server.cors == nil || !x.server.cors.answers(ctx, x) {
		err = x.process(ctx)
	}
	if err == nil {
		err = x.deliver()
	}
	if err != nil {
		x.fail(ctx, err)
	}
}

// process reads the body only once the request has passed its access and its guard, unless it is signed.
func (x *exchange) process(ctx context.Context) error {
	if !utf8.ValidString(x.target) || !utf8.ValidString(unescapePath(x.path)) {
		return errBadURL
	}
	if x.server.languages.preferred.IsSet() {
		if err := x.call(ctx, readPreferences); err != nil || x.reply.Status != 0 {
			return err
		}
	}
	if err := x.checkHost(); err != nil {
		return err
	}
	if x.route != nil && x.route.access != nil {
		if admitted, err := x.route.access.admits(ctx, x); !admitted {
			return err
		}
	}
	if x.route != nil && x.route.guard != nil {
		if err := x.call(ctx, x.route.guard.check); !x.admitted {
			return err
		}
	}
	if err := x.receive(); err != nil {
		return err
	}
	if x.route == nil {
		return x.call(ctx, serveNotFound)
	}
	return x.call(ctx, x.route.serve)
}

func (x *exchange) receive() error {
	var in *intake
	switch {
	case x.route != nil:
		in = x.route.intake
	case x.server.notFound != nil:
		in = x.server.notFound.intake
	}
	if in == nil {
		return nil
	}
	return x.receiveBody(in)
}

// call does work that evaluates the manifest, under a budget. What that throws goes to the server's `catches`.
func (x *exchange) call(ctx context.Context, work func(context.Context, *exchange) error) error {
	ctx, done, err := x.server.r.Begin(ctx)
	if err != nil {
		return overloaded("Too many requests are in flight", err)
	}
	defer done()
	if err := work(ctx, x); err != nil {
		return x.server.catches.catch(ctx, x, err)
	}
	return nil
}

// finish makes a panic the failure of this one request.
func (x *exchange) finish(ctx context.Context) {
	if panicked := recover(); panicked != nil {
		x.fail(ctx, fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))
	}
	if x.upload != nil {
		x.upload.end()
	}
	x.dropBody()
	x.reply.discard(x.server)
	x.held.release()
}

func serveNotFound(ctx context.Context, x *exchange) error {
	if x.server.notFound != nil {
		x.route, x.params = nil, nil
		return x.server.notFound.serve(ctx, x)
	}
	target := x.target
	if slices.ContainsFunc(x.server.Mounts, func(m mountConfig) bool { return m.Authentication != nil }) {
		// The query may hold a credential.
		target = x.path
	}
	return &refusal{status: http.StatusNotFound, message: "Route " + x.request.Method + ":" + target + " not found"}
}

func (x *exchange) readBy(deadline time.Time) {
	// It fails only on a closed connection, which the read then reports.
	_ = http.NewResponseController(x.writer).SetReadDeadline(deadline)
}

// header returns the values of a request header as one. The name must be canonical.
func (x *exchange) header(name string) string {
	return strings.Join(x.request.Header[name], ", ")
}
