package queue

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Store is the instance of a kind that extends Queue.AddressableQueue. It is safe for concurrent use,
// also by several processes, and its times are of its own clock.
type Store interface {
	Format() *Format
	// Enqueue tells for each envelope whether it was stored, or was there already. It may fail with a *ConflictError.
	Enqueue(ctx context.Context, envelopes []Envelope) (stored []bool, _ error)
	// Changed returns a channel that is closed when this process next makes a message available.
	Changed() <-chan struct{}

	// Claim takes messages that are due or whose lease has lapsed, and counts an attempt for each. With an
	// error it still returns those that it has taken.
	Claim(ctx context.Context, limit int, lease time.Duration) ([]Claim, error)
	// Renew extends a lease, and tells whether the message is to be cancelled. It may fail with ErrLost.
	Renew(ctx context.Context, claim Claim, lease time.Duration) (cancelled bool, _ error)
	// Settle ends a claim, or fails with ErrLost. A message that is to be cancelled is, unless it is Completed.
	Settle(ctx context.Context, claim Claim, verdict Verdict) error

	Stats(ctx context.Context) (Stats, error)
	// Find gives a record whose state is Unknown if there is no such message.
	Find(ctx context.Context, id string) (Record, error)
	// List returns the records that come after a position, in order and without their bodies.
	List(ctx context.Context, state State, after int64, limit int) ([]Record, error)
	// Cancel and Requeue report whether they changed the message, and its state afterwards.
	Cancel(ctx context.Context, id string, reason *string) (bool, State, error)
	Requeue(ctx context.Context, id string) (bool, State, error)
}

// State is where a message stands.
type State string

// The states. A message is Scheduled while it is pending and not yet due.
const (
	Unknown   State = "unknown"
	Scheduled State = "scheduled"
	Pending   State = "pending"
	Running   State = "running"
	Completed State = "completed"
	Dead      State = "dead"
	Cancelled State = "cancelled"
)

// Body is a message as it is stored.
type Body struct {
	Text string
	// Generation is the version of the encoding.
	Generation int64
}

// Trace holds the W3C headers of the span that enqueued a message. They are empty without tracing.
type Trace struct{ Parent, State string }

// Envelope is a message on its way into a store.
type Envelope struct {
	ID, Digest string
	Body       Body
	Trace      Trace
	// Group is nil on a queue without groups.
	Group *string
	// It is due At, or if that is nil, after Delay.
	At    *time.Time
	Delay time.Duration
}

// Claim is a worker's hold on a message.
type Claim struct {
	ID, Token  string
	Body       Body
	Trace      Trace
	Attempt    int
	EnqueuedAt time.Time
	// Lapsed is set if the lease of the claim before ran out, and Cancelled if the message is to be cancelled.
	Lapsed, Cancelled bool
	// Dying is set once only `onDead` is left to run.
	Dying *Failure
}

// Verdict is how a claim ends.
type Verdict struct {
	// State is Completed, Dead, or Pending for another attempt after Delay.
	State State
	Delay time.Duration
	// Failure, unless it is nil, becomes the last error. With Dying, later claims carry it too.
	Failure *Failure
	Dying   bool
	// Uncounted gives the attempt back, and keeps the message's place in line.
	Uncounted bool
}

// Failure is why an attempt failed. It holds no secrets.
type Failure struct {
	Code, Message string
	Data          any
}

// LeaseExpired is the failure of an attempt whose worker fell silent.
var LeaseExpired = Failure{Code: "ERR_QUEUE_LEASE_EXPIRED", Message: "the lease ran out before the attempt had ended"}

// Record is what is known of a message. A nil field is not set.
type Record struct {
	ID                    string
	Position              int64
	State                 State
	Attempts              int64
	EnqueuedAt, VisibleAt time.Time
	SettledAt             *time.Time
	LastError             *Failure
	Reason                *string
	Body                  Body
}

// Stats counts the messages that are not done with. One whose lease has lapsed is pending.
type Stats struct {
	Pending, Scheduled, Running, Dead int64
	// OldestPendingAge is nil if none is pending.
	OldestPendingAge *time.Duration
}

// ErrLost says that a claim no longer holds its message. Nothing was changed.
var ErrLost = errors.New("the claim no longer holds the message")

// ConflictError says that the id of the envelope at Index names another message.
type ConflictError struct{ Index int }

func (*ConflictError) Error() string { return "the id names another message" }

// interrupted reports whether a call failed because it was cancelled or has spent its budget, which is
// the fault of neither store nor message.
func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.CodeOf(err) == fault.LimitExceeded
}

func unavailable(ctx context.Context, err error) error {
	if interrupted(ctx, err) {
		return err
	}
	return fault.Throw("ERR_QUEUE_UNAVAILABLE", "the queue's store failed: %w", err)
}
