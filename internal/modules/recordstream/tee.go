package recordstream

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The branch that is ahead by easyLag waits for the other. One caller may read both in turn, though,
// so it waits only so long for a sign of life, and then runs ahead as far as a value's limit.
const (
	easyLag           = 4 << 20
	patienceForUnread = time.Second
	patienceForSlow   = 30 * time.Second
)

type tee struct {
	source *value.Stream
	// open lasts until both branches are closed.
	open  context.Context //nolint:containedctx // A read serves both branches, so it belongs to neither call.
	close context.CancelFunc

	mu       sync.Mutex
	branches [2]branch
	pulling  bool
	end      error
	changed  signal
	// charged is the largest lag so far, which the calls have paid for.
	charged int64
}

type branch struct {
	queue []sized
	lag   int64
	// stalled is set from when the other branch loses patience with this one until its next read.
	read, stalled, closed bool
}

type sized struct {
	item any
	size int64
}

func split(_ context.Context, call flow.Call) (any, error) {
	t := &tee{source: call.Input}
	t.open, t.close = context.WithCancel(context.Background())
	return value.MapOf("outputA", t.stream(&t.branches[0], &t.branches[1]), "outputB", t.stream(&t.branches[1], &t.branches[0])), nil
}

func (t *tee) stream(own, other *branch) *value.Stream {
	return value.NewStream(
		func(ctx context.Context) (any, error) { return t.next(ctx, own, other) },
		func() { t.leave(own, other) },
	)
}

func (t *tee) next(ctx context.Context, own, other *branch) (any, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own.read, own.stalled = true, false
	for len(own.queue) == 0 {
		var impatience <-chan time.Time
		switch {
		case own.closed:
			return nil, errClosed
		case t.end != nil:
			return nil, t.end
		case t.pulling:
		case other.lag > value.MaxBytes:
			return nil, flow.TooLarge("what one branch of a tee is ahead of the other")
		case other.lag <= easyLag || other.stalled:
			t.pulling = true
			go t.pull(context.WithoutCancel(ctx))
		case other.read:
			impatience = time.After(patienceForSlow)
		default:
			impatience = time.After(patienceForUnread)
		}
		if err := t.wait(ctx, impatience, other); err != nil {
			return nil, err
		}
	}
	first := own.queue[0]
	own.queue[0], own.queue, own.lag = sized{}, own.queue[1:], own.lag-first.size
	t.changed.raise()
	growth := max(other.lag-t.charged, 0)
	t.charged += growth
	return first.item, expr.Spend(ctx, 1, growth)
}

// wait gives up the lock until something changes.
func (t *tee) wait(ctx context.Context, impatience <-chan time.Time, other *branch) error {
	changed := t.changed.next()
	t.mu.Unlock()
	select {
	case <-changed:
		t.mu.Lock()
	case <-impatience:
		t.mu.Lock()
		other.stalled = true
	case <-ctx.Done():
		t.mu.Lock()
		if !other.read {
			// Nobody else is known to want the read in progress, or to close the source.
			*other = branch{closed: true}
		}
		return context.Cause(ctx)
	}
	return nil
}

// pull reads one item for both branches. It runs by itself, so that a reader which is cancelled
// neither waits for it nor fails the other.
func (t *tee) pull(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(t.open, stop)()
	pulled, err := t.read(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pulling, t.end = false, err
	for i := range t.branches {
		if b := &t.branches[i]; err == nil && !b.closed {
			b.queue, b.lag = append(b.queue, pulled), b.lag+pulled.size
		}
	}
	t.changed.raise()
}

func (t *tee) read(ctx context.Context) (pulled sized, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("the source of a tee panicked: %v", panicked)
		}
	}()
	if pulled.item, err = t.source.Next(ctx); err == nil {
		pulled.size, err = memory.Size(pulled.item)
	}
	return pulled, err
}

func (t *tee) leave(own, other *branch) {
	t.mu.Lock()
	*own = branch{read: true, closed: true}
	last := other.closed
	t.changed.raise()
	t.mu.Unlock()
	if last {
		t.close()
		t.source.Close()
	}
}
