package httpserver

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// hangUpGrace is how long a request that changes something may go on once its client has left.
const hangUpGrace = 5 * time.Minute

var errHungUp = errors.New("the client has hung up")

// isSafe reports whether a method only reads (RFC 9110, 9.2.1).
func isSafe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == http.MethodTrace
}

// outlastHangUp returns a context for the work of a request, so that a client cannot stop it between
// two of its steps. It still ends with serving, which is the listener's context.
func outlastHangUp(request, serving context.Context) (context.Context, context.CancelCauseFunc) {
	work, cancel := context.WithCancelCause(context.WithoutCancel(request))
	stop := context.AfterFunc(request, func() {
		select {
		case <-work.Done():
		case <-serving.Done():
			cancel(context.Cause(serving))
		case <-time.After(hangUpGrace):
			cancel(errHungUp)
		}
	})
	return work, func(cause error) {
		stop()
		cancel(cause)
	}
}
