package httpserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// upload reads a request's body for a stream, which may be on any goroutine and may outlive the request.
type upload struct {
	x *exchange

	// reading is held during a read.
	reading sync.Mutex
	// mu orders the changes to the connection's deadline.
	mu      sync.Mutex
	waiting bool
	// received counts the bytes that have been read.
	received int64
	// over is why nothing more may be read.
	over     error
	isDuplex bool
}

func streamBody(_ context.Context, x *exchange) (any, error) {
	u := &upload{x: x}
	if x.upload = u; x.request.ContentLength == 0 {
		// net/http already watches the connection, and would take a deadline for the client's leaving.
		u.over = io.EOF
	}
	chunks := value.StreamBytes(u)
	return value.NewStream(func(ctx context.Context) (any, error) {
		defer context.AfterFunc(ctx, chunks.Close)()
		return chunks.Next(ctx)
	}, chunks.Close), nil
}

func (u *upload) Read(p []byte) (int, error) {
	u.reading.Lock()
	defer u.reading.Unlock()
	if err := u.await(); err != nil {
		return 0, err
	}
	n, err := u.x.request.Body.Read(p)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.waiting, u.received = false, u.received+int64(n)
	switch {
	case u.x.isPastLimit(u.received):
		n, u.over = 0, &bodyTooLarge{u.x.bodyLimit}
		if u.x.cancelWork != nil {
			// The handler must not go on as if what it has read were the whole.
			u.x.cancelWork(u.over)
		}
	case errors.Is(err, io.EOF):
		u.over = io.EOF
	case err != nil:
		u.over = unreadable(err)
	}
	return n, u.over
}

func (u *upload) await() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.over == nil {
		u.waiting = true
		u.x.readBy(time.Now().Add(stallTimeout))
	}
	return u.over
}

// Close interrupts a read that is waiting.
func (u *upload) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.over == nil {
		u.over = errors.New("the request's body is closed")
	}
	if u.waiting {
		u.x.readBy(time.Now())
	}
	return nil
}

// blame returns the client's fault if the body broke off, which a handler sees only as a cancellation.
func (u *upload) blame(failure error) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if refused, broke := errors.AsType[answerable](u.over); broke {
		return refused
	}
	return failure
}

// overflow returns the refusal of a body that has run past its limit, or nil. u may be nil.
func (u *upload) overflow() error {
	if u == nil {
		return nil
	}
	if refused, isPast := errors.AsType[*bodyTooLarge](u.blame(nil)); isPast {
		return refused
	}
	return nil
}

// duplex lets the body be read after the response has begun.
func (u *upload) duplex() {
	if strings.EqualFold(u.x.header("Expect"), "100-continue") {
		// The client waits for this, and net/http would not send it once the response has begun.
		u.x.writer.WriteHeader(http.StatusContinue)
	}
	u.isDuplex = http.NewResponseController(u.x.writer).EnableFullDuplex() == nil
}

// end takes the body back, before the connection goes on to its next request.
func (u *upload) end() {
	_ = u.Close()
	u.reading.Lock()
	defer u.reading.Unlock()
	if u.isDuplex && !u.x.broken {
		// In full duplex, net/http leaves the rest of the body to the handler.
		_ = u.x.request.Body.Close()
	}
}
