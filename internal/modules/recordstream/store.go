package recordstream

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// state is that of a key, as JournalRead names it.
type state string

const (
	unknown  state = "unknown"
	open     state = "open"
	finished state = "finished"
	failed   state = "failed"
	removed  state = "removed"
)

// store keeps the logs of one or more journals in memory.
//
// Its writers live in the same process, so it needs no heartbeats to know that a sink is alive. Only a
// key that was claimed ahead, and that no sink has adopted, can lose its writer.
type store struct {
	kernel.NoInit
	r       *kernel.Resource
	account *memory.Account

	// mu guards the logs and all that is in them.
	mu   sync.Mutex
	logs map[string]*log
}

// log is what a store has under one key. An unknown one exists only while readers wait for it.
type log struct {
	key     string
	state   state
	since   time.Time
	records []any
	bytes   int64
	// failure is set while the state is failed.
	failure error

	writer writer

	changed signal
	waiting int
}

// writer is the latest claim on a key.
type writer struct {
	name string
	// stop is nil until a sink has adopted the key. Unless one has by the deadline, the writer is lost.
	stop     context.CancelCauseFunc
	deadline time.Time
	// cancelled is set once JournalCancel has asked the writer to stop.
	cancelled bool
}

func newStore(ctx context.Context, r *kernel.Resource) (*store, error) {
	account, err := memory.Open(ctx, r)
	return &store{r: r, account: account, logs: map[string]*log{}}, err
}

func (s *store) now() time.Time { return s.r.Host().Clock.Now() }

// find returns a key's log, which is unknown and not in the store if the key has none.
func (s *store) find(key string) *log {
	l := s.logs[key]
	if l == nil {
		return &log{key: strings.Clone(key), state: unknown}
	}
	s.settle(l)
	return l
}

// settle fails a claim that no sink has adopted in time.
func (s *store) settle(l *log) {
	if l.awaitsSink() && !s.now().Before(l.writer.deadline) {
		s.end(l, refusal("ERR_JOURNAL_WRITER_LOST", l.key, "was claimed, and no sink took it up in time"))
	}
}

func (l *log) awaitsSink() bool { return l.state == open && l.writer.stop == nil }

func (l *log) lastID() int64 { return int64(len(l.records)) }

func (l *log) overhead() int64 { return int64(len(l.key)+len(l.writer.name)) + memory.EntryOverhead }

// begin opens a log for a writer. It keeps the records that are there.
func (s *store) begin(l *log, w writer) error {
	counted := l.overhead()
	if l.state == unknown {
		counted = 0
	}
	if err := s.account.Take((&log{key: l.key, writer: w}).overhead() - counted); err != nil {
		return err
	}
	s.logs[l.key], l.writer = l, w
	s.enter(l, open, nil)
	return nil
}

func (s *store) append(l *log, record any, size int64) error {
	if err := s.account.Take(size); err != nil {
		return err
	}
	l.records, l.bytes = append(l.records, record), l.bytes+size
	l.changed.raise()
	return nil
}

// end closes an open log with io.EOF or a failure. The first end stands.
func (s *store) end(l *log, outcome error) {
	switch {
	case l.state != open:
	case outcome == io.EOF: //nolint:errorlint // A failure may wrap one.
		s.enter(l, finished, nil)
	default:
		s.enter(l, failed, outcome)
	}
}

// remove drops the records, and leaves a marker that tells readers so.
func (s *store) remove(l *log) {
	if l.state == open && l.writer.stop != nil {
		l.writer.stop(errRemoved(l.key))
	}
	s.account.Give(l.bytes)
	l.records, l.bytes = nil, 0
	s.enter(l, removed, nil)
}

// forget drops a marker.
func (s *store) forget(l *log) {
	s.account.Give(l.overhead())
	delete(s.logs, l.key)
}

func (s *store) enter(l *log, next state, failure error) {
	l.state, l.since, l.failure = next, s.now(), failure
	l.changed.raise()
}

func refusal(code, key, why string) error {
	return fault.Throw(code, "the key '%s' %s", key, why).WithData(value.MapOf("key", key))
}

func errRemoved(key string) error { return refusal("ERR_JOURNAL_KEY_REMOVED", key, "was removed") }

func errCancelled(key string) error {
	return refusal("ERR_JOURNAL_CANCELLED", key, "was cancelled by a caller")
}

// asData returns an error as manifests get it in a result, without secrets. For nil it is null.
func asData(r *kernel.Resource, err error) any {
	if err == nil {
		return nil
	}
	failure := r.Secrets().Error(err)
	described := value.MapOf("message", failure.Message)
	if failure.Thrown || failure.Code == fault.LimitExceeded {
		described = value.MapOf("code", failure.Code).Merge(described)
	}
	if failure.Data != nil {
		described.Set("data", failure.Data)
	}
	return described
}
