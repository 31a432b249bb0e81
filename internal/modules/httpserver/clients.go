package httpserver

import (
	"net/http"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// uncountedBytes of a body are never refused. Like headers, they are bounded by the cap on connections.
const uncountedBytes = 16 << 10

// clientShare is the part of an application's limits that its clients can hold by being slow.
//
// A buffered request is read before its call begins, and a buffered response is written after its
// call has ended, so neither holds a place among the calls in flight. Their bytes may take two thirds
// of the calls' memory. A stream does run inside its call, at its client's pace, so streams may take
// three quarters of the places. The rest is always there for requests that are quick.
type clientShare struct {
	bodies     expr.Memory
	streams    atomic.Int64
	maxStreams int64
}

func clientShareOf(r *kernel.Resource) *clientShare {
	return kernel.Shared(r, func() *clientShare {
		limits := r.Host().Limits
		return &clientShare{
			bodies:     expr.Memory{Of: "the bodies that clients are sending or reading", Limit: limits.BytesInFlight * 2 / 3, Within: r.CallMemory()},
			maxStreams: int64(limits.CallsInFlight - limits.CallsInFlight/4),
		}
	})
}

// portion is what one exchange holds of the share.
type portion struct {
	share     *clientShare
	bytes     int64
	streaming bool
}

// holdBytes counts more bytes of a body.
func (p *portion) holdBytes(bytes int64) error {
	if counted := min(bytes, p.bytes+bytes-uncountedBytes); counted > 0 {
		if err := p.share.bodies.Reserve(counted); err != nil {
			return err
		}
	}
	p.bytes += bytes
	return nil
}

func (p *portion) releaseBytes() {
	if p.bytes > uncountedBytes {
		_ = p.share.bodies.Reserve(uncountedBytes - p.bytes)
	}
	p.bytes = 0
}

// holdStream counts the exchange as one that streams, if it is not counted yet.
func (p *portion) holdStream() error {
	if p.streaming || p.share.maxStreams == 0 {
		return nil
	}
	if p.share.streams.Add(1) > p.share.maxStreams {
		p.share.streams.Add(-1)
		return overloaded("Too many streams are open", fault.Limit("%d streams may be open with clients", p.share.maxStreams))
	}
	p.streaming = true
	return nil
}

func (p *portion) release() {
	p.releaseBytes()
	if p.streaming {
		p.share.streams.Add(-1)
	}
}

// overload is a refusal for which the request is not at fault. The limit that it has met is for the log.
type overload struct {
	*refusal
	limit error
}

func (o overload) Unwrap() error { return o.refusal }

func (o overload) response(x *exchange) httpdispatch.Response {
	response := o.refusal.response(x)
	if x.server.problems {
		response = httpdispatch.Problem{Status: o.status, Code: o.code}.Response()
	}
	response.Headers = value.MapOf("Retry-After", "1")
	return response
}

func overloaded(message string, limit error) error {
	return overload{&refusal{status: http.StatusServiceUnavailable, code: fault.LimitExceeded, message: message}, limit}
}
