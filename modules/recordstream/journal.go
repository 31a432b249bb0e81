package recordstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/internal/flow"
	"github.com/telo-operator/telo-operator/modules/internal/memory"
)

var errClosed = errors.New("the stream has been closed")

type journal struct {
	kernel.NoInit
	r       *kernel.Resource
	account *memory.Account

	mu   sync.Mutex
	logs map[string]*log
}

// log is what a journal has under one key.
type log struct {
	records []any
	// end is io.EOF or the sink's failure, once the sink is done.
	end     error
	changed signal
	// A log that no sink has opened exists only while readers wait for it.
	opened  bool
	waiting int
}

func newJournal(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
	account, err := memory.Open(ctx, r)
	return &journal{r: r, account: account, logs: map[string]*log{}}, err
}

func (j *journal) logOf(key string) *log {
	if j.logs[key] == nil {
		j.logs[strings.Clone(key)] = &log{}
	}
	return j.logs[key]
}

func (j *journal) open(key string) (*log, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if found := j.logs[key]; found == nil || !found.opened {
		if err := j.account.Take(int64(len(key)) + memory.EntryOverhead); err != nil {
			return nil, err
		}
	}
	opened := j.logOf(key)
	opened.opened = true
	return opened, nil
}

func (j *journal) append(to *log, record any) error {
	size, err := memory.Size(record)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if to.end != nil {
		return errors.New("the key is already finished")
	}
	if err := j.account.Take(size); err != nil {
		return err
	}
	to.records = append(to.records, record)
	to.changed.raise()
	return nil
}

// finish ends a log. The first end stands, so a second sink cannot spoil a complete one.
func (j *journal) finish(l *log, end error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if l.end == nil {
		l.end = end
		l.changed.raise()
	}
}

// after returns the record that follows an id, and waits for it if need be.
func (j *journal) after(ctx context.Context, key string, id int64, closed <-chan struct{}) (any, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	l := j.logOf(key)
	l.waiting++
	defer func() {
		if l.waiting--; l.waiting == 0 && !l.opened {
			delete(j.logs, key)
		}
	}()
	for id >= int64(len(l.records)) {
		if l.end != nil {
			return nil, l.end
		}
		changed := l.changed.next()
		j.mu.Unlock()
		err := j.wait(ctx, changed, closed)
		j.mu.Lock()
		if err != nil {
			return nil, err
		}
	}
	return l.records[id], nil
}

func (j *journal) wait(ctx context.Context, changed, closed <-chan struct{}) error {
	select {
	case <-changed:
		return nil
	case <-closed:
		return errClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-j.r.Context().Done():
		return context.Cause(j.r.Context())
	}
}

type journalConfig struct{ Journal *kernel.Ref }

func newJournalSink(_ context.Context, r *kernel.Resource, config journalConfig) (kernel.Instance, error) {
	j, err := kernel.As[*journal](config.Journal)
	return flow.Stage{Resource: r, Handle: j.drain}, err
}

func (j *journal) drain(ctx context.Context, call flow.Call) (any, error) {
	key := call.Inputs.Text("key")
	if key == "" {
		return nil, flow.Invalid(call.Resource, "'key' must be a non-empty string")
	}
	l, err := j.open(key)
	if err != nil {
		return nil, err
	}
	for count := int64(0); ; count++ {
		record, err := flow.Next(ctx, call.Input)
		if err == nil {
			if err = j.append(l, record); err == nil {
				continue
			}
			err = fmt.Errorf("cannot append to '%s': %w", key, err)
		}
		j.finish(l, err)
		if errors.Is(err, io.EOF) {
			return value.MapOf("key", key, "count", count), nil
		}
		return nil, err
	}
}

type cursor struct {
	Key    string
	FromID int64 `telo:"fromId"`
}

func newJournalSource(_ context.Context, r *kernel.Resource, config journalConfig) (kernel.Instance, error) {
	j, err := kernel.As[*journal](config.Journal)
	return kernel.Func[cursor](func(_ context.Context, at cursor) (any, error) {
		if at.Key == "" {
			return nil, flow.Invalid(r, "'key' must be a non-empty string")
		}
		closed := make(chan struct{})
		return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
			record, err := j.after(ctx, at.Key, at.FromID, closed)
			at.FromID++
			return value.MapOf("id", value.Whole(at.FromID), "data", record), err
		}, func() { close(closed) })), nil
	}), err
}
