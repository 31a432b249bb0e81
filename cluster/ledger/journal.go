package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/effects"
)

// Journal is one boot's view of a ledger. It implements effects.Ledger.
type Journal struct {
	ledger   *Ledger
	undo     Inverse
	revision atomic.Pointer[Revision]
	// settled is set once the boot is that of the ready revision.
	settled atomic.Bool

	mu       sync.Mutex
	declared map[string]effects.Record
}

// Journal returns the view for a new boot. A resumed one is that of the ready revision.
func (l *Ledger) Journal(resumed bool, undo Inverse) *Journal {
	j := &Journal{ledger: l, undo: undo, declared: map[string]effects.Record{}}
	j.settled.Store(resumed)
	return j
}

// Bind tells the journal its revision, with the imports. It comes before any write.
func (j *Journal) Bind(revision *Revision) { j.revision.Store(revision) }

// ID returns the id of the effect with a key.
func (j *Journal) ID(key string) string { return digest(j.ledger.key.String()+"/"+key, 12) }

// Declare notes that the boot wants an effect, until withdraw is called.
func (j *Journal) Declare(declared effects.Record) (withdraw func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.declared[declared.ID] = declared
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.declared, declared.ID)
	}
}

// Declared returns an effect that the boot wants.
func (j *Journal) Declared(id string) (effects.Record, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	declared, found := j.declared[id]
	return declared, found
}

// Lookup returns what is recorded of an effect.
func (j *Journal) Lookup(id string) (effects.Record, bool) { return j.ledger.Head().Effect(id) }

// Begin waits for the turn to act on an effect.
func (j *Journal) Begin(ctx context.Context, id string) (end func(), err error) {
	if end, err = j.ledger.turns.take(ctx, id); err == nil && !j.ledger.turns.writes(j) {
		end()
		return nil, effects.ErrReadOnly
	}
	return end, err
}

// Put stores a record, and sees to it that the application is marked.
func (j *Journal) Put(ctx context.Context, record effects.Record) error {
	revision := j.revision.Load()
	if record.Revision == "" {
		record.Revision, record.ServiceAccount = revision.ID, revision.ServiceAccount
	}
	record.Failure = clip(record.Failure)
	err := j.ledger.update(ctx, func(head *Head) error {
		known, _ := head.Effect(record.ID)
		// After a loss, only an object can show that it was not there before.
		record.Inherited = record.Inherited || known.Inherited || head.Lost && record.Steps != nil
		head.Unsettled = head.Unsettled || !j.settled.Load()
		head.put(record)
		return head.checkRoom()
	}, revision)
	if err != nil || record.State != effects.Pending {
		return err
	}
	return j.ledger.mark(ctx, false)
}

// Undo runs an inverse for the first time, or tells whether its refusal stands.
func (j *Journal) Undo(ctx context.Context, id string) error {
	if record, _ := j.Lookup(id); record.Refusal != "" {
		return errors.New(record.Refusal)
	}
	return j.ledger.undo(ctx, id, j.undo)
}

// Commit makes the journal's revision the ready one, in one write: it takes over the effects that it
// declares, and the others are to be undone. After a rollback, the results of what was given up stay.
func (j *Journal) Commit(ctx context.Context, rollback bool) error {
	revision := j.revision.Load()
	err := j.ledger.update(ctx, func(head *Head) error {
		head.Ready, head.Unsettled, head.Lost = revision.ID, false, false
		for i, record := range head.Effects {
			if declared, wanted := j.Declared(record.ID); wanted {
				head.Effects[i] = takeOver(record, declared, revision)
			} else if !rollback || !record.Inherited {
				head.Effects[i].State = effects.Undoing
			}
		}
		if !rollback {
			if head.RolledBack, head.ReadyIsJob = nil, head.Job.Covers(revision, ""); !head.ReadyIsJob {
				head.Job = nil
			}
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

// RollBack gives up a revision. If none was ready before it, what it made is to be undone now;
// otherwise that waits until the ready one has been applied again and committed.
func (l *Ledger) RollBack(ctx context.Context, given RolledBack) error {
	return l.update(ctx, func(head *Head) error {
		head.RolledBack = &given
		for i, record := range head.Effects {
			if head.Ready == "" && !record.Inherited {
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
