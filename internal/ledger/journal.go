package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Journal is one boot's view of a ledger. It holds no state, so any manager can make one for a boot
// that another has started.
type Journal struct {
	ledger   *Ledger
	boot     string
	attempt  bool
	revision *revision.Revision
}

// Journal returns the view for a boot of a revision, which has its imports.
func (l *Ledger) Journal(boot string, attempt bool, of *revision.Revision) *Journal {
	return &Journal{ledger: l, boot: boot, attempt: attempt, revision: of}
}

func (j *Journal) author() Author {
	return Author{Boot: j.boot, Revision: &j.revision.Settings, Attempt: j.attempt}
}

// Lookup returns what is recorded of an effect.
func (j *Journal) Lookup(id string) (effects.Record, bool) { return j.ledger.lookup(id) }

// Head returns the ledger as it was last written.
func (j *Journal) Head() *Head { return j.ledger.Head() }

// Flush returns once every record that was put is written.
func (j *Journal) Flush(ctx context.Context) error { return j.ledger.Flush(ctx) }

// Begin waits for the turn to act on an object.
func (j *Journal) Begin(ctx context.Context, id string) (end func(), err error) {
	if end, err = j.ledger.turns.take(ctx, id); err == nil && !j.ledger.turns.writes(j) {
		end()
		return nil, effects.ErrReadOnly
	}
	return end, err
}

// Put stores the record of an object. The result of an attempt's apply is written with the next change,
// which is the commit at the latest.
func (j *Journal) Put(ctx context.Context, record effects.Record) error {
	put := Put{j.author(), record}
	r := &request{change: put.put, revisions: []*revision.Revision{j.revision}, ofObject: true, effect: record.ID}
	switch {
	case record.State == effects.Pending:
		return j.announce(ctx, r)
	case j.attempt && j.ledger.Head().Committed != j.boot:
		r.preview = func(head *Head) (effects.Record, bool) {
			stored, _ := put.stored(head) // What is refused stays as it is.
			return stored, true
		}
		j.ledger.note(ctx, r)
		return nil
	}
	return j.ledger.commit(ctx, r)
}

// Fence comes before a repair, which changes no record.
func (j *Journal) Fence(ctx context.Context) error {
	return j.fence(ctx, &request{change: changeNothing, ofObject: true})
}

// Confirm comes right before an action whose intent or fence may have been written a while ago.
func (j *Journal) Confirm(ctx context.Context) error {
	if !j.ledger.turns.writes(j) {
		return effects.ErrReadOnly
	}
	return j.ledger.confirm(ctx, time.Time{})
}

// fence is the write that comes before an action of the boot's.
func (j *Journal) fence(ctx context.Context, r *request) error {
	change := r.change
	r.fences, r.revisions = true, []*revision.Revision{j.revision}
	r.change = func(head *Head) error {
		if !j.ledger.turns.writes(j) {
			return effects.ErrReadOnly
		}
		return change(head)
	}
	return j.ledger.commit(ctx, r)
}

// announce also sees to it that the application is marked as having effects.
func (j *Journal) announce(ctx context.Context, r *request) error {
	if err := j.fence(ctx, r); err != nil {
		return err
	}
	return j.ledger.mark(ctx, false)
}

// AwaitAction returns the record of an action, or nil, once nobody else is at work on it.
func (j *Journal) AwaitAction(ctx context.Context, id string) (*effects.Record, error) {
	if err := j.ledger.awaitPermit(ctx, id); err != nil {
		return nil, err
	}
	end, err := j.Begin(ctx, id)
	if err != nil {
		return nil, err
	}
	defer end()
	if record, known := j.Lookup(id); known && record.Steps != nil {
		return &record, nil
	}
	return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
}

// BeginAction lets a runner start a `do`.
func (j *Journal) BeginAction(ctx context.Context, permit Permit, declared effects.Record) error {
	end, err := j.Begin(ctx, declared.ID)
	if err != nil {
		return err
	}
	defer end()
	return j.announce(ctx, &request{change: BeginAction{j.author(), permit, declared}.Apply})
}

// FinishAction needs only the permit, so that a boot that has been stopped can still record its result.
func (j *Journal) FinishAction(ctx context.Context, work string, result effects.Record) error {
	return j.ledger.update(ctx, FinishAction{j.author(), work, result}.Apply, j.revision)
}

// BeginJob lets a runner start a job's targets.
func (j *Journal) BeginJob(ctx context.Context, permit Permit) error {
	return j.fence(ctx, &request{change: BeginJob{j.boot, permit}.Apply})
}

// FinishJob records their result.
func (j *Journal) FinishJob(ctx context.Context, work string, result runner.JobResult) error {
	return j.ledger.update(ctx, FinishJob{Work: work, Spec: j.revision.Spec, Result: result}.Apply)
}

// Undo runs the inverse of a first `do` that has failed, or tells whether its refusal stands.
func (j *Journal) Undo(ctx context.Context, id string, inverse Inverse) error {
	for {
		record, _ := j.Lookup(id)
		if record.Refusal != "" {
			return errors.New(record.Refusal)
		} else if record.Failure == "" {
			return nil
		}
		if !j.ledger.Head().IsPermitted(id) {
			if err := j.ledger.undo(ctx, id, inverse, time.Now()); !errors.Is(err, errPermitted) {
				return err
			}
		}
		if err := j.ledger.awaitPermit(ctx, id); err != nil {
			return err
		}
	}
}
