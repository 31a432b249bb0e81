package objects

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/runner"
)

const (
	// An object that changes all the time is read this often, and repaired that often, after a burst.
	readEvery   = 500 * time.Millisecond
	repairEvery = 10 * time.Second
	burst       = 10
	// Without a watch, or after an error, the object is polled ever less often.
	firstPoll = time.Second
	lastPoll  = 30 * time.Second
	// patience is how many failures in a row may be an outage that is not worth telling of.
	patience = 2
)

// follower keeps one object as declared.
type follower struct {
	*Object
	declared       effects.Record
	report         func(runner.Observation, error)
	reads, repairs *rate.Limiter
	poll           time.Duration
	// version is that of the object at the last look, if it existed.
	version string
	// failures counts the looks that have failed in a row.
	failures int
}

// Follow reports the object each time that it may have changed, until ctx is done. While the boot may
// repair drift it does so first. It reports an error that trying again would not mend, or has not.
//
// It watches as the ServiceAccount. If that may not watch, it polls.
func (o *Object) Follow(ctx context.Context, declared effects.Record, report func(runner.Observation, error)) {
	f := follower{
		Object: o, declared: declared, report: report, poll: firstPoll,
		reads: rate.NewLimiter(rate.Every(readEvery), burst), repairs: rate.NewLimiter(rate.Every(repairEvery), burst),
	}
	for ctx.Err() == nil {
		began := time.Now()
		changes, err := o.watch(ctx)
		if err == nil {
			for watching := true; watching; {
				watching = f.step(ctx, changes.versions)
			}
			changes.stop()
		}
		if err != nil || time.Since(began) < firstPoll {
			f.step(ctx, nil)
		}
	}
}

// step looks at the object, and waits for a reason to look again. It reports whether the watch lasts.
func (f *follower) step(ctx context.Context, events <-chan string) bool {
	if f.reads.Wait(ctx) != nil {
		return false
	}
	for drained := false; !drained; {
		select {
		case _, open := <-events:
			if !open {
				return false
			}
		default:
			drained = true
		}
	}
	repairs, granted := f.ledger.Repairs()
	var again <-chan time.Time
	if settled := f.look(ctx, repairs); settled && events != nil {
		f.poll = firstPoll
	} else {
		again, f.poll = time.After(f.poll), min(2*f.poll, lastPoll)
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case version, open := <-events:
			if order, err := resourceversion.CompareResourceVersion(version, f.version); err != nil || order > 0 {
				return open
			}
		case <-granted:
			// Losing the right to repair is no reason to look.
			if repairs, granted = f.ledger.Repairs(); repairs {
				return true
			}
		case <-again:
			return true
		}
	}
}

// look reports whether nothing is left to do until the object changes.
func (f *follower) look(ctx context.Context, repairs bool) (settled bool) {
	defer f.slot.release()
	live, err := f.get(ctx)
	if err != nil {
		f.tell(ctx, runner.Observation{}, err)
		return false
	}
	f.version = ""
	if live != nil {
		f.version = live.GetResourceVersion()
	}
	known, _ := f.ledger.Lookup(f.declared.ID)
	f.remember(live, known)
	seen, err := f.observe(ctx, live)
	// A claim's class may be made after it, which no event of the claim's tells.
	settled = !isPendingClaim(live) || seen.Progress == ""
	hasEnded := f.jobEnd(known, live) != nil
	switch {
	case err != nil || !f.drifted(f.declared, known, live):
	case !hasEnded && (!repairs || seen.Leaving):
	case !hasEnded && !f.repairs.Allow():
		f.poll = min(f.poll, repairEvery)
		return false
	default:
		f.slot.release()
		// The end of a Job is recorded even while the application is suspended.
		if repaired, failure := f.Apply(ctx, f.declared); failure == nil {
			seen = repaired
		} else if !errors.Is(failure, effects.ErrReadOnly) {
			err = failure
		}
	}
	f.slot.release()
	seen.Fight = f.fight.describe(time.Now())
	f.tell(ctx, seen, err)
	return settled && err == nil && seen.Fight == ""
}

func (f *follower) tell(ctx context.Context, seen runner.Observation, err error) {
	f.failures++
	if err == nil {
		f.failures = 0
	}
	if ctx.Err() == nil && (err == nil || lasting(err) || f.failures > patience) {
		f.report(seen, err)
	}
}

// lasting tells a refusal from an outage.
func lasting(err error) bool {
	if refused, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := refused.Status().Code
		return code < http.StatusInternalServerError && code != http.StatusConflict && code != http.StatusTooManyRequests
	}
	return fault.CodeOf(err) == Conflict || fault.CodeOf(err) == Immutable
}
