package objects

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// What changes all the time is read this often, after a burst.
	readEvery = 500 * time.Millisecond
	burst     = 10
	// Without a watch, or after an error, it is polled ever less often.
	firstPoll = time.Second
	lastPoll  = 30 * time.Second
	// patience is how many failures in a row may be an outage that is not worth telling of.
	patience = 2
)

// look is what came of reading what is followed.
type look struct {
	// version is that which was seen, if any.
	version string
	// settled is set if nothing is left to do until that changes. Otherwise againWithin may shorten the wait.
	settled     bool
	againWithin time.Duration
}

type lookFunc func(ctx context.Context, repairs bool) look

// follower paces the looks at one object, or at what one query matches.
type follower struct {
	look lookFunc
	// repairs is Ledger.Repairs.
	repairs func() (bool, <-chan struct{})
	reads   *rate.Limiter
	poll    time.Duration
}

// follow looks each time that the watch tells of a change, or that the boot comes to repair drift, until
// ctx is done. If it cannot watch, it polls. repairs is nil for what is only read.
func follow(ctx context.Context, watch func(context.Context) (*subscription, error), repairs func() (bool, <-chan struct{}), look lookFunc) {
	if repairs == nil {
		repairs = func() (bool, <-chan struct{}) { return false, nil }
	}
	f := follower{look: look, repairs: repairs, poll: firstPoll, reads: rate.NewLimiter(rate.Every(readEvery), burst)}
	for ctx.Err() == nil {
		began := time.Now()
		changes, err := watch(ctx)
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

// step looks, and waits for a reason to look again. It reports whether the watch lasts.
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
	repairs, granted := f.repairs()
	seen := f.look(ctx, repairs)
	if seen.againWithin > 0 {
		f.poll = min(f.poll, seen.againWithin)
	}
	var again <-chan time.Time
	if seen.settled && events != nil {
		f.poll = firstPoll
	} else {
		again, f.poll = time.After(f.poll), min(2*f.poll, lastPoll)
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case version, open := <-events:
			if order, err := resourceversion.CompareResourceVersion(version, seen.version); err != nil || order > 0 {
				return open
			}
		case <-granted:
			// Losing the right to repair is no reason to look.
			if repairs, granted = f.repairs(); repairs {
				return true
			}
		case <-again:
			return true
		}
	}
}

// failureCount counts the looks that have failed in a row.
type failureCount int

// isWorthTelling is given the error of each look, or nil. It is false for the first few of an outage.
func (c *failureCount) isWorthTelling(err error) bool {
	*c++
	if err == nil {
		*c = 0
	}
	return err == nil || lasting(err) || *c > patience
}

// lasting tells a refusal from an outage.
func lasting(err error) bool {
	if refused, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := refused.Status().Code
		return code < http.StatusInternalServerError && code != http.StatusConflict && code != http.StatusTooManyRequests
	}
	return fault.CodeOf(err) == Conflict || fault.CodeOf(err) == Immutable
}
