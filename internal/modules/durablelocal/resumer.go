package durablelocal

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// shortestRest keeps a resumer from spinning, whatever wakes it.
	shortestRest = 10 * time.Millisecond
	largestBatch = 64
	purgeBatch   = 500
	// toleratedFailures is how many sweeps in a row may fail before the resumer is impaired.
	toleratedFailures = 2
)

type resumerConfig struct {
	Workflow    *kernel.Ref
	Interval    *time.Duration
	Concurrency int64
}

type resumer struct {
	kernel.NoInit
	r           *kernel.Resource
	w           *workflow
	interval    time.Duration
	concurrency int64

	serving atomic.Bool
	working atomic.Int64
	// backlogged is set while there may be due runs for which it had no room.
	backlogged atomic.Bool
	nudges     chan struct{}
}

func newResumer(_ context.Context, r *kernel.Resource, config resumerConfig) (kernel.Instance, error) {
	w, err := kernel.As[*workflow](config.Workflow)
	interval := max(*cmp.Or(config.Interval, new(5*time.Second)), shortestRest)
	return &resumer{r: r, w: w, interval: interval, concurrency: config.Concurrency, nudges: make(chan struct{}, 1)}, err
}

// Run starts the sweeps, and keeps the application alive.
func (s *resumer) Run(ctx context.Context) error {
	_, err := s.r.Effect(ctx, "resumer", func(ctx context.Context) (effects.Inverse, error) {
		if s.serving.Swap(true) {
			return nil, nil
		}
		release, err := s.r.Hold(ctx)
		if err != nil {
			return nil, err
		}
		s.w.resumer.Store(s)
		serving, stop := context.WithCancel(s.r.Context())
		var loops sync.WaitGroup
		loops.Go(func() { s.serve(serving) })
		loops.Go(func() { s.purge(serving) })
		return func(ctx context.Context) error {
			s.w.resumer.CompareAndSwap(s, nil)
			stop()
			loops.Wait()
			s.serving.Store(false)
			return release(ctx)
		}, nil
	})
	return err
}

func (s *resumer) serve(ctx context.Context) {
	begun, failures := false, 0
	for !s.w.crew.isStopping() {
		changed := s.w.journal.Changed()
		var err error
		if !begun {
			err = s.begin(ctx)
			begun = err == nil
		}
		err = cmp.Or(err, s.sweep(ctx))
		if ctx.Err() != nil {
			return
		}
		failures = s.report(err, failures)
		if !s.backlogged.Load() && s.r.Host().Clock.Sleep(ctx, shortestRest) != nil {
			return
		}
		select {
		case <-changed:
		case <-s.nudges:
		case <-time.After(s.interval):
		case <-ctx.Done():
			return
		}
	}
}

// begin looks for the runs that a change of revision bears on.
func (s *resumer) begin(ctx context.Context) error {
	all, err := s.w.journal.Stats(ctx)
	if err != nil {
		return err
	}
	for name, stats := range all {
		if _, declared := declaredIn(s.r).Load(name); !declared {
			s.r.Logger().Warn("The journal has unfinished runs of a workflow that this application lacks; unless another has it, they never go on",
				"durable.workflow", name, "runs", stats.Running+stats.Due+stats.Waiting+stats.Stuck)
		}
	}
	// This may be the revision that the stuck runs have waited for.
	return s.w.journal.Hasten(ctx, s.w.name)
}

// sweep claims as many due runs as there is room for.
func (s *resumer) sweep(ctx context.Context) error {
	// Most sweeps find nothing, and should not take many places from the application's requests.
	for batch := int64(4); ; batch = min(4*batch, largestBatch) {
		s.backlogged.Store(true)
		var places []*place
		for range min(batch, s.concurrency-s.working.Load()) {
			if place, refusal := s.w.crew.reserve(ctx); refusal == nil {
				places = append(places, place)
			}
		}
		if places == nil {
			return nil
		}
		if started, err := s.claim(places); err != nil || started < len(places) {
			s.backlogged.Store(false)
			return err
		}
	}
}

// claim fills places. A shutdown does not cut it short, which would leave its runs to wait for their leases.
func (s *resumer) claim(places []*place) (started int, _ error) {
	ctx, stop := context.WithTimeout(s.w.r.Context(), s.w.Lease)
	defer stop()
	request, asked := ClaimRequest{Workflow: s.w.name, Limit: len(places), Token: rand.Text(), Lease: s.w.Lease}, time.Now()
	runs, err := s.w.journal.Claim(ctx, request)
	for i, run := range runs {
		s.working.Add(1)
		places[i].start(func(ctx context.Context) {
			s.w.newTry(run, request.Token, asked).work(ctx, false)
			s.working.Add(-1)
			if s.backlogged.Load() {
				s.nudge()
			}
		})
	}
	for _, place := range places {
		place.leaveUnused()
	}
	return len(runs), err
}

func (s *resumer) nudge() {
	select {
	case s.nudges <- struct{}{}:
	default:
	}
}

// remind has a run that is due soon taken up on time, and not at the next sweep. The resumer may be nil.
func (s *resumer) remind(due time.Time) {
	if s == nil {
		return
	}
	if left := due.Sub(s.r.Host().Clock.Now()); left < min(10*s.interval, time.Minute) {
		time.AfterFunc(left+time.Millisecond, s.nudge)
	}
}

// report tells of sweeps that keep failing once, and returns how many have failed in a row.
func (s *resumer) report(err error, failures int) int {
	if err == nil {
		if failures > toleratedFailures {
			s.r.SetHealth("", "")
		}
		return 0
	}
	s.r.Logger().Warn("Could not look for due runs", "error", fault.Describe(err))
	if failures == toleratedFailures {
		s.r.SetHealth(kernel.Impaired, "it cannot look for due runs: "+fault.Describe(err))
	}
	return failures + 1
}

// purge deletes the finished runs whose time is up.
func (s *resumer) purge(ctx context.Context) {
	retain := *s.w.RetainFinished
	for ctx.Err() == nil {
		purged, err := s.w.journal.Purge(ctx, s.w.name, retain, purgeBatch)
		if err != nil && ctx.Err() == nil {
			s.r.Logger().Warn("Could not delete finished runs", "error", fault.Describe(err))
		}
		if purged < purgeBatch {
			_ = s.r.Host().Clock.Sleep(ctx, max(s.interval, min(retain/10, time.Minute)))
		}
	}
}
