package recordstream

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errClosed = errors.New("the stream has been closed")

type readInputs struct {
	Key    string
	FromID int64 `telo:"fromId"`
	Limit  *int64
}

func (j *journal) read(ctx context.Context, inputs readInputs) (any, error) {
	l := j.find(inputs.Key)
	first := min(inputs.FromID, l.lastID())
	records := l.records[first:]
	if inputs.Limit != nil {
		records = records[:min(*inputs.Limit, int64(len(records)))]
	}
	if err := expr.Spend(ctx, int64(len(records)), int64(len(records))*memory.EntryOverhead); err != nil {
		return nil, err
	}
	entries := make([]any, len(records))
	for i, record := range records {
		entries[i] = value.MapOf("id", first+int64(i)+1, "data", record)
	}
	return value.MapOf("state", string(l.state), "error", asData(j.r, l.failure), "lastId", l.lastID(), "entries", entries), nil
}

// follower is the stream of one call of a JournalSource.
type follower struct {
	*store
	key string
	// seen is the last id that it has given.
	seen int64
	// followed is set once the key is known. It stays removed even after the store has forgotten it.
	followed *log
	closed   chan struct{}
}

func newJournalSource(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	j, err := journalOf(r)
	return kernel.Func[readInputs](func(_ context.Context, inputs readInputs) (any, error) {
		if inputs.Key == "" {
			return nil, flow.Invalid(r, "'key' must be a non-empty string")
		}
		f := &follower{store: j.store, key: inputs.Key, seen: inputs.FromID, closed: make(chan struct{})}
		j.mu.Lock()
		defer j.mu.Unlock()
		if f.current().state == removed {
			return nil, errRemoved(inputs.Key)
		}
		return flow.Output(value.NewStream(f.next, func() { close(f.closed) })), nil
	}), err
}

func (f *follower) current() *log {
	if f.followed != nil {
		f.settle(f.followed)
		return f.followed
	}
	l := f.find(f.key)
	if l.state != unknown {
		f.followed = l
	}
	return l
}

func (f *follower) next(ctx context.Context) (any, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for {
		switch l := f.current(); {
		case f.seen < l.lastID():
			f.seen++
			return value.MapOf("id", value.Whole(f.seen), "data", l.records[f.seen-1]), nil
		case l.state == finished:
			return nil, io.EOF
		case l.state == failed:
			return nil, l.failure
		case l.state == removed:
			return nil, errRemoved(l.key)
		default:
			if err := f.await(ctx, l); err != nil {
				return nil, err
			}
		}
	}
}

// await gives up the store's lock until the log changes, or its claim runs out.
func (f *follower) await(ctx context.Context, l *log) error {
	var lapsed <-chan time.Time
	if l.awaitsSink() {
		lapsed = time.After(l.writer.deadline.Sub(f.now()))
	}
	f.logs[l.key] = l
	l.waiting++
	changed := l.changed.next()
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		l.waiting--
		if l.waiting == 0 && l.state == unknown {
			delete(f.logs, l.key)
		}
	}()
	select {
	case <-changed:
	case <-lapsed:
	case <-f.closed:
		return errClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-f.r.Context().Done():
		return context.Cause(f.r.Context())
	}
	return nil
}
