package durablelocal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// renewals divides a lease. It is renewed after one part, and given up if only one is left.
	renewals = 3
	// firstPause is how long a failed write waits before it is repeated. The pause doubles.
	firstPause = 50 * time.Millisecond
)

// held is the journal as the worker that has claimed a run sees it. It is a replay.Store.
type held struct {
	*workflow
	claim Claim
	// interrupt stops the run's steps.
	interrupt context.CancelCauseFunc
}

// keep renews the lease, which began no earlier than confirmed, until stop is called. It interrupts the
// steps before another worker could claim the run. It has no goroutine between renewals.
func (h *held) keep(confirmed time.Time) (stop func()) {
	part := h.Lease / renewals
	ctx, cancel := context.WithCancel(h.r.Context())
	// It fires even while a renewal hangs.
	deadline := time.AfterFunc(time.Until(confirmed.Add(h.Lease-part)), func() { h.interrupt(errLapsed) })
	var (
		mu   sync.Mutex
		next *time.Timer
	)
	mu.Lock()
	defer mu.Unlock()
	next = time.AfterFunc(time.Until(confirmed.Add(part)), func() {
		mu.Lock()
		defer mu.Unlock()
		asked := time.Now()
		switch err := h.journal.Renew(ctx, h.claim, h.Lease); {
		case ctx.Err() != nil:
		case errors.Is(err, ErrLost):
			h.interrupt(ErrLost)
		case err != nil:
			h.r.Logger().Warn("Could not renew the lease of a run", runKey, h.claim.Run, "error", fault.Describe(err))
			next.Reset(part / renewals)
		default:
			deadline.Reset(time.Until(asked.Add(h.Lease - part)))
			next.Reset(time.Until(asked.Add(part)))
		}
	})
	return func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		next.Stop()
		deadline.Stop()
	}
}

var errLapsed = errors.New("its lease could not be renewed in time")

// persist repeats an operation that fails, for the length of a lease at most. It goes on when the steps are
// cancelled, because what they have done must still be recorded.
func (h *held) persist(operation func(context.Context) error) error {
	ctx, stop := context.WithTimeout(h.r.Context(), h.Lease)
	defer stop()
	for pause := firstPause; ; pause *= 2 {
		err := operation(ctx)
		if err == nil || errors.Is(err, ErrLost) || h.r.Host().Clock.Sleep(ctx, pause) != nil {
			return err
		}
	}
}

func (h *held) Append(entries []Entry) error {
	return h.persist(func(ctx context.Context) error { return h.journal.Append(ctx, h.claim, entries) })
}

func (h *held) Compact(baseline Entry) error {
	return h.persist(func(ctx context.Context) error { return h.journal.Compact(ctx, h.claim, baseline) })
}

func (h *held) Withdraw(path string) (answer string, _ error) {
	err := h.persist(func(ctx context.Context) (err error) {
		answer, err = h.journal.Withdraw(ctx, h.claim, path)
		return err
	})
	return answer, err
}

func (h *held) InTransaction(ctx context.Context) bool { return h.journal.InTransaction(ctx) }

// AppendWithin fails only the transaction, as any statement of it would, unless the claim is lost.
func (h *held) AppendWithin(ctx context.Context, entry Entry) error {
	err := h.journal.Append(ctx, h.claim, []Entry{entry})
	if errors.Is(err, ErrLost) {
		h.interrupt(ErrLost)
	}
	return err
}

func (h *held) ReadWithin(ctx context.Context) ([]Entry, error) {
	return h.journal.Entries(ctx, h.claim.Run)
}
