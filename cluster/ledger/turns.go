package ledger

import (
	"context"
	"sync"
)

// turns decides who may act on effects: one journal at most, and one caller at a time on each effect.
type turns struct {
	mu      sync.Mutex
	writer  *Journal
	repairs bool
	// changed is closed when the above change.
	changed chan struct{}
	busy    map[string]chan struct{}
}

// Grant makes a journal the only one that may write, and says whether it repairs drift too. With nil
// none may. An action that has begun goes on, and the next on its effect waits for it.
func (l *Ledger) Grant(writer *Journal, repairs bool) {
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
	return t.writer == j && t.repairs, t.changed
}

func (t *turns) writes(j *Journal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writer == j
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
