package durablelocal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// stuckPause is how long a stuck run waits for another try, which may fall to a revision that fits it.
	stuckPause = time.Minute
	// troublePause keeps a run from spinning while its journal fails.
	troublePause = time.Second
)

// try is what a worker does with one claim: it runs the steps until they end, park or are stopped.
type try struct {
	held
	run     Run
	claimed time.Time
}

func (w *workflow) newTry(run Run, token string, claimed time.Time) *try {
	return &try{held: held{workflow: w, claim: Claim{Run: run.ID, Token: token}}, run: run, claimed: claimed}
}

// work ends with the release of the claim. A run that is fresh has no entries to read.
func (t *try) work(ctx context.Context, fresh bool) {
	ctx, t.interrupt = context.WithCancelCause(ctx)
	defer t.interrupt(nil)
	stop := t.keep(t.claimed)
	verdict := t.play(ctx, fresh)
	stop()
	// If the claim cannot be released, its lease lapses and the run is tried again.
	switch err := t.persist(func(ctx context.Context) error { return t.journal.Release(ctx, t.claim, verdict) }); {
	case errors.Is(err, ErrLost):
		t.r.Logger().Info("Left a run that was cancelled, or that another worker has taken", runKey, t.run.ID)
	case err != nil:
		t.r.Logger().Warn("Could not record where a run stands", runKey, t.run.ID, "error", fault.Describe(err))
	case !verdict.DueAt.IsZero():
		t.resumer.Load().remind(verdict.DueAt)
	}
}

func (t *try) play(ctx context.Context, fresh bool) Verdict {
	var entries []Entry
	if !fresh {
		var err error
		if entries, err = t.journal.Entries(ctx, t.run.ID); err != nil {
			code := fault.CodeOf(err)
			return t.halted(cmp.Or(context.Cause(ctx), err), code == replay.Undecodable || code == fault.LimitExceeded)
		}
	}
	ctx, run := replay.Open(ctx, replay.Options{
		ID: t.run.ID, Seed: fmt.Sprintf("%d %q %q", t.run.CreatedAt.UnixMilli(), t.name, t.run.ID),
		Store: &t.held, CompactAfter: t.CompactAfter, Stopping: t.crew.stopping,
		Clock: t.r.Host().Clock, Log: t.r.Logger(), Memory: t.r.CallMemory(), Secrets: t.r.Secrets(),
	}, entries)
	inputs, unreadable := replay.Decode(ctx, t.run.Inputs)
	var (
		steps   *value.Map
		failure error
	)
	if unreadable == nil && ctx.Err() == nil {
		steps, failure = t.Steps.Replay(ctx, t.r.Scope().With("inputs", inputs.Map("value")), run)
	}
	exhausted := expr.Spend(ctx, 0, 0)
	report, halt := run.Close()
	switch {
	case halt != nil:
		return t.halted(halt, replay.IsStuck(halt))
	case unreadable != nil || exhausted != nil:
		return t.halted(cmp.Or(unreadable, exhausted), true)
	case report.HandedOver:
		return Verdict{Status: Running}
	case len(report.Waits) > 0:
		return parked(report.Waits)
	}
	return t.finished(steps, failure, report)
}

// halted returns the verdict on a run that could not go on, through no fault of a step.
func (t *try) halted(cause error, stuck bool) Verdict {
	now, why := t.r.Host().Clock.Now(), storable(fault.Describe(t.r.Secrets().Error(cause)))
	switch {
	case stuck:
		if why != t.run.Stuck {
			t.r.Logger().Error("A run is stuck", runKey, t.run.ID, "error", why)
		}
		return Verdict{Status: Running, DueAt: now.Add(stuckPause), Stuck: why}
	case errors.Is(cause, errShutdown), errors.Is(cause, ErrLost):
		return Verdict{Status: Running}
	}
	t.r.Logger().Warn("A run was interrupted, and will be tried again", runKey, t.run.ID, "error", why)
	return Verdict{Status: Running, DueAt: now.Add(troublePause)}
}

// storable returns text as a journal can hold it.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}

// parked returns the verdict for the wait that ends first.
func parked(waits []replay.Wait) Verdict {
	first := slices.MinFunc(waits, func(a, b replay.Wait) int {
		if a.Until.IsZero() != b.Until.IsZero() {
			return b.Until.Compare(a.Until)
		}
		return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Path, b.Path))
	})
	verdict := Verdict{Status: Parked, Park: Park{Path: first.Path, Resource: first.Resource}}
	if !first.Until.IsZero() {
		verdict.DueAt = first.Until.Add(time.Millisecond - 1).Truncate(time.Millisecond)
	}
	return verdict
}

func (t *try) finished(steps *value.Map, failure error, report replay.Report) Verdict {
	reasons := make([]any, len(report.CollapseReasons))
	for i, reason := range report.CollapseReasons {
		reasons[i] = reason
	}
	about := value.MapOf("replayed", report.ReplayedSteps > 0, "replayedSteps", report.ReplayedSteps,
		"collapsedRegions", report.CollapsedRegions, "collapseReasons", reasons)
	if failure == nil {
		outcome, err := replay.Encode(about.With("result", value.MapOf("steps", steps)))
		if err == nil {
			return Verdict{Status: Completed, Outcome: outcome}
		}
		failure = err
	}
	clean := t.r.Secrets().Error(failure)
	t.r.Logger().Warn("A run failed", runKey, t.run.ID, "error", fault.Describe(clean))
	described := value.MapOf("code", clean.Code, "message", clean.Message)
	outcome, _ := replay.Encode(about.With("error", described)) // Text can always be encoded.
	if detailed, err := replay.Encode(about.With("error", described.With("data", clean.Data))); err == nil && clean.Data != nil {
		outcome = detailed
	}
	return Verdict{Status: Failed, Outcome: outcome}
}
