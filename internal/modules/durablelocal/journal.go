package durablelocal

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

// Journal is the instance of a kind that extends DurableLocal.Journal. It is safe for concurrent use, also
// by several processes. Each method is atomic, and what it wrote survives a crash once it has returned.
// Times are of the journal's clock, and are kept to the millisecond. The package journaltest checks all this.
//
// A run is due if it is unfinished, no live claim holds it, and its DueAt has come. A claim is live until
// its lease runs out, or until the journal knows that its worker is dead.
//
// A claim is a fence too. A method that takes one fails with ErrLost, and changes nothing, unless the run
// still has that claim's token. A lease that ran out takes the token away only when another worker claims.
//
// Inputs, Outcome, Data and Answer are compact JSON of up to 64 MiB, which carry their own version. They must
// come back byte for byte. No text holds a NUL or invalid UTF-8, and ids and tokens have at most MaxKeyBytes.
type Journal interface {
	// Admit stores a new run, and returns it. If the id is taken it returns that run, and changes nothing.
	Admit(ctx context.Context, admission Admission) (_ Run, admitted bool, _ error)
	// Find gives a run whose Status is Unknown if there is none.
	Find(ctx context.Context, id string) (Run, error)
	// Claim takes due runs, those due longest first. They become Running, and are no longer woken.
	// With an error it still returns those that it has taken.
	Claim(ctx context.Context, request ClaimRequest) ([]Run, error)

	// Renew makes the lease last so long from now.
	Renew(ctx context.Context, claim Claim, lease time.Duration) error
	// Entries returns all of a run's entries, in the order in which they were written. If they are
	// damaged, it fails with the code replay.Undecodable, and the run is stuck.
	Entries(ctx context.Context, id string) ([]Entry, error)
	// Append adds entries, and clears the run's Stuck. An entry whose path is taken is skipped, so that a
	// call whose outcome is unknown can be repeated. If InTransaction(ctx), it commits with that transaction.
	Append(ctx context.Context, claim Claim, entries []Entry) error
	// Compact replaces all of a run's entries, but those of the kind Override, with one.
	Compact(ctx context.Context, claim Claim, baseline Entry) error
	// Withdraw closes the wait at a path to deliveries. It returns the Answer, if one came first.
	Withdraw(ctx context.Context, claim Claim, path string) (answer string, _ error)
	// Release ends a claim. A run that was woken since it was claimed is not Parked, but Running and due now.
	Release(ctx context.Context, claim Claim, verdict Verdict) error

	// Deliver answers the oldest open wait with that token in an unfinished run, closes it, and wakes the run.
	// It returns the run's id, or "" if there is no such wait.
	//
	// To wake a run is to make it due now, and Running if it was Parked. A claim on it stays as it is.
	Deliver(ctx context.Context, token, answer string) (run string, _ error)
	// Override adds an entry to an unfinished run without a claim, and wakes the run, also if it is Scheduled.
	// It returns the status that the run had before.
	Override(ctx context.Context, id string, entry Entry) (before Status, _ error)
	// Cancel makes an unfinished run Cancelled with an outcome, and ends any claim on it. It returns the
	// status that the run had before.
	Cancel(ctx context.Context, id, outcome string) (before Status, _ error)

	// Hasten makes a workflow's stuck runs due now.
	Hasten(ctx context.Context, workflow string) error
	// Purge deletes up to limit runs of a workflow that finished at least age ago, with their entries.
	Purge(ctx context.Context, workflow string, age time.Duration, limit int) (purged int, _ error)
	// Stats counts the unfinished runs of each workflow that has any. Its cost does not grow with the finished ones.
	Stats(ctx context.Context) (map[string]Stats, error)

	// Changed returns a channel that is closed when a run next becomes due at once: through Admit, Release,
	// Deliver, Override or Hasten. It is a hint, which may miss what other processes do, and may fire for nothing.
	Changed() <-chan struct{}
	// InTransaction reports whether ctx has a transaction open that the journal's statements would join.
	InTransaction(ctx context.Context) bool
}

// MaxKeyBytes bounds a run's id and a wait's token. A path has no such bound, but is seldom longer.
const MaxKeyBytes = durable.MaxKeyBytes

// ErrLost says that a claim no longer holds its run. Nothing was changed.
var ErrLost = errors.New("the claim no longer holds the run")

// Status is where a run stands.
type Status string

// The statuses. A Running run that no claim holds is waiting for a worker.
const (
	Unknown   Status = "unknown"
	Scheduled Status = "scheduled"
	Running   Status = "running"
	Parked    Status = "parked"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Finished reports whether a run with this status is over for good.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Cancelled }

// Admission is a run on its way into a journal.
type Admission struct {
	ID, Workflow, Inputs string
	// DueAt, unless it is zero, makes the run Scheduled. Otherwise it is Running, and due now.
	DueAt time.Time
	// Token, unless it is empty, claims the run for Lease.
	Token string
	Lease time.Duration
}

// Run is what is known of a run.
type Run struct {
	ID, Workflow, Inputs string
	Status               Status
	// CreatedAt is the same in every answer, because step ids are derived from it.
	CreatedAt time.Time
	// DueAt is when a Scheduled or Parked run goes on. It is zero for one that only a delivery can wake, and
	// means nothing with another status.
	DueAt time.Time
	// Park is zero unless the run is Parked.
	Park Park
	// Stuck, unless it is empty, is why the last worker could not go on. It stays while the run is claimed again.
	Stuck string
	// Outcome is empty until the run is finished.
	Outcome string
}

// Park is where a run waits.
type Park struct{ Path, Resource string }

// ClaimRequest asks for runs of one workflow.
type ClaimRequest struct {
	Workflow string
	// ID, unless it is empty, asks for that run alone. It is taken even if it is stuck and its DueAt is yet to come.
	ID    string
	Limit int
	// Token is the fence of every run that is taken. The caller never uses one twice.
	Token string
	Lease time.Duration
}

// Claim is a worker's hold on a run.
type Claim struct{ Run, Token string }

// Verdict is how a claim ends. Its fields replace those of the run.
type Verdict struct {
	// Status is Running for a run that is handed back, or Parked, Completed or Failed.
	Status Status
	// DueAt is when to go on. If it is zero, a Running run is due now, and a Parked one waits for a delivery.
	DueAt   time.Time
	Park    Park
	Stuck   string
	Outcome string
}

// Entry is one record of a run. Deliver and Withdraw clear its Token.
type Entry = replay.Entry

// Override is the kind of entry that compaction keeps.
const Override = replay.Override

// Stats counts a workflow's unfinished runs, each once.
type Stats struct {
	// Stuck runs have a cause. Of the others, Running ones are held by a live claim, Due ones wait for a
	// worker, and Waiting ones for a time or a delivery.
	Running, Due, Waiting, Stuck int64
	// OldestDue is how long the run that is due longest has been so.
	OldestDue time.Duration
	// StuckRun is the oldest stuck run, and StuckCause its cause.
	StuckRun, StuckCause string
}
