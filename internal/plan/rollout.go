package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

func (d *draft) planRollout() {
	d.heedRequest()
	d.noteCrashes()
	d.dropPermits()
	if d.isResolved() && d.head.RolledBack != nil && !d.isRolledBack() {
		d.record(ledger.Reopen{})
	}
	d.chooseAttempt()
	d.keepReady()
	d.State = d.rollOut()
	d.grant()
	d.retry()
	d.insist(runner.Abandon)
	if d.App.Spec.Suspend {
		d.EndSweep = d.Sweeping != nil
	} else {
		d.sweep(Policy{})
	}
	d.assign()
	d.route()
	if d.isResolved() {
		d.Memory.Intent = d.Intent
	}
}

// watchClock starts the clock again if what is asked for has changed.
func (d *draft) watchClock() {
	clock := &d.Memory.Clock
	if clock.Intent == d.Intent && clock.Revision == d.Desired.ID && (clock.Request == d.request || d.request == "") {
		return
	}
	stalled := meta.FindStatusCondition(d.App.Status.Conditions, v1alpha1.StalledCondition)
	timedOutAlready := stalled != nil && stalled.Reason == v1alpha1.TimedOutReason && stalled.ObservedGeneration == d.App.Generation &&
		(!d.isResolved() || d.Desired.ID == d.App.Status.Revision)
	isFirst := clock.Intent == "" || clock.Provisional && clock.Request == d.request
	*clock = Clock{
		Intent: d.Intent, Revision: d.Desired.ID, Request: d.request, Started: d.Now,
		Carried: isFirst && timedOutAlready, Provisional: isFirst && d.isFetching(),
	}
}

// isOverdue reports whether the spec's timeout has passed since a moment.
func (p *Plan) isOverdue(since time.Time) bool {
	return !p.await(since.Add(p.snapshot.App.Spec.TimeoutOrDefault()))
}

// heedRequest has everything tried again now, when the annotation has a new value or a resource is no
// longer withheld.
func (d *draft) heedRequest() {
	heeded := d.App.Status.LastHandledReconcileAt
	if d.Memory.Request != nil {
		heeded = *d.Memory.Request
	}
	if d.request != "" && d.request != heeded {
		d.poked, heeded = true, d.request
		d.Memory.Reboots.Until, d.Memory.Suspicion.Until, d.Memory.SweepWork = d.Now, d.Now, ""
		for _, b := range d.bootsWhere(func(b *boot) bool { return b.Phase == runner.Invalid }) {
			d.stop(b, runner.Drain)
		}
	}
	d.Memory.Request = &heeded
	withheld := len(filter(d.head.Effects, isWithheld))
	d.poked = d.poked || withheld < d.Memory.Withheld
	d.Memory.Withheld = withheld
}

// chooseAttempt keeps the attempt that is still the right one, and stops any other.
func (d *draft) chooseAttempt() {
	for _, b := range d.bootsWhere(func(b *boot) bool { return b.IsAttempt() }) {
		switch {
		case d.isCommitted(b):
			d.order(Order{Replica: *b.replica, Promote: &runner.Promotion{Boot: b.ID, Basis: d.head.ReadyBasis()}})
		case d.attempt == nil && !d.isStopping(b, runner.Drain) && d.mayGoOn(b):
			d.attempt = b
			d.occupied = append(d.occupied, b.replica.Instance)
		default:
			d.stop(b, runner.Drain)
		}
	}
}

func (d *draft) mayGoOn(b *boot) bool {
	purpose, target := d.target()
	switch {
	case d.Journaled[b.ID] == nil || !d.head.Follows(b.ID, b.Basis):
		return false
	case d.App.Spec.Suspend:
		return true
	case !d.isResolved():
		// A source may be missing just for a moment, which is no reason to interrupt a migration.
		return d.Memory.Intent == d.Intent
	case b.Purpose != purpose || b.Revision != target.ID || b.replica.Runner != target.On:
		return false
	case b.Phase == runner.Failed:
		// A job that has failed stays only to keep its objects as declared.
		return d.finishedJob() != nil && d.head.HasLiveEffects()
	}
	// A pod that is ending hands over what has come to a halt.
	return !b.replica.Ending || b.IsBusy() || b.Phase == runner.Ready || d.writerOf(target) == nil
}

// rollOut sees to it that the right revision is attempted, if any needs to be.
func (d *draft) rollOut() State {
	purpose, target := d.target()
	switch job := d.finishedJob(); {
	case d.attempt != nil:
		return d.pursue()
	case !d.isResolved():
		d.obstacle = d.Unresolved
		d.want(d.Desired)
		return Holding
	case purpose == runner.Rollback && d.head.Ready == "":
		if d.head.Unsettled && !d.isDraining() && len(d.head.Permits) == 0 && !d.App.Spec.Suspend {
			d.record(ledger.Discard{})
		}
		return d.rollbackState()
	case job != nil && d.hasNothingToKeep(job):
		return d.acceptJob(job)
	case d.needsAttempt(purpose, target):
		return d.begin(purpose, target)
	case purpose == runner.Rollback:
		return d.rollbackState()
	}
	return d.readyState()
}

// hasNothingToKeep reports whether a job that has finished needs no boot for its effects. Unless it has been
// the ready revision, an empty ledger does not show that: they may have been rolled back.
func (w *world) hasNothingToKeep(job *ledger.Job) bool {
	return !w.head.HasLiveEffects() && (job.Failure != "" || w.head.ReadyIsJob && !w.head.ReadyFollows && w.Ready.Spec == job.Spec)
}

// acceptJob needs no runner: there is nothing to run, and nothing to keep.
func (d *draft) acceptJob(job *ledger.Job) State {
	d.want(d.Desired)
	if job.Failure != "" || d.head.Ready == d.Desired.ID && !d.head.Unsettled {
		return Finished
	}
	if d.App.Spec.Suspend {
		d.obstacle = d.notStarted()
		return Holding
	}
	d.record(ledger.Commit{Boot: d.Nonce, Revision: &d.Desired.Settings, How: ledger.Completed})
	return Promoting
}

// needsAttempt reports whether the boots of the ready revision fall short of a target.
func (d *draft) needsAttempt(purpose runner.Purpose, target Placed) bool {
	if target.ID != d.head.Ready || d.head.Unsettled {
		return true
	}
	job := d.finishedJob()
	if purpose == runner.Update && d.head.Job != nil && (job == nil || job.Failure != "") {
		return true
	}
	if d.keeper == nil || !d.keeper.Stale || hasFailedService(d.keeper) || d.App.Spec.Suspend {
		return false
	}
	return !d.await(d.Memory.Reboots.Until)
}

// begin starts an attempt, unless something is in its way.
func (d *draft) begin(purpose runner.Purpose, target Placed) State {
	held := Holding
	if purpose == runner.Rollback {
		held = RollingBack
	}
	if !target.On.Dedicated {
		d.want(target)
	}
	switch {
	case d.App.Spec.Suspend:
		d.obstacle = d.notStarted()
		return held
	case target.ID == "":
		d.obstacle = d.Unreadable
		return held
	case target.ID != d.head.Ready && d.Dependency != nil:
		d.obstacle = d.Dependency
		return held
	}
	d.want(target)
	d.freeClock()
	if crashed := d.crashedOut(target.ID); crashed != nil {
		d.obstacle = crashed
		d.giveUpOverdue(crashed, nil)
		return Crashed
	}
	writer := d.writerOf(target)
	if writer == nil {
		d.obstacle = d.unavailable(target.On)
		// A runner that the application has had all along says nothing of the new revision.
		if d.obstacle != nil && (target.On != d.Ready.On || target.PodsDigest() != d.Ready.PodsDigest() || d.head.Ready == "" && target.On.Dedicated) {
			d.giveUpOverdue(d.obstacle, nil)
		}
		return held
	}
	d.occupied = append(d.occupied, writer.Instance)
	d.obstacle = d.earlierWork(target)
	if d.obstacle != nil {
		return held
	}
	order := runner.Boot{Revision: target.ID, Purpose: purpose, Basis: d.head.AttemptBasis()}
	if job := d.finishedJob(); job != nil {
		order.Finished = &runner.JobResult{Failure: job.Failure, Resources: job.Resources}
	} else if purpose == runner.Rollback {
		order.Finished = d.readyResult()
	}
	if d.keeper != nil && d.keeper.Stale && target.ID == d.head.Ready {
		d.Memory.Reboots = d.Memory.Reboots.Next(d.Now)
	}
	d.Writer, d.Repairs = d.start(writer, order), true
	if purpose == runner.Rollback {
		return RollingBack
	}
	return Attempting
}

// freeClock starts the timeout again when a revision is first free to boot.
func (d *draft) freeClock() {
	if clock := &d.Memory.Clock; !clock.Free || clock.Started.IsZero() {
		clock.Free, clock.Started = true, d.Now
	}
}

// earlierWork returns what has to end before an attempt may start, or nil. Two attempts must not run
// their targets at once. One that has served may still drain.
func (d *draft) earlierWork(target Placed) *runner.Problem {
	if d.firstBoot(func(b *boot) bool {
		return b.Purpose != runner.Resume && !b.Promoted && b.Phase != runner.Ready && (isWinding(b) || b.Stop == 0)
	}) != nil {
		return progressing("the revision %s waits for an earlier attempt to stop", target.ID)
	}
	if slices.ContainsFunc(d.head.Permits, func(p ledger.Permit) bool { return !d.isUndoPermit(p) }) {
		return d.awaitedWork()
	}
	if d.firstBoot(d.isCommitted) != nil {
		return d.notStarted()
	}
	return d.backingOff(target.ID)
}

// pursue follows the attempt to its end.
func (d *draft) pursue() State {
	b := d.attempt
	d.Writer, d.Repairs = b.ID, !d.App.Spec.Suspend
	if _, target := d.target(); b.Revision == target.ID {
		d.want(target)
	}
	d.freeClock()
	switch {
	case b.Phase == runner.Ready:
		how := ledger.Serving
		if b.Purpose == runner.Rollback {
			how = ledger.Restored
		} else if b.Job {
			how = ledger.Completed
		}
		d.record(ledger.Commit{Boot: b.ID, Revision: d.Journaled[b.ID], Declared: b.Declared, How: how, Follows: b.Follows})
		return Promoting
	case b.Purpose == runner.Rollback && d.head.RolledBack != nil:
		return RollingBack
	case !d.isResolved() || b.Revision != d.Desired.ID:
		d.obstacle = d.Unresolved
		return Holding
	case b.Phase != runner.Invalid || d.head.Unsettled:
		d.giveUpOverdue(causeOf(b.Progress), b.Resources)
	}
	if b.Phase == runner.Failed {
		return Finished
	}
	return Attempting
}

// giveUpOverdue records the rollback of a new revision that has timed out, if the spec asks for one.
func (d *draft) giveUpOverdue(cause *runner.Problem, resources []runner.Resource) {
	spec := &d.App.Spec
	if spec.OnFailure != v1alpha1.Rollback || spec.Suspend || d.isRolledBack() || d.Desired.ID == d.head.Ready || !d.isOverdue(d.Memory.Clock.Started) {
		return
	}
	d.record(ledger.RollBack{
		Revision: d.Desired.ID, Intent: d.Intent, Request: d.request, Cause: text.Clip(cause.Message, text.MaxMessage), Resources: resources,
	})
}

func (d *draft) rollbackState() State {
	if d.head.Unsettled || d.head.Undoing() || d.firstBoot(func(b *boot) bool { return b.Stop != 0 || b.IsAttempt() }) != nil {
		return RollingBack
	}
	return RolledBack
}

// grant lets one boot write: the attempt, or else one of the ready revision if no attempt has changed anything.
func (d *draft) grant() {
	if d.Writer == "" && d.keeper != nil && !d.head.Unsettled {
		d.Writer, d.Repairs = d.keeper.ID, !d.App.Spec.Suspend
	}
}

// retry drives the attempt's multi-pass init: each pause ends after a delay, or when what it waited for has changed.
// So it does after an edit that makes no new revision, such as one of spec.pullSecrets, which may be the cure.
func (d *draft) retry() {
	isEdited := d.isResolved() && d.Memory.Intent != "" && d.Memory.Intent != d.Intent
	for _, b := range d.boots {
		switch {
		case b != d.attempt:
			if d.poked && (b.Paused || len(b.Refusals) > 0) {
				d.order(Order{Replica: *b.replica, Retry: b.ID})
			}
		case !b.Paused || d.App.Spec.Suspend:
		case b.Woken || d.poked || isEdited || !d.await(b.Changed.Add(doubling(FirstDelay, LastDelay, b.Tries))):
			d.order(Order{Replica: *b.replica, Retry: b.ID})
		}
	}
}

// insist stops more firmly what has not stopped within the timeout, and has a process replaced in which
// a boot will not stop at all.
func (d *draft) insist(how runner.StopMode) {
	for _, b := range d.boots {
		if b.Stop != 0 && b.Stop < how && d.isOverdue(b.Changed) {
			d.stop(b, how)
		}
		if b.Hung && !b.replica.Ending {
			d.order(Order{Replica: *b.replica, Replace: true})
		}
	}
}
