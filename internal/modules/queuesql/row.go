package queuesql

import (
	"context"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxFailureBytes keeps a page of failures within what a statement may return.
const maxFailureBytes = 16 << 10

// row holds whichever columns a statement has returned.
type row struct {
	Seq, Attempts           int64
	Body, Digest            string
	Traceparent, Tracestate string
	Shown                   queue.State
	ID                      string     `telo:"message_id"`
	Generation              int64      `telo:"envelope_generation"`
	EnqueuedAt              time.Time  `telo:"enqueued_at"`
	VisibleAt               time.Time  `telo:"visible_at"`
	SettledAt               *time.Time `telo:"settled_at"`
	LastError               *string    `telo:"last_error"`
	DyingError              *string    `telo:"dying_error"`
	CancelRequested         int64      `telo:"cancel_requested"`
	CancelReason            *string    `telo:"cancel_reason"`
}

func (r row) claim(ctx context.Context, token string, lapsed bool) queue.Claim {
	return queue.Claim{
		ID: r.ID, Token: token, Attempt: int(r.Attempts), EnqueuedAt: r.EnqueuedAt,
		Body: queue.Body{Text: r.Body, Generation: r.Generation}, Trace: queue.Trace{Parent: r.Traceparent, State: r.Tracestate},
		Lapsed: lapsed, Cancelled: r.CancelRequested != 0, Dying: readFailure(ctx, r.DyingError),
	}
}

func (r row) record(ctx context.Context) queue.Record {
	return queue.Record{
		ID: r.ID, Position: r.Seq, State: r.Shown, Attempts: r.Attempts,
		EnqueuedAt: r.EnqueuedAt, VisibleAt: r.VisibleAt, SettledAt: r.SettledAt,
		LastError: readFailure(ctx, r.LastError), Reason: r.CancelReason, Body: queue.Body{Text: r.Body, Generation: r.Generation},
	}
}

// failureText returns the cell for a failure. One that is too large loses its data, and the end of its message.
func failureText(failure *queue.Failure) any {
	if failure == nil {
		return nil
	}
	text, err := stored.Encode(failure.Value())
	if err != nil || len(text) > maxFailureBytes {
		cut := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxFailureBytes/8)], "") }
		text, _ = stored.Encode(value.MapOf("code", cut(failure.Code), "message", cut(failure.Message))) // Two short texts always encode.
	}
	return text
}

// failureGeneration returns the cell for the version of failureText's encoding.
func failureGeneration(failure *queue.Failure) any {
	if failure == nil {
		return nil
	}
	return int64(1)
}

// readFailure does not let a damaged cell hide its message, or the others that were read with it.
func readFailure(ctx context.Context, text *string) *queue.Failure {
	if text == nil {
		return nil
	}
	var failure queue.Failure
	decoded, err := stored.Decode(ctx, *text)
	if err == nil {
		err = value.Decode(decoded, &failure)
	}
	if err != nil {
		return &queue.Failure{Code: "ERR_QUEUE_STORE_INCONSISTENT", Message: "the recorded failure cannot be read: " + err.Error()}
	}
	return &failure
}

func orNull(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}
