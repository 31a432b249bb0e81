package objects

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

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
)

// follower keeps one object as declared.
type follower struct {
	*Object
	declared       effects.Record
	report         func(runner.Observation, error)
	reads, repairs *rate.Limiter
	poll           time.Duration
}

// Follow reports the object each time that it may have changed, until ctx is done. While the boot may
// repair drift it does so first. It reports only the errors that trying again would not mend.
//
// It watches the one object, as the ServiceAccount. If that may not watch, it polls.
func (o *Object) Follow(ctx context.Context, declared effects.Record, report func(runner.Observation, error)) {
	f := follower{
		Object: o, declared: declared, report: report, poll: firstPoll,
		reads: rate.NewLimiter(rate.Every(readEvery), burst), repairs: rate.NewLimiter(rate.Every(repairEvery), burst),
	}
	// Events only prompt a read, so the watch may start from whatever the server has cached.
	named := metav1.ListOptions{ResourceVersion: "0", FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, o.name).String()}
	for ctx.Err() == nil {
		began := time.Now()
		watcher, err := o.watch(ctx, named)
		if err == nil {
			for watching := true; watching; {
				watching = f.step(ctx, watcher.ResultChan())
			}
			watcher.Stop()
		}
		if err != nil || time.Since(began) < firstPoll {
			f.step(ctx, nil)
		}
	}
}

func (o *Object) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if err := o.cluster.admit(ctx, o.app.Namespace, o.account); err != nil {
		return nil, err
	}
	return o.api.Watch(ctx, options)
}

// step looks at the object, and waits for a reason to look again. It reports whether the watch lasts.
func (f *follower) step(ctx context.Context, events <-chan watch.Event) bool {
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
	select {
	case <-ctx.Done():
		return false
	case _, open := <-events:
		return open
	case <-granted:
	case <-again:
	}
	return true
}

// look reports whether nothing is left to do until the object changes.
func (f *follower) look(ctx context.Context, repairs bool) (settled bool) {
	live, err := f.get(ctx)
	drifted := err == nil && repairs && f.drifted(f.declared, live)
	seen := observe(live)
	if drifted {
		if !f.repairs.Allow() {
			return false
		}
		seen, err = f.Apply(ctx, f.declared)
	}
	if ctx.Err() == nil && (err == nil || lasting(err)) {
		f.report(seen, err)
	}
	return err == nil
}

// lasting tells a refusal from an outage.
func lasting(err error) bool {
	if refused, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := refused.Status().Code
		return code < http.StatusInternalServerError && code != http.StatusConflict && code != http.StatusTooManyRequests
	}
	return fault.CodeOf(err) == Conflict
}
