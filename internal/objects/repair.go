package objects

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// repairEvery is how often an object that changes all the time is repaired, after a burst.
const repairEvery = 10 * time.Second

// repairer keeps one object as declared.
type repairer struct {
	*Object
	declared effects.Record
	report   func(runner.Observation, error)
	limit    *rate.Limiter
	failures failureCount
}

// Follow reports the object each time that it may have changed, until ctx is done. While the boot may
// repair drift it does so first. It reports an error that trying again would not mend, or has not.
//
// It watches as the ServiceAccount. If that may not watch, it polls.
func (o *Object) Follow(ctx context.Context, declared effects.Record, report func(runner.Observation, error)) {
	r := &repairer{Object: o, declared: declared, report: report, limit: rate.NewLimiter(rate.Every(repairEvery), burst)}
	follow(ctx, o.watch, o.ledger.Repairs, r.look)
}

func (r *repairer) look(ctx context.Context, repairs bool) (result look) {
	defer r.slot.release()
	live, err := r.get(ctx)
	if err != nil {
		r.tell(ctx, runner.Observation{}, err)
		return look{}
	}
	if live != nil {
		result.version = live.GetResourceVersion()
	}
	known, _ := r.ledger.Lookup(r.declared.ID)
	r.remember(live, known)
	seen, err := r.observe(ctx, live)
	// A claim's class may be made after it, which no event of the claim's tells.
	settled := !isPendingClaim(live) || seen.Progress == ""
	hasEnded := r.jobEnd(known, live) != nil
	switch {
	case err != nil || !r.drifted(r.declared, known, live):
	case !hasEnded && (!repairs || seen.Leaving):
	case !hasEnded && !r.limit.Allow():
		result.againWithin = repairEvery
		return result
	default:
		r.slot.release()
		// The end of a Job is recorded even while the application is suspended.
		if repaired, failure := r.Apply(ctx, r.declared); failure == nil {
			seen = repaired
		} else if !errors.Is(failure, effects.ErrReadOnly) {
			err = failure
		}
	}
	r.slot.release()
	seen.Fight = r.fight.describe(time.Now())
	r.tell(ctx, seen, err)
	result.settled = settled && err == nil && seen.Fight == ""
	return result
}

func (r *repairer) tell(ctx context.Context, seen runner.Observation, err error) {
	if r.failures.isWorthTelling(err) && ctx.Err() == nil {
		r.report(seen, err)
	}
}
