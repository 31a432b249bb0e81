package ledger

import (
	"context"
	"errors"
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
	record.Failure = clip(record.Failure, maxMessage)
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
