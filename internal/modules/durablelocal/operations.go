package durablelocal

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// questionConfig holds the fields of all the kinds that are about one run.
type questionConfig struct {
	Journal, Workflow *kernel.Ref
	Run, Reason       kernel.Template
	Wait              time.Duration
	Poll              *time.Duration
}

// question is a call of such a kind.
type question struct {
	*questionConfig
	r       *kernel.Resource
	journal Journal
	scope   *expr.Scope
	id      string
}

func aboutRun(answer func(context.Context, question) (*value.Map, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config questionConfig) (kernel.Instance, error) {
		journal, err := config.findJournal()
		return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (_ any, err error) {
			q, written := question{questionConfig: &config, r: r, journal: journal, scope: r.Scope().With("inputs", inputs)}, inputs.At("run")
			if config.Run.IsSet() {
				if written, err = config.Run.Eval(ctx, q.scope); err != nil {
					return nil, err
				}
			}
			if q.id, err = runID(written); err != nil {
				return nil, err
			}
			fields, err := answer(ctx, q)
			return value.MapOf("run", q.id).Merge(fields), err
		}), err
	})
}

func (c questionConfig) findJournal() (Journal, error) {
	if c.Journal != nil {
		return kernel.As[Journal](c.Journal)
	}
	w, err := kernel.As[*workflow](c.Workflow)
	if err != nil {
		return nil, err
	}
	return w.journal, nil
}

func (q question) reason(ctx context.Context, fallback string) (string, error) {
	reason, err := kernel.Eval[string](ctx, q.Reason, q.scope)
	return cmp.Or(q.r.Secrets().Text(reason), fallback), err
}

func status(ctx context.Context, q question) (*value.Map, error) {
	run, err := q.journal.Find(ctx, q.id)
	answer := value.MapOf("status", string(run.Status))
	if (run.Status == Scheduled || run.Status == Parked) && !run.DueAt.IsZero() {
		answer.Set("dueAt", run.DueAt.UnixMilli())
	}
	if run.Status == Parked {
		answer.Set("parked", value.MapOf("path", run.Park.Path, "resource", run.Park.Resource))
	}
	if run.Stuck != "" && !run.Status.Finished() {
		answer.Set("stuck", run.Stuck)
	}
	return answer, unavailable(ctx, err)
}

func result(ctx context.Context, q question) (*value.Map, error) {
	clock, longest := q.r.Host().Clock, max(*cmp.Or(q.Poll, new(100*time.Millisecond)), time.Millisecond)
	deadline := clock.Now().Add(q.Wait)
	for pause := time.Millisecond; ; pause = min(2*pause, longest) {
		run, err := q.journal.Find(ctx, q.id)
		answer, left := value.MapOf("status", string(run.Status)), deadline.Sub(clock.Now())
		switch {
		case err != nil:
			return nil, unavailable(ctx, err)
		case run.Status.Finished():
			outcome, err := replay.Decode(ctx, run.Outcome)
			return answer.Merge(outcome), err
		case left <= 0:
			return answer, nil
		}
		if err := clock.Sleep(ctx, min(pause, left)); err != nil {
			return nil, err
		}
	}
}

func cancel(ctx context.Context, q question) (*value.Map, error) {
	reason, err := q.reason(ctx, "cancelled")
	if err != nil {
		return nil, err
	}
	outcome, err := replay.Encode(value.MapOf("error", value.MapOf("code", "ERR_DURABLE_RUN_CANCELLED", "message", reason)))
	if err != nil {
		return nil, err
	}
	now, err := q.journal.Cancel(ctx, q.id, outcome)
	if now != Unknown && !now.Finished() {
		now = Cancelled
	}
	return value.MapOf("cancelled", now == Cancelled, "status", string(now)), unavailable(ctx, err)
}

func resume(ctx context.Context, q question) (*value.Map, error) {
	reason, err := q.reason(ctx, "resumed")
	if err != nil {
		return nil, err
	}
	data, err := replay.Encode(value.MapOf("reason", reason, "at", q.r.Host().Clock.Now()))
	if err != nil {
		return nil, err
	}
	switch before, err := q.journal.Override(ctx, q.id, Entry{Path: "override/" + rand.Text(), Kind: Override, Data: data}); {
	case err != nil:
		return nil, unavailable(ctx, err)
	case before == Unknown:
		return nil, fault.Throw("ERR_DURABLE_RUN_NOT_FOUND", "the journal has no run '%s'", q.id).WithData(value.MapOf("run", q.id))
	case before.Finished():
		return value.MapOf("resumed", false, "status", string(before)), nil
	}
	return value.MapOf("resumed", true), nil
}

type deliverConfig struct {
	Journal, Await *kernel.Ref
	Token, Payload kernel.Template
}

type deliver struct {
	kernel.NoInit
	deliverConfig
	r       *kernel.Resource
	journal Journal
	await   *durable.Await
}

func newDeliver(_ context.Context, r *kernel.Resource, config deliverConfig) (_ kernel.Instance, err error) {
	d := &deliver{deliverConfig: config, r: r}
	if d.journal, err = kernel.As[Journal](config.Journal); err == nil && config.Await != nil {
		d.await, err = kernel.As[*durable.Await](config.Await)
	}
	return d, err
}

func (d *deliver) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	scope := d.r.Scope().With("inputs", inputs)
	written, err := d.Token.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	token, unusable := durable.Key(written)
	if text, _ := written.(string); text == "" {
		return nil, fault.Throw(durable.TokenRequired, "the token of '%s' %w", d.r.Name(), unusable)
	}
	payload, err := d.Payload.Eval(ctx, scope)
	if err == nil && d.await != nil {
		err = d.await.Check(payload)
	}
	// A token comes from outside, and one that no wait could have is like any other wrong one.
	if err != nil || unusable != nil {
		return value.MapOf("delivered", false), err
	}
	answer, err := replay.Encode(value.MapOf("value", payload))
	if err != nil {
		return nil, err
	}
	run, err := d.journal.Deliver(ctx, token, answer)
	if run == "" {
		return value.MapOf("delivered", false), unavailable(ctx, err)
	}
	return value.MapOf("delivered", true, "run", run), nil
}
