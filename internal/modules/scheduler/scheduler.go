// Package scheduler calls resources at intervals or by the calendar.
package scheduler

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/internal/tick"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "scheduler".
var Module = kernel.Module{
	Name:     "scheduler",
	Versions: "<0.13.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Interval": kernel.Configured(newInterval),
		"Cron":     kernel.Configured(newCron),
	},
	Checks: map[string]kernel.Check{"Interval": kernel.CheckDurations("every"), "Cron": checkCron},
}

// timetable says when a schedule is due.
type timetable interface {
	// next returns the first tick after a time, or the zero time if there is none.
	next(after time.Time) time.Time
	// slot names a tick as every revision of the application would, whenever each was started.
	slot(due time.Time) time.Time
}

type config struct {
	Every          time.Duration
	Cron, Timezone string
	Invoke         *kernel.Ref
	Inputs, When   kernel.Template
}

type schedule struct {
	kernel.NoInit
	config
	timetable
	r       *kernel.Resource
	ticking atomic.Bool
	// failures counts the ticks that have failed in a row. Ticks never overlap.
	failures atomic.Int32
}

type interval time.Duration

func newInterval(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	if config.Every < time.Millisecond {
		return nil, errors.New("`every` must be a positive duration, of 1ms or more")
	}
	return &schedule{config: config, timetable: interval(config.Every), r: r}, nil
}

func (i interval) next(after time.Time) time.Time { return after.Add(time.Duration(i)) }

func (i interval) slot(due time.Time) time.Time { return due.Truncate(time.Duration(i)) }

// Run starts the ticks.
func (s *schedule) Run(ctx context.Context) error {
	_, err := s.r.Effect(ctx, "schedule", func(ctx context.Context) (effects.Inverse, error) {
		if s.ticking.Swap(true) {
			return nil, nil
		}
		release, err := s.hold(ctx)
		if err != nil {
			return nil, err
		}
		armed, disarm := context.WithCancel(s.r.Context())
		var loop sync.WaitGroup
		loop.Go(func() {
			s.tickUntil(armed)
			_ = release(armed) // Releasing a hold cannot fail.
		})
		return func(context.Context) error {
			disarm()
			loop.Wait()
			s.ticking.Store(false)
			return nil
		}, nil
	})
	return err
}

func (s *schedule) hold(ctx context.Context) (effects.Inverse, error) {
	if s.r.Follows(holdsApplication) {
		return s.r.Hold(ctx)
	}
	return func(context.Context) error { return nil }, nil
}

// tickUntil plans each tick once the one before is over, so ticks never overlap or queue up.
func (s *schedule) tickUntil(armed context.Context) {
	clock := s.r.Host().Clock
	for due := s.next(clock.Now()); !due.IsZero(); {
		if clock.Sleep(armed, due.Sub(clock.Now())) != nil || armed.Err() != nil {
			return
		}
		s.tick(armed, due)
		// A clock that was set back must not bring the same tick round again.
		if now := clock.Now(); now.After(due) {
			due = now
		}
		due = s.next(due)
	}
	s.r.Logger().Info("The schedule has no further ticks")
}

// tick waits for one firing. As detached work, that is admitted like a request, and a teardown gives
// it the grace period to finish.
func (s *schedule) tick(armed context.Context, due time.Time) {
	over := make(chan struct{})
	err := s.r.Detach(func(ctx context.Context) error {
		defer close(over)
		if err := s.fire(ctx, due); err != nil && ctx.Err() == nil {
			s.r.Logger().Error("Tick failed", "error", fault.Describe(err))
			s.failed(err)
		}
		return nil
	})
	if err != nil {
		s.r.Logger().Error("Tick refused", "error", fault.Describe(err))
		s.failed(err)
		return
	}
	select {
	case <-over:
	case <-armed.Done():
	}
}

func (s *schedule) fire(ctx context.Context, due time.Time) error {
	slot := s.slot(due)
	// A schedule in a `with` scope belongs to one call, and has no twin in another revision or replica.
	if s.r.Address() != "" {
		if _, isInterval := s.timetable.(interval); !isInterval && !s.r.Host().OwnsCron(slot) {
			s.r.Logger().Debug("Tick left to another replica")
			s.succeeded()
			return nil
		}
		if !s.r.Host().ClaimTick(s.r.Identity(), slot) {
			s.r.Logger().Debug("Tick left to another revision")
			return nil
		}
		ctx = tick.With(ctx, s.r.Identity(), slot)
	}
	scope := s.r.Scope().With("tick", value.FormatTimestamp(slot))
	if wanted, err := s.wanted(ctx, scope); err != nil || !wanted {
		return err
	}
	inputs, err := s.Inputs.Inputs(ctx, scope)
	if err != nil {
		return err
	}
	s.r.Logger().Debug("Tick firing")
	if _, err := s.Invoke.Invoke(ctx, inputs); err != nil {
		return err
	}
	s.succeeded()
	return nil
}

// failed tells of ticks that keep failing once, so that an error whose text varies is no news each time.
func (s *schedule) failed(err error) {
	const tolerated = 2
	if s.failures.Add(1) == tolerated+1 {
		s.r.SetHealth(kernel.Impaired, "its ticks keep failing: "+fault.Describe(err))
	}
}

func (s *schedule) succeeded() {
	if s.failures.Swap(0) > 0 {
		s.r.SetHealth("", "")
	}
}

func (s *schedule) wanted(ctx context.Context, scope *expr.Scope) (bool, error) {
	if !s.When.IsSet() {
		return true, nil
	}
	verdict, err := s.When.Eval(ctx, scope)
	if err != nil {
		return false, err
	}
	wanted, isBool := verdict.(bool)
	if !isBool {
		return false, fmt.Errorf("`when` gave %s, expected a boolean", value.TypeName(verdict))
	}
	if !wanted {
		s.r.Logger().Debug("Tick skipped by `when`")
	}
	return wanted, nil
}
