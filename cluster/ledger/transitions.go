package ledger

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
)

// Readiness tells how a revision has become ready.
type Readiness int

// The ways to become ready.
const (
	Serving Readiness = iota
	// Completed is for a job, whose result has been recorded.
	Completed
	// Restored is for the ready revision after a rollback. The record of what was given up stays.
	Restored
)

// Commit makes the journal's revision the ready one, in one write: it takes over the effects that it
// declares, and the others are to be undone.
func (j *Journal) Commit(ctx context.Context, how Readiness) error {
	revision := j.revision.Load()
	err := j.ledger.update(ctx, func(head *Head) error {
		head.Ready, head.Unsettled, head.Lost = revision.ID, false, false
		for i, record := range head.Effects {
			if declared, wanted := j.Declared(record.ID); wanted {
				head.Effects[i] = takeOver(record, declared, revision)
			} else if how != Restored || !record.Inherited {
				head.Effects[i].State = effects.Undoing
			}
		}
		switch how {
		case Serving:
			head.RolledBack, head.ReadyIsJob, head.Job = nil, false, nil
		case Completed:
			head.RolledBack, head.ReadyIsJob = nil, true
		case Restored:
		}
		return nil
	}, revision)
	if err == nil {
		j.settled.Store(true)
	}
	return err
}

func takeOver(record, declared effects.Record, revision *Revision) effects.Record {
	declared.State, declared.Steps, declared.Object = record.State, record.Steps, withoutPrevious(record.Object)
	declared.Revision, declared.ServiceAccount = revision.ID, revision.ServiceAccount
	return declared
}

func withoutPrevious(object *effects.ObjectRecord) *effects.ObjectRecord {
	if object == nil {
		return nil
	}
	copied := *object
	copied.Previous = nil
	return &copied
}

// Finish records the result of a job.
func (l *Ledger) Finish(ctx context.Context, job Job) error {
	return l.update(ctx, func(head *Head) error {
		head.Job = &job
		return nil
	})
}

// RollBack gives up a revision. What it made is undone after the ready one has been applied again
// and committed, or after Discard.
func (l *Ledger) RollBack(ctx context.Context, given RolledBack) error {
	return l.update(ctx, func(head *Head) error {
		head.RolledBack = &given
		return nil
	})
}

// Reopen forgets a rollback, so that its revision may be tried again.
func (l *Ledger) Reopen(ctx context.Context) error {
	return l.update(ctx, func(head *Head) error {
		head.RolledBack = nil
		return nil
	})
}

// Discard ends the rollback of an application that has no ready revision to go back to.
func (l *Ledger) Discard(ctx context.Context) error {
	return l.update(ctx, func(head *Head) error {
		head.Unsettled = false
		for i, record := range head.Effects {
			if !record.Inherited {
				head.Effects[i].State = effects.Undoing
			}
		}
		return nil
	})
}

// BeginDeletion has every effect undone.
func (l *Ledger) BeginDeletion(ctx context.Context) error {
	if head := l.Head(); head.Deleting || len(head.Effects) == 0 {
		return nil
	}
	return l.update(ctx, func(head *Head) error {
		head.Deleting = true
		for i, record := range head.Effects {
			if record.State != effects.Undoing {
				head.Effects[i].State, head.Effects[i].Object = effects.Undoing, withoutPrevious(record.Object)
			}
		}
		return nil
	})
}

// revived returns the head for an application that was restored after its deletion had begun. Any
// part may have been undone, so nothing is ready, and what is left is to be done again.
func (h *Head) revived() *Head {
	next := &Head{Holder: h.Holder, Mark: h.Mark, Lost: h.Lost, Effects: slices.Clone(h.Effects)}
	for i := range next.Effects {
		if record := &next.Effects[i]; record.Failure == "" {
			record.State, record.Inherited, record.Refusal, record.Unfinished = effects.Pending, true, "", false
		}
	}
	return next
}

// Forget drops those of the given effects whose inverses are refusing, and returns them.
func (l *Ledger) Forget(ctx context.Context, ids []string) (forgotten []effects.Record, _ error) {
	err := l.update(ctx, func(head *Head) error {
		forgotten = slices.DeleteFunc(slices.Clone(head.Effects), func(e effects.Record) bool {
			return e.Refusal == "" || !slices.Contains(ids, e.ID)
		})
		for _, record := range forgotten {
			head.remove(record.ID)
		}
		return nil
	})
	return forgotten, err
}
