package host

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel"
)

// Requests keep failing once most of them have failed in so many rounds, and so many in all. They work
// again when a few rounds have passed without that and with a success, or a long time without either.
const (
	requestRound   = 2 * time.Second
	failingRounds  = 3
	failedRequests = 5
	recoveryRounds = 3
	idleRounds     = 150
)

// requestHealth tells whether a boot's requests keep failing. It runs nothing until one has failed.
type requestHealth struct {
	succeeded, failed atomic.Int64
	watching, failing atomic.Bool
}

// count calls changed whenever failing changes, until ctx is done.
func (h *requestHealth) count(ctx context.Context, status int, changed func()) {
	if status < http.StatusInternalServerError {
		h.succeeded.Add(1)
		return
	}
	h.failed.Add(1)
	if h.watching.CompareAndSwap(false, true) {
		h.succeeded.Store(0)
		go h.watch(ctx, changed)
	}
}

func (h *requestHealth) watch(ctx context.Context, changed func()) {
	defer h.watching.Store(false)
	set := func(failing bool) {
		if h.failing.Swap(failing) != failing {
			changed()
		}
	}
	defer set(false)
	var (
		badRounds, calmRounds int
		failures              int64
		worked                bool
	)
	for calmRounds < idleRounds && (!worked || calmRounds < recoveryRounds) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(requestRound):
		}
		failed, succeeded := h.failed.Swap(0), h.succeeded.Swap(0)
		if failed == 0 || failed < succeeded {
			calmRounds++
			worked = worked || succeeded > 0
			continue
		}
		badRounds++
		failures += failed
		calmRounds, worked = 0, false
		set(badRounds >= failingRounds && failures >= failedRequests)
	}
}

// countResponse takes no lock.
func (b *bootRun) countResponse(status int) { b.requests.count(b.lifetime, status, b.app.changed) }

// ailments returns what is wrong with a boot that is ready.
func (b *boot) ailments() []runner.Ailment {
	if b.initialized == nil || b.progress.Phase != runner.Ready {
		return nil
	}
	var found []runner.Ailment
	if b.requests.failing.Load() {
		found = append(found, runner.Ailment{Health: runner.Impaired, Message: "most requests fail with a status of 500 or above; its log says why"})
	}
	for _, ailment := range text.First(b.initialized.Ailments()) {
		reported := runner.Ailment{Health: runner.Health(ailment.Health)}
		if ailment.Health != kernel.Unexamined {
			reported.Message = text.Clip(ailment.Resource+" ("+ailment.At.String()+"): "+ailment.Message, text.MaxMessage)
		}
		found = append(found, reported)
	}
	return found
}
