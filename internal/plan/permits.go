package plan

import (
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// dropPermits drops those whose work is over: the runner has said so, or has ended, or has been out of
// touch for so long that it has stopped the work by itself.
func (d *draft) dropPermits() {
	var over ledger.DropPermits
	var missing map[string]time.Time
	for _, permit := range d.head.Permits {
		switch place, replica := d.find(permit.Worker); {
		case replica != nil:
			if replica.Instance != permit.Instance || !slices.Contains(replica.Report.Working, permit.Work) {
				over = append(over, permit)
			}
		case place != nil && place.Down:
			over = append(over, permit)
		default:
			since := d.missingSince(permit)
			if missing == nil {
				missing = map[string]time.Time{}
			}
			missing[permit.Instance] = since
			if !d.await(since.Add(d.Permit + runner.PermitMargin)) {
				over = append(over, permit)
			}
			// A child process shows that its forerunner has ended by starting in its place.
			if key := keyOf(d.App.Namespace, permit.Worker); key == d.Desired.On && !key.Dedicated && permit.Effect != "" {
				d.want(d.Desired)
			}
		}
	}
	d.Memory.Missing = missing
	if len(over) > 0 {
		d.record(over)
	}
}

// missingSince returns a time after which no manager has renewed a permit whose runner is out of touch.
// That is when a plan first missed it, unless it has had a session since that no plan saw.
func (w *world) missingSince(permit ledger.Permit) time.Time {
	since, known := w.Memory.Missing[permit.Instance]
	if !known {
		return w.Now
	}
	if lostAt := w.view(keyOf(w.App.Namespace, permit.Worker)).LostAt[permit.Place]; lostAt.After(since) {
		return lostAt
	}
	return since
}

// isUndoPermit tells the permits that hold up only their own effect. A `do` that was given up while it
// ran counts too, as its result changes nothing but what `undo` sees.
func (w *world) isUndoPermit(permit ledger.Permit) bool {
	record, _ := w.head.Effect(permit.Effect)
	return record.State == effects.Undoing
}

// awaitedWork describes the first permit, which must exist.
func (w *world) awaitedWork() *runner.Problem {
	permit, what := w.head.Permits[0], "its job"
	if record, known := w.head.Effect(permit.Effect); known {
		what = record.Description
	}
	if _, replica := w.find(permit.Worker); replica != nil {
		return progressing("waiting for %s to end", what)
	}
	return retryable(v1alpha1.RunnerUnavailableReason, "a runner that cannot be reached may still be at work on %s; waiting for its permit to run out", what)
}
