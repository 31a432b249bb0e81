package queue

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// An idle worker asks ever less often, and so does one whose store fails.
	shortestPoll, longestPoll   = 25 * time.Millisecond, time.Second
	shortestPause, longestPause = 250 * time.Millisecond, 30 * time.Second
	// storeTimeout bounds a claim, and the attempts to record a verdict.
	storeTimeout = 30 * time.Second
	largestBatch = 64
	// toleratedFailures is how many claims in a row may fail before the worker is impaired.
	toleratedFailures = 2
)

var errShutdown = errors.New("the application is shutting down")

type handler struct {
	Invoke *kernel.Ref
	Inputs kernel.Template
}

type workerConfig struct {
	handler
	Queue          *kernel.Ref
	Concurrency    int
	Lease, Timeout time.Duration
	ShutdownGrace  *time.Duration
	Retry          retryPolicy
	OnDead         *handler
}

type worker struct {
	kernel.NoInit
	workerConfig
	r       *kernel.Resource
	store   Store
	serving atomic.Bool
}

func newWorker(_ context.Context, r *kernel.Resource, config workerConfig) (kernel.Instance, error) {
	config.Lease = cmp.Or(config.Lease, 30*time.Second)
	config.ShutdownGrace = cmp.Or(config.ShutdownGrace, new(5*time.Second))
	store, err := kernel.As[Store](config.Queue)
	return &worker{workerConfig: config, r: r, store: store}, err
}

// Run starts the claims, and keeps the application alive.
func (w *worker) Run(ctx context.Context) error {
	_, err := w.r.Effect(ctx, "worker", func(ctx context.Context) (effects.Inverse, error) {
		if w.serving.Swap(true) {
			return nil, nil
		}
		release, err := w.r.Hold(ctx)
		if err != nil {
			return nil, err
		}
		stop := w.start()
		return func(ctx context.Context) error {
			stop(ctx)
			w.serving.Store(false)
			return release(ctx)
		}, nil
	})
	return err
}

// start returns what stops the worker in three stages: first claiming, then its handlers, and last its
// use of the store, to which cancelled handlers hand their messages back.
func (w *worker) start() (stop func(context.Context)) {
	recording, abandon := context.WithCancel(w.r.Context())
	handling, interrupt := context.WithCancelCause(recording)
	s := &shift{worker: w, slots: make(chan struct{}, w.Concurrency), closing: make(chan struct{})}
	over := make(chan struct{})
	go func() {
		defer close(over)
		s.serve(recording, handling)
		s.deliveries.Wait()
	}()
	return func(ctx context.Context) {
		defer abandon()
		close(s.closing)
		await(ctx.Done(), over, *w.ShutdownGrace)
		interrupt(errShutdown)
		if !await(ctx.Done(), over, w.r.Host().Limits.Grace) {
			w.r.Logger().Warn("Abandoned deliveries that did not stop in time; they are repeated when their leases lapse")
		}
	}
}

// await reports whether the event came within the limit, and before stop.
func await(stop, event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-stop:
	case <-time.After(limit):
	}
	return false
}

// shift is a worker from its start to its stop.
type shift struct {
	*worker
	// slots holds an element for each delivery that runs or is being claimed.
	slots      chan struct{}
	closing    chan struct{}
	deliveries sync.WaitGroup
	// failures counts the claims that have failed in a row.
	failures int
}

func (s *shift) serve(recording, handling context.Context) {
	poll, pause := shortestPoll, shortestPause
	for free := s.reserve(); free > 0; free = s.reserve() {
		changed := s.store.Changed()
		started, err := s.claim(recording, handling, free)
		for range free - started {
			<-s.slots
		}
		if err == nil || started > 0 {
			pause = shortestPause
		}
		if err != nil {
			await(s.closing, nil, pause)
			pause = min(2*pause, longestPause)
			continue
		}
		if started > 0 || await(s.closing, changed, poll) {
			poll = shortestPoll
		} else {
			poll = min(2*poll, longestPoll)
		}
	}
}

// reserve waits for a slot, and takes as many as one claim can fill. It gives none once the shift is closing.
func (s *shift) reserve() int {
	select {
	case s.slots <- struct{}{}:
	case <-s.closing:
	}
	select {
	case <-s.closing:
		return 0
	default:
	}
	// The bodies of one claim must fit into one value.
	batch := min(largestBatch, value.MaxBytes/2/s.store.Format().MaxMessageBytes)
	taken := 1
	// Nobody else takes slots, so this does not wait.
	for ; taken < batch && len(s.slots) < cap(s.slots); taken++ {
		s.slots <- struct{}{}
	}
	return taken
}

// claim starts deliveries, each of which frees its slot when it is over. A shutdown does not cut a
// claim short, which would cost its messages an attempt.
func (s *shift) claim(recording, handling context.Context, limit int) (started int, _ error) {
	bounded, stop := context.WithTimeout(recording, storeTimeout)
	defer stop()
	asked := time.Now()
	claims, err := s.store.Claim(bounded, limit, s.Lease)
	s.report(err)
	for _, claim := range claims {
		d := delivery{worker: s.worker, Claim: claim}
		ctx, done, refusal := s.admit(handling, asked)
		if refusal != nil {
			s.r.Logger().Warn("Handed a message back", messageKey, claim.ID, "error", refusal.Error())
			d.record(recording, Verdict{State: Pending, Uncounted: true, Failure: claim.Dying, Dying: claim.Dying != nil})
			err = refusal
			continue
		}
		started++
		s.deliveries.Go(func() {
			defer func() { <-s.slots }()
			defer done()
			d.run(ctx, recording, asked)
		})
	}
	return started, err
}

func (s *shift) admit(handling context.Context, asked time.Time) (_ context.Context, done func(), _ error) {
	if time.Since(asked) > s.Lease/renewals {
		return nil, nil, errors.New("claiming it took more than a third of `lease`")
	}
	return s.r.Begin(handling)
}

// report tells of claims that keep failing once, so that an error whose text varies is no news each time.
func (s *shift) report(err error) {
	if err == nil {
		if s.failures > toleratedFailures {
			s.r.SetHealth("", "")
		}
		s.failures = 0
		return
	}
	s.r.Logger().Warn("Could not claim messages", "error", fault.Describe(err))
	if s.failures++; s.failures == toleratedFailures+1 {
		s.r.SetHealth(kernel.Impaired, "it cannot claim messages: "+fault.Describe(err))
	}
}
