package replay

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// The codes of this package's errors.
const (
	Mismatch         = "ERR_JOURNAL_ENTRY_MISMATCH"
	Undecodable      = "ERR_DURABLE_ENTRY_UNDECODABLE"
	Unjournalable    = "ERR_DURABLE_UNJOURNALABLE_VALUE"
	Suspended        = "ERR_DURABLE_SUSPENDED"
	SuspendForbidden = "ERR_DURABLE_SUSPEND_FORBIDDEN"
	Swallowed        = "ERR_DURABLE_SUSPENSION_SWALLOWED"
)

// errSuspended unwinds the steps of a run that parks. Cursor.Interrupted is what tells it from a failure.
var errSuspended = fault.New(Suspended, "the run is suspended")

// Entry is one record of a run.
type Entry struct {
	// Path is its key within the run.
	Path string
	// Kind is a short word. Only Override means something to a store.
	Kind string
	// Data is what Encode returned.
	Data string
	// Token is set while the entry is a wait that is open to a delivery.
	Token string
	// Answer is what a delivery gave the wait: its payload, encoded as `value`.
	Answer string
}

// The kinds of entries.
const (
	// Override lets a run go on although the entries before it no longer fit its steps. Compaction keeps it.
	Override = "override"

	kindStep     = "step"
	kindDecision = "decision"
	kindFailure  = "failure"
	kindWait     = "wait"
	kindBaseline = "baseline"
)

// Store holds the entries of one run, for the worker that has claimed it. An error of a method that takes
// no context is final, and halts the run.
type Store interface {
	Append(entries []Entry) error
	// Compact replaces all entries, but those of the kind Override, with one.
	Compact(baseline Entry) error
	// Withdraw closes a wait to deliveries. It returns the answer, if one came first.
	Withdraw(path string) (answer string, _ error)

	// InTransaction reports whether ctx has a transaction open that the two methods below would join.
	InTransaction(ctx context.Context) bool
	AppendWithin(ctx context.Context, entry Entry) error
	ReadWithin(ctx context.Context) ([]Entry, error)
}

// Clock tells and passes the time.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, duration time.Duration) error
}

// stuckError is the cause of a halt that another try with the same steps and limits would meet again.
type stuckError struct{ error }

func (e stuckError) Unwrap() error { return e.error }

// IsStuck reports whether a run was halted by something that a person must mend.
func IsStuck(halt error) bool {
	_, is := errors.AsType[stuckError](halt)
	return is
}
