package replay

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// MaxBytes bounds the records that a run holds between two compactions.
	MaxBytes = 64 << 20
	// entryBytes is what a record takes beside its texts.
	entryBytes = 256
	// maxUnwritten is how many records are buffered before they are written without waiting for an effect.
	maxUnwritten = 256
)

// Options is what a try needs of its worker.
type Options struct {
	// ID names the run. Seed is the same in each of its tries, and differs from that of any other run.
	ID, Seed string
	Store    Store
	// CompactAfter is the number of records from which they are replaced by a baseline.
	CompactAfter int
	// Stopping is closed when the run should be handed over, at the next step where that loses nothing.
	Stopping <-chan struct{}

	Clock   Clock
	Log     *slog.Logger
	Memory  *expr.Memory
	Secrets interface {
		Value(v any) any
		Error(err error) *fault.Error
	}
}

// Run is one try of a durable run. It buffers records until just before the next effect, so that a step and
// the decisions that led to it take one write.
type Run struct {
	options Options
	halt    context.CancelCauseFunc
	cause   func() error
	// over is set when a try is closed that was not halted. Work that has outlasted its step goes on unrecorded.
	over atomic.Bool
	// writing keeps the writes in order.
	writing sync.Mutex

	mu        sync.Mutex
	history   history
	unwritten []unwritten
	bytes     int64
	// results is the value of `steps` at the baseline.
	results *value.Map
	// inDoubt holds the paths that were written in a transaction, whose commit may have failed.
	inDoubt map[string]bool
	report  Report
	closed  bool
}

type unwritten struct {
	Entry
	late bool
}

// Report is what a try has noticed.
type Report struct {
	// Waits are where the run's branches have parked. HandedOver is set if one stopped because of Stopping.
	Waits      []Wait
	HandedOver bool
	// ReplayedSteps counts the steps whose result came from a record.
	ReplayedSteps int64
	// CollapsedRegions counts the regions that would run again as a whole, and CollapseReasons says why.
	CollapsedRegions int64
	CollapseReasons  []string
}

// Open starts a try from a run's stored entries. The steps run under the context that it returns, which is
// cancelled when the run cannot go on. The caller must call Close.
func Open(ctx context.Context, options Options, entries []Entry) (context.Context, *Run) {
	ctx, halt := context.WithCancelCause(ctx)
	r := &Run{options: options, halt: halt, cause: func() error { return context.Cause(ctx) }, inDoubt: map[string]bool{}}
	if err := r.load(ctx, entries); err != nil {
		r.halt(stuckError{err})
	}
	return ctx, r
}

// halted returns why the run cannot go on, or nil.
func (r *Run) halted() error {
	if cause := r.cause(); !r.over.Load() {
		return cause
	}
	return nil
}

func (r *Run) load(ctx context.Context, entries []Entry) error {
	overridden := 0
	for i, entry := range entries {
		if entry.Kind == Override {
			overridden = i
		}
	}
	for i, entry := range entries {
		h, err := readHeader(entry)
		switch {
		case err != nil, entry.Kind == Override:
		case entry.Kind == kindBaseline:
			err = r.loadBaseline(ctx, entry, i >= overridden)
		default:
			r.history.insert(entry.Path, h.Step, i >= overridden && !h.Late).hold(entry).ahead = true
			r.history.ahead++
			err = r.count(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *node) hold(entry Entry) *node {
	n.entry = &entry
	return n
}

// count charges for a record that the run holds.
func (r *Run) count(entry Entry) error {
	bytes := int64(entryBytes + len(entry.Path) + len(entry.Data) + len(entry.Answer))
	if r.bytes+bytes > MaxBytes {
		return fault.Limit("a run may hold %d MiB of records between two compactions; loop with a `while` in the workflow's own steps, "+
			"or inside a Durable.Idempotent", MaxBytes>>20)
	}
	if err := r.options.Memory.Reserve(bytes); err != nil {
		return err
	}
	r.bytes += bytes
	r.history.records++
	return nil
}

// forget drops all records from memory.
func (r *Run) forget() {
	_ = r.options.Memory.Reserve(-r.bytes) // Giving back cannot fail.
	r.history, r.unwritten, r.bytes = history{}, nil, 0
	clear(r.inDoubt)
}

// Close writes the records that are left. It returns what halted the run, or nil if nothing did.
func (r *Run) Close() (_ Report, halt error) {
	if IsStuck(r.halted()) {
		// A revision that does not fit leaves no trace of its own steps.
		r.mu.Lock()
		r.unwritten = slices.DeleteFunc(r.unwritten, func(u unwritten) bool { return u.late })
		r.mu.Unlock()
	}
	_ = r.write() // A failure halts the run.
	halt = r.halted()
	r.over.Store(halt == nil)
	r.halt(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.forget()
	return r.report, halt
}

// write stores the buffered records.
func (r *Run) write() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	entries := make([]Entry, len(r.unwritten))
	for i, waiting := range r.unwritten {
		entries[i] = waiting.Entry
	}
	r.unwritten = nil
	r.mu.Unlock()
	if len(entries) == 0 {
		return nil
	}
	return r.haltOn(r.options.Store.Append(entries))
}

// flush is write for steps that are about to have an effect, which they must not if the run is halted.
func (r *Run) flush(ctx context.Context) error {
	// Writing inside a transaction would take a second connection. That could deadlock, if every
	// connection of the pool is held by the transaction of a run.
	if r.halted() == nil && !r.options.Store.InTransaction(ctx) {
		_ = r.write() // A failure halts the run.
	}
	return r.halted()
}

func (r *Run) haltOn(err error) error {
	if err != nil {
		r.halt(err)
	}
	return err
}

// HaltStuck halts the run as stuck, with an error that no step can catch.
func (r *Run) HaltStuck(err error) error { return r.haltOn(stuckError{err}) }

// recall returns the entry at a path, or nil.
func (r *Run) recall(path string) *Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := r.history.find(path)
	if n == nil {
		return nil
	}
	r.history.passEntry(n)
	return n.entry
}

// decode reads a stored text, or halts the run.
func (r *Run) decode(ctx context.Context, text string) (*value.Map, error) {
	fields, err := Decode(ctx, text)
	if err != nil {
		return nil, r.HaltStuck(err)
	}
	return fields, nil
}

// keep adds a record to the history, and buffers it for the store.
func (r *Run) keep(ctx context.Context, entry Entry, step string, late bool) error {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return nil
	}
	r.history.insert(entry.Path, step, !late).hold(entry)
	err := r.count(entry)
	// Even past the limit a result is written, because its effect has happened.
	if err == nil || entry.Kind == kindStep {
		r.unwritten = append(r.unwritten, unwritten{Entry: entry, late: late})
	}
	many := len(r.unwritten) >= maxUnwritten && !late
	r.mu.Unlock()
	switch {
	case err != nil:
		return r.HaltStuck(err)
	case many:
		return r.flush(ctx)
	}
	return nil
}

// inspect calls read with the node at a path, if there is one.
func (r *Run) inspect(path string, read func(*node)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := r.history.find(path); n != nil {
		read(n)
	}
}

func (r *Run) binds(path string) (binding bool) {
	r.inspect(path, func(n *node) { binding = n.binding })
	return binding
}

// note changes the report.
func (r *Run) note(change func(*Report)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.report)
}
