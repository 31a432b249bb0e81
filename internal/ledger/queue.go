package ledger

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
)

// Every change waits in a queue, and one write of the head commits all that is there. Two things keep
// the writes few. Before it writes the intent for an object, the writer waits for the other objects that
// are being worked on. And nobody waits for the note that an object has been applied or deleted: that
// goes along with the next write. If a crash loses it, the step is repeated, which changes nothing.

const (
	// The writer stops waiting for other objects when none has come for gatherGap, or after gatherLimit.
	gatherGap, gatherLimit = 50 * time.Millisecond, time.Second
	// noteDelay is how long a note waits for a write to go along with.
	noteDelay = time.Second
)

// request is one change in the queue.
type request struct {
	// change may be called more than once.
	change func(*Head) error
	// revisions are stored first, if the new head needs them.
	revisions []*revision.Revision
	// fences has the head written even if nothing changes, since the point is that the write fails if
	// another manager has claimed the ledger.
	fences bool
	// ofObject marks the changes that come by the hundred. They leave the head alone if they fail, and
	// leave checking its room to the batch.
	ofObject bool

	// done gets the result. It is nil for a note.
	done chan error
	// effect is the object whose record changes, and preview gives that record as a note will leave it.
	effect  string
	preview func(*Head) (effects.Record, bool)
}

// queue holds the changes that are still to be written, in order. It is safe for concurrent use.
type queue struct {
	mu       sync.Mutex
	requests []*request
	// waiting counts those that are not notes. urgent is set if one of them is not about an object.
	waiting int
	urgent  bool
	addedAt time.Time
	// hasWriter is set while a goroutine empties the queue.
	hasWriter bool
	// notes has the last note on each effect, until it has been written. timer is set while one is due.
	notes map[string]*request
	timer *time.Timer
}

// commit returns once a change is written. It is not cancelled, since a change may record a fact.
func (l *Ledger) commit(ctx context.Context, r *request) error {
	r.done = make(chan error, 1)
	q := &l.queue
	q.mu.Lock()
	q.requests = append(q.requests, r)
	q.waiting++
	q.urgent, q.addedAt = q.urgent || !r.ofObject, time.Now()
	if !q.hasWriter {
		q.hasWriter = true
		go l.drain(context.WithoutCancel(ctx))
	}
	q.mu.Unlock()
	return <-r.done
}

// note queues a change that nobody waits for. lookup shows it at once.
func (l *Ledger) note(ctx context.Context, r *request) {
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.notes == nil {
		q.notes = map[string]*request{}
	}
	r.ofObject = true
	q.requests, q.notes[r.effect] = append(q.requests, r), r
	if q.timer == nil {
		// If this fails, the notes stay for the next write, whose caller can tell somebody.
		q.timer = time.AfterFunc(noteDelay, func() { _ = l.Flush(ctx) })
	}
}

// Flush writes the notes that are waiting, if there are any.
func (l *Ledger) Flush(ctx context.Context) error {
	l.queue.mu.Lock()
	hasNotes := len(l.queue.notes) > 0
	l.queue.mu.Unlock()
	if !hasNotes {
		return nil
	}
	return l.update(ctx, changeNothing)
}

// lookup returns a record as it will be once the notes are written.
func (l *Ledger) lookup(id string) (effects.Record, bool) {
	l.queue.mu.Lock()
	note := l.queue.notes[id]
	l.queue.mu.Unlock()
	if note != nil {
		return note.preview(l.Head())
	}
	return l.Head().Effect(id)
}

// drain writes until nobody is waiting.
func (l *Ledger) drain(ctx context.Context) {
	for {
		for began := time.Now(); l.queue.expectsMore(l.turns.count()) && time.Since(began) < gatherLimit; {
			time.Sleep(time.Millisecond)
		}
		batch := l.queue.take()
		if batch == nil {
			return
		}
		refusals, err := l.writeBatch(ctx, batch)
		l.queue.finish(batch, refusals, err)
	}
}

// expectsMore is told how many effects are being worked on.
func (q *queue) expectsMore(busy int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.urgent && q.waiting > 0 && q.waiting < busy && time.Since(q.addedAt) < gatherGap
}

// take returns nil, and dismisses the writer, if nobody is waiting.
func (q *queue) take() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == 0 {
		q.hasWriter = false
		return nil
	}
	if q.timer != nil {
		q.timer.Stop()
	}
	batch := q.requests
	q.requests, q.waiting, q.urgent, q.timer = nil, 0, false, nil
	return batch
}

// finish answers a batch. If its write has failed, its notes stay, unless the ledger is no longer ours.
func (q *queue) finish(batch []*request, refusals map[*request]error, failure error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var kept []*request
	for _, r := range batch {
		switch {
		case r.done != nil && refusals[r] != nil:
			r.done <- refusals[r]
		case r.done != nil:
			r.done <- failure
		case failure != nil && !isFinal(failure):
			kept = append(kept, r)
		case q.notes[r.effect] == r:
			delete(q.notes, r.effect)
		}
	}
	q.requests = slices.Concat(kept, q.requests)
}

// applyBatch returns the head with all changes but those that are refused, which it returns too.
func applyBatch(head *Head, batch []*request) (*Head, map[*request]error) {
	next, refusals := applyEach(head, batch, false)
	if slices.ContainsFunc(batch, (*request).takesRoom) && next.checkRoom() != nil {
		return applyEach(head, batch, true)
	}
	return next, refusals
}

// takesRoom leaves out notes: they record facts, and add only a few digests.
func (r *request) takesRoom() bool { return r.ofObject && r.done != nil && r.effect != "" }

// applyEach checks the room after each intent only if it is tight, since that takes as long as a write.
func applyEach(head *Head, batch []*request, tight bool) (*Head, map[*request]error) {
	next, refusals := head.Clone(), map[*request]error{}
	for _, r := range batch {
		tried, checks := next, tight && r.takesRoom()
		if !r.ofObject || checks {
			tried = next.Clone()
		}
		err := r.change(tried)
		if err == nil && checks {
			err = tried.checkRoom()
		}
		if err != nil {
			refusals[r] = err
		} else {
			next = tried
		}
	}
	return next, refusals
}

func changeNothing(*Head) error { return nil }
