package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// renewals divides a lease. It is renewed after one part, and given up if only one is left.
const renewals = 3

var errCancelled = errors.New("the message was cancelled")

// keep renews the lease, which began no earlier than confirmed, until stop is called. It interrupts the
// handler with ErrLost before another worker could claim the message.
func (d delivery) keep(ctx context.Context, confirmed time.Time, interrupt context.CancelCauseFunc) (stop func()) {
	part := d.Lease / renewals
	left := func() time.Duration { return time.Until(confirmed.Add(d.Lease - part)) }
	// It fires even while a renewal hangs.
	deadline := time.AfterFunc(left(), func() { interrupt(ErrLost) })
	ctx, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for wait := left() - part; d.r.Host().Clock.Sleep(ctx, wait) == nil && ctx.Err() == nil; {
			asked := time.Now()
			cancelled, err := d.store.Renew(ctx, d.Claim, d.Lease)
			switch {
			case errors.Is(err, ErrLost):
				interrupt(ErrLost)
				return
			case err == nil:
				confirmed = asked
				deadline.Reset(left())
				wait = left() - part
			case ctx.Err() == nil:
				d.r.Logger().Warn("Could not renew a lease", messageKey, d.ID, "error", fault.Describe(err))
				wait = part / renewals
			}
			// A cancelled handler keeps its message, and with it its group, until it has returned.
			if cancelled {
				interrupt(errCancelled)
			}
		}
	})
	return func() {
		cancel()
		renewer.Wait()
		deadline.Stop()
	}
}

// record ends the claim. If it cannot, the lease lapses and the message is delivered again.
func (d delivery) record(ctx context.Context, verdict Verdict) {
	ctx, stop := context.WithTimeout(ctx, storeTimeout)
	defer stop()
	err := d.store.Settle(ctx, d.Claim, verdict)
	for pause := shortestPause; err != nil && !errors.Is(err, ErrLost) && d.r.Host().Clock.Sleep(ctx, pause) == nil; pause *= 2 {
		err = d.store.Settle(ctx, d.Claim, verdict)
	}
	switch {
	case err != nil:
		d.r.Logger().Warn("Could not record how a delivery ended", messageKey, d.ID, "error", fault.Describe(err))
	case verdict.State == Dead:
		d.r.Logger().Warn("A message is dead", messageKey, d.ID, attemptKey, d.Attempt, "error.type", verdict.Failure.Code, "error", verdict.Failure.Message)
	}
}
