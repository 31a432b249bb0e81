package ledger

import (
	"context"
	"sync"
)

// turns decides who may act on effects: one journal at most, and one caller at a time on each effect.
type turns struct {
	mu      sync.Mutex
	writer  string
	repairs bool
	// changed is closed when the above change.
	changed chan struct{}
	busy    map[string]chan struct{}
	// written is closed when the head changes.
	written chan struct{}
}

// Grant makes a boot the only one that may write, and says whether it repairs drift too. With ""
// none may. An action that has begun goes on, and the next on its effect waits for it.
func (l *Ledger) Grant(writer string, repairs bool) {
	t := &l.turns
	t.mu.Lock()
	defer t.mu.Unlock()
	if (t.writer != writer || t.repairs != repairs) && t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
	t.writer, t.repairs = writer, repairs
}

// Repairs reports whether the journal's boot may repair drift, with a channel that is closed when
// that may have changed.
func (j *Journal) Repairs() (bool, <-chan struct{}) {
	t := &j.ledger.turns
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.writer == j.boot && t.repairs, t.changed
}

func (t *turns) writes(j *Journal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writer == j.boot
}

func (t *turns) isTaken(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.busy[id] != nil
}

func (t *turns) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.busy)
}

func (t *turns) headChanged() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.written != nil {
		close(t.written)
		t.written = nil
	}
}

// awaitPermit waits until no runner may be at work on an effect.
func (l *Ledger) awaitPermit(ctx context.Context, effect string) error {
	for {
		t := &l.turns
		t.mu.Lock()
		if t.written == nil {
			t.written = make(chan struct{})
		}
		written := t.written
		t.mu.Unlock()
		if !l.Head().IsPermitted(effect) {
			return nil
		}
		select {
		case <-written:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (t *turns) take(ctx context.Context, id string) (end func(), _ error) {
	for {
		t.mu.Lock()
		over := t.busy[id]
		if over == nil {
			defer t.mu.Unlock()
			if t.busy == nil {
				t.busy = map[string]chan struct{}{}
			}
			t.busy[id] = make(chan struct{})
			return func() { t.end(id) }, nil
		}
		t.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *turns) end(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.busy[id])
	delete(t.busy, id)
}
