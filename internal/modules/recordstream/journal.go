package recordstream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const defaultWriterTimeout = 30 * time.Second

var errNoStore = errors.New("a journal needs a `store`, such as a MemoryJournalStore")

type journalConfig struct {
	Store                                     *kernel.Ref
	Retention, MarkerRetention, WriterTimeout *time.Duration
}

// journal is a store with the rules for its keys.
type journal struct {
	*store
	// retention is nil if ended keys are kept, and markerRetention if markers are.
	retention, markerRetention *time.Duration
	writerTimeout              time.Duration
	// sharesKeys is set for a journal without a `store`, in which several sinks may fill one key.
	sharesKeys bool
}

func newJournal(ctx context.Context, r *kernel.Resource, config journalConfig) (_ kernel.Instance, err error) {
	j := &journal{
		retention: config.Retention, markerRetention: cmp.Or(config.MarkerRetention, config.Retention),
		writerTimeout: *cmp.Or(config.WriterTimeout, new(defaultWriterTimeout)), sharesKeys: config.Store == nil,
	}
	if j.writerTimeout <= 0 {
		return nil, errors.New("`writerTimeout` must be more than zero")
	}
	if *cmp.Or(config.Retention, new(time.Duration)) < 0 || *cmp.Or(config.MarkerRetention, new(time.Duration)) < 0 {
		return nil, errors.New("a retention cannot be negative")
	}
	if config.Store == nil {
		j.store, err = newStore(ctx, r)
	} else {
		j.store, err = kernel.As[*store](config.Store)
	}
	return j, err
}

func checkJournal(declared *program.Resource) error {
	if declared.Follows(storeRequired) && !declared.Config.Has("store") {
		return fault.New("SCHEMA_VIOLATION", "%w", errNoStore)
	}
	return nil
}

func journalOf(r *kernel.Resource) (*journal, error) {
	var config struct{ Journal *kernel.Ref }
	if err := value.Decode(r.Config(), &config); err != nil {
		return nil, err
	}
	return kernel.As[*journal](config.Journal)
}

// onJournal returns the controller of a kind that is one operation, which runs under the store's lock.
func onJournal[In any](operation func(*journal, context.Context, In) (any, error)) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		j, err := journalOf(r)
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) {
			j.mu.Lock()
			defer j.mu.Unlock()
			return operation(j, ctx, inputs)
		}), err
	}
}

type keyInputs struct{ Key string }

func (j *journal) removeKey(_ context.Context, inputs keyInputs) (any, error) {
	l := j.find(inputs.Key)
	if l.state != unknown && l.state != removed {
		j.remove(l)
	}
	return value.MapOf("outcome", string(l.state)), nil
}

func (j *journal) cancelKey(_ context.Context, inputs keyInputs) (any, error) {
	l := j.find(inputs.Key)
	switch l.state {
	case open:
		l.writer.cancelled = true
		if l.writer.stop != nil {
			l.writer.stop(errCancelled(l.key))
		}
		return value.MapOf("outcome", "requested"), nil
	case finished, failed:
		return value.MapOf("outcome", "ended"), nil
	}
	return value.MapOf("outcome", string(l.state)), nil
}

func (j *journal) expire(ctx context.Context, _ *value.Map) (any, error) {
	var count int64
	now := j.now()
	for _, l := range j.logs {
		j.settle(l)
		isPast := func(limit *time.Duration) bool { return limit != nil && now.Sub(l.since) >= *limit }
		switch {
		case l.state == removed && isPast(j.markerRetention):
			j.forget(l)
		case (l.state == finished || l.state == failed) && isPast(j.retention):
			j.remove(l)
			count++
		}
	}
	return value.MapOf("count", count), expr.Spend(ctx, int64(len(j.logs)), 0)
}
