package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// recordingTries is how often a result is offered to a manager that cannot store it. If it is lost,
// the action is done again.
const recordingTries = 8

// ledger is one boot's view of the ledger that the manager keeps. It implements effects.Ledger.
type ledger struct {
	caller caller
	// boot is nil for an undo, which only reads.
	boot *bootRun

	mu sync.Mutex
	// records are as they were when the boot began, or when it last acted on them.
	records  map[string]effects.Record
	declared map[string]effects.Record
	// working goes by the id of the effect, from its pending record until its turn ends.
	working map[string]*work
}

func newLedger(from caller, records []effects.Record, boot *bootRun) *ledger {
	l := &ledger{caller: from, boot: boot, records: map[string]effects.Record{}, declared: map[string]effects.Record{}, working: map[string]*work{}}
	for _, record := range records {
		l.records[record.ID] = record
	}
	return l
}

func (l *ledger) ID(key string) string {
	return runner.EffectID(l.caller.manager.namespace, l.caller.app, key)
}

func (l *ledger) Declare(declared effects.Record) (withdraw func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The inputs may be secret, and a report does not need them.
	declared.Steps = nil
	l.declared[declared.ID] = declared
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.declared, declared.ID)
	}
}

func (l *ledger) declarations() []effects.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return sortedRecords(l.declared)
}

func (l *ledger) known() []effects.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return sortedRecords(l.records)
}

func sortedRecords(byID map[string]effects.Record) []effects.Record {
	return slices.SortedFunc(maps.Values(byID), func(a, b effects.Record) int { return strings.Compare(a.ID, b.ID) })
}

func (l *ledger) Lookup(id string) (effects.Record, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record, known := l.records[id]
	return record, known
}

// note remembers a record, or with nil that there is none.
func (l *ledger) note(id string, record *effects.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record == nil {
		delete(l.records, id)
	} else {
		l.records[id] = *record
	}
}

// holdsUndeclared reports whether the boot's revision has an effect that the boot does not want. A record
// that an attempt has noted for itself names no revision.
func (l *ledger) holdsUndeclared(revision string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, record := range l.records {
		_, isDeclared := l.declared[id]
		if !isDeclared && (record.Revision == revision || record.Revision == "") && record.State != effects.Undoing && !record.Inherited {
			return true
		}
	}
	return false
}

// isRollingBack reports whether a resource's failed init is the ledger's to roll back.
func (l *ledger) isRollingBack(resource string) bool {
	return slices.ContainsFunc(l.known(), func(e effects.Record) bool { return e.Failure != "" && e.Resource == resource })
}

func (l *ledger) Begin(ctx context.Context, id string) (end func(), err error) {
	if l.boot == nil {
		return nil, effects.ErrReadOnly
	}
	record, err := ask(ctx, l.caller, runner.AwaitEffect, id)
	if err != nil {
		return nil, err
	}
	l.note(id, record)
	return func() { l.endTurn(id) }, nil
}

// endTurn lets a stop go ahead that has waited for the action.
func (l *ledger) endTurn(id string) {
	l.mu.Lock()
	w := l.working[id]
	delete(l.working, id)
	l.mu.Unlock()
	if w != nil {
		w.end()
		l.boot.advance(func() {
			l.boot.acting = false
			l.boot.halt(0)
		})
	}
}

func (l *ledger) Put(ctx context.Context, record effects.Record) error {
	if record.State == effects.Pending {
		return l.announce(ctx, record)
	}
	l.mu.Lock()
	w := l.working[record.ID]
	l.mu.Unlock()
	if w == nil {
		return effects.ErrReadOnly
	}
	w.finish()
	// A result is a fact, so a stop does not keep it from being recorded.
	var delays backoff
	for try := 1; ; try++ {
		err := l.put(l.boot.patience, w, record) //nolint:contextcheck // See above.
		if failure, answered := errors.AsType[*runner.Failure](err); !answered || failure.Code != "" || try == recordingTries {
			return err
		}
		select {
		case <-time.After(delays.next()):
		case <-l.boot.patience.Done():
			return err
		}
	}
}

// announce records that an action is about to start, and takes the permit for it.
func (l *ledger) announce(ctx context.Context, record effects.Record) error {
	var stopping bool
	l.boot.advance(func() {
		stopping = l.boot.stop != 0
		l.boot.acting = !stopping
	})
	if stopping {
		return effects.ErrReadOnly
	}
	w := l.boot.app.beginWork(l.boot.interrupt)
	l.mu.Lock()
	l.working[record.ID] = w
	l.mu.Unlock()
	if err := l.put(ctx, w, record); err != nil {
		return err
	}
	return w.start()
}

func (l *ledger) put(ctx context.Context, w *work, record effects.Record) error {
	stored, err := ask(ctx, l.caller, runner.PutRecord, runner.Put{Work: w.id, Record: record})
	if err == nil {
		l.note(record.ID, &stored)
	}
	return err
}

// Undo is called as an inverse, whose context cannot be cancelled. Once the boot is stopped, the
// manager goes on without it.
func (l *ledger) Undo(_ context.Context, id string) error {
	_, err := ask(l.boot.lifetime, l.caller, runner.UndoEffect, id) //nolint:contextcheck // See above.
	if err == nil {
		l.note(id, nil)
	}
	return err
}
