package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

// Outcome is a state in the terms of status.
type Outcome struct {
	// Progress is that of the revision that the spec asks for.
	runner.Progress
	// Cause is why the application is not ready, or nil.
	Cause *runner.Problem
	// Booting is set while the cause says only how far a boot, or a connection to a runner, has come.
	Booting bool
	// Overdue is set once the application has not been ready for the whole timeout.
	Overdue bool
	// Idle is set for a dedicated application that is scaled to zero.
	Idle bool
	// Withheld and Refusing describe the inverses that stand in the way.
	Withheld, Refusing []string
	LedgerLost         bool
	// Degraded is the trouble of a runner that still serves.
	Degraded string
	Health   Health
	Outputs  Outputs
	// Runner is the application's, with the count of its pods, and of those that serve it.
	Runner                  fleet.Key
	Replicas, ReadyReplicas int32
}

func retryable(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func final(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Final: true}
}

func progressing(format string, args ...any) *runner.Problem {
	return retryable(v1alpha1.ProgressingReason, format, args...)
}

func (w *world) notStarted() *runner.Problem {
	return progressing("the revision %s has not started", w.Desired.ID)
}

// causeOf returns why a boot that is not ready is not.
func causeOf(reached runner.Progress) *runner.Problem {
	switch {
	case reached.Problem != nil:
		return reached.Problem
	case reached.Phase == runner.RunningTargets:
		var running []string
		for _, resource := range filter(reached.Resources, func(r runner.Resource) bool { return r.State == "Running" }) {
			running = append(running, resource.Name)
		}
		if running == nil {
			return progressing("running its targets")
		}
		return progressing("running its targets: %s", text.Names(running))
	case reached.Phase == runner.Initializing:
		return progressing("initializing its resources")
	case reached.Phase == runner.Ready:
		return progressing("handing its clients over")
	}
	return progressing("compiling its manifests")
}

// unavailable returns why a runner has no replica to boot on. It is nil for a dedicated one that is
// scaled to zero, which is as its owner wants it.
func (w *world) unavailable(key fleet.Key) *runner.Problem {
	view := w.view(key)
	reason := v1alpha1.RunnerUnavailableReason
	switch {
	case view.Trouble != "" && key.Dedicated:
		return retryable(v1alpha1.PodFailedReason, "%s", view.Trouble)
	case view.Trouble != "" && view.Blamed:
		return retryable(reason, "its runner %s; %s", view.Lately, view.Trouble)
	case view.Trouble != "":
		return retryable(reason, "%s", view.Trouble)
	case w.NamespaceLeaving && w.StandIn && !key.Undoing:
		return retryable(reason, "its namespace is being deleted, and can have no pods")
	case w.isScaledToZero(key):
		return nil
	case view.Known && view.Wanted == 0:
		return retryable(reason, "the TeloRunner %s is scaled to zero", key.Name)
	case view.Lately != "":
		return retryable(reason, "its runner %s", view.Lately)
	case w.head.Ready == "" || len(w.serving) > 0:
		reason = v1alpha1.ProgressingReason
	}
	return retryable(reason, "waiting for its runner to start")
}

func (w *world) isScaledToZero(key fleet.Key) bool {
	settings := w.App.Spec.Dedicated
	return key.Dedicated && w.App.DeletionTimestamp == nil && settings != nil && settings.Replicas != nil && *settings.Replicas == 0
}

func (d *draft) outcome() Outcome {
	o := Outcome{Runner: d.Desired.On, LedgerLost: d.head.Lost, Outputs: d.outputs()}
	if d.App.DeletionTimestamp != nil {
		o.Cause = d.deletionCause()
	} else {
		d.describeRollout(&o)
	}
	d.findRefusals(&o)
	for _, place := range d.view(o.Runner).Places {
		if !place.Ending {
			o.Replicas++
		}
	}
	o.ReadyReplicas = int32(len(filter(d.replicasOf(o.Runner), func(r *fleet.Replica) bool {
		return r.Routed && !r.Ending && d.firstBoot(func(b *boot) bool { return b.replica == r && b.Serves() }) != nil
	})))
	// What stood before this manager started stands until there is something to go by.
	o.Booting = o.Cause != nil && (o.Booting || o.Cause.Reason == v1alpha1.ProgressingReason)
	if d.App.DeletionTimestamp == nil {
		d.examine(&o)
	}
	return o
}

func (d *draft) describeRollout(o *Outcome) {
	if d.isResolved() && d.attempt != nil && d.attempt.Revision == d.Desired.ID && !d.isRolledBack() {
		o.Progress = d.attempt.Progress
	} else if current := cmp.Or(d.firstBoot(func(b *boot) bool { return d.isCurrent(b) && b.Serves() }), d.keeper); current != nil && d.Desired.ID == d.head.Ready {
		o.Progress = current.Progress
	}
	switch d.State {
	case Blocked:
		// The caller knows why.
	case Holding, Crashed:
		o.Cause, o.Idle = d.obstacle, d.obstacle == nil && d.isScaledToZero(d.Desired.On)
		if o.Cause == nil && !o.Idle {
			o.Cause = d.notStarted()
		}
	case Attempting:
		o.Cause = causeOf(o.Progress)
	case Promoting:
		o.Cause = d.promotionCause()
	case Resuming:
		d.describeResuming(o)
	case Serving:
		o.Cause = d.routingCause()
	case Finished:
		d.describeJob(o)
	default:
		o.Progress, o.Cause = runner.Progress{Valid: true, Resources: d.head.RolledBack.Resources}, d.rollbackCause()
	}
	if len(d.serving) > 0 {
		o.Degraded = d.degradation()
	}
}

func (d *draft) promotionCause() *runner.Problem {
	if d.attempt != nil || d.Desired.ID != d.head.Ready || d.firstBoot(d.isCommitted) != nil {
		return progressing("handing its clients over")
	}
	if failing := d.firstBoot(func(b *boot) bool { return d.isCurrent(b) && b.Problem != nil }); failing != nil {
		return failing.Problem
	}
	if trouble := d.view(d.Ready.On).Trouble; trouble != "" {
		return d.unavailable(d.Ready.On)
	}
	return progressing("handing its clients over")
}

func (d *draft) describeResuming(o *Outcome) {
	current := cmp.Or(d.firstBoot(func(b *boot) bool { return d.isCurrent(b) && b.Problem != nil }), d.firstBoot(d.isCurrent))
	view := d.view(d.Ready.On)
	switch {
	case current != nil && current.Problem != nil:
		o.Progress, o.Cause = current.Progress, current.Problem
	case current != nil:
		o.Progress, o.Booting = current.Progress, true
		o.Cause = retryable(v1alpha1.RunnerUnavailableReason, "it is booting again: %s", causeOf(current.Progress).Message)
		if view.Lately != "" {
			o.Cause.Message = "its runner " + view.Lately + "; " + o.Cause.Message
		}
	default:
		o.Cause = cmp.Or(d.backingOff(d.head.Ready), d.Unreadable, d.unavailable(d.Ready.On))
		o.Idle, o.Booting = o.Cause == nil, o.Cause != nil && o.Cause.Reason == v1alpha1.RunnerUnavailableReason && view.Trouble == ""
	}
}

// routingCause returns why clients cannot reach an application that serves, or nil.
func (d *draft) routingCause() *runner.Problem {
	if slices.ContainsFunc(d.serving, func(b *boot) bool { return b.replica.Routed }) {
		return nil
	}
	reason := v1alpha1.ProgressingReason
	if ready := meta.FindStatusCondition(d.App.Status.Conditions, v1alpha1.ReadyCondition); ready != nil &&
		(ready.Reason == v1alpha1.RunningReason || ready.Reason == v1alpha1.RunnerUnavailableReason) {
		reason = v1alpha1.RunnerUnavailableReason
	}
	return retryable(reason, "%s", cmp.Or(d.view(d.Ready.On).Trouble, "waiting for its runner's pod to be ready"))
}

func (d *draft) describeJob(o *Outcome) {
	job := cmp.Or(d.finishedJob(), d.head.Job)
	if job == nil {
		o.Progress = runner.Progress{Valid: true, Initialized: true, Job: true}
		return
	}
	o.Progress = runner.Progress{Valid: true, Initialized: true, Job: true, Resources: job.Resources, Warnings: job.Warnings}
	if job.Failure != "" {
		o.Cause = final(v1alpha1.TargetFailedReason, "%s", job.Failure)
	}
}

func (d *draft) rollbackCause() *runner.Problem {
	state := "is being rolled back"
	switch {
	case d.State == RolledBack:
		state = "was rolled back"
	case d.attempt != nil:
		state += ": " + causeOf(d.attempt.Progress).Message
	case d.obstacle != nil:
		state += ": " + d.obstacle.Message
	}
	return final(v1alpha1.RolledBackReason, "%s; the revision timed out and %s", d.head.RolledBack.Cause, state)
}

// degradation returns what is wrong with a runner although it serves the application.
func (d *draft) degradation() string {
	failing := d.firstBoot(func(b *boot) bool { return d.isCurrent(b) && b.Problem != nil && !b.replica.Ending })
	switch trouble := d.view(d.Ready.On).Trouble; {
	case trouble != "":
		return trouble
	case failing == nil:
		return ""
	case !failing.replica.Routed && failing.replica.Current && slices.ContainsFunc(d.serving, func(b *boot) bool { return !b.replica.Current }):
		return "the rollout of its runner is paused, because it fails in a new pod: " + failing.Problem.Message
	}
	return "it fails in one of its runner's pods: " + failing.Problem.Message
}

func (d *draft) deletionCause() *runner.Problem {
	lingering := filter(d.head.Effects, func(e effects.Record) bool { return e.Unfinished })
	needsRunner := d.State == Undoing && d.Wants[d.undoRunner().On].ForUndo
	switch {
	case d.obstacle != nil && d.obstacle.Reason == v1alpha1.ProgressingReason:
		return retryable(v1alpha1.DeletingReason, "%s", d.obstacle.Message)
	case d.obstacle != nil && d.obstacle.Reason == v1alpha1.RunnerUnavailableReason:
		return retryable(d.obstacle.Reason, "its deletion is held up: %s", d.obstacle.Message)
	case d.obstacle != nil:
		return d.obstacle
	case len(lingering) > 0:
		return retryable(v1alpha1.DeletingReason, "%s", text.Describe(lingering, func(e effects.Record) string {
			return fmt.Sprintf("%s: waiting for %s: %s", e.Resource, e.Description, e.Refusal)
		}))
	case needsRunner && d.backingOff("") != nil:
		return d.backingOff("")
	case needsRunner && len(d.replicasOf(d.undoRunner().On)) == 0:
		cause := d.unavailable(d.undoRunner().On)
		if view := d.view(d.undoRunner().On); view.Trouble != "" || view.Known && view.Wanted == 0 {
			return retryable(cause.Reason, "undoing its actions takes a runner: %s", cause.Message)
		}
	case d.State == Stopping:
		return retryable(v1alpha1.DeletingReason, "stopping it")
	}
	return retryable(v1alpha1.DeletingReason, "undoing its effects")
}

const lostLedger = "the application has durable effects, but its ledger was lost. A revision that becomes ready rebuilds it; " +
	"to delete the application without undoing them, set spec.deletionPolicy to Orphan"

// IsRefusing tells an inverse that has failed from one whose object only lingers.
func IsRefusing(record effects.Record) bool { return record.Refusal != "" && !record.Unfinished }

func isWithheld(record effects.Record) bool { return IsRefusing(record) && record.Failure != "" }

// findRefusals gathers the refusals of the ledger and of every boot.
func (d *draft) findRefusals(o *Outcome) {
	deleting := d.App.DeletionTimestamp != nil
	for _, record := range filter(d.head.Effects, IsRefusing) {
		o.Refusing = append(o.Refusing, d.describeRefusal(record))
		if record.Failure != "" && !deleting {
			o.Withheld = append(o.Withheld, d.describeRefusal(record))
		}
	}
	// The failed init of such a resource is the ledger's to roll back.
	isRecorded := func(resource string) bool {
		return slices.ContainsFunc(d.head.Effects, func(e effects.Record) bool { return e.Failure != "" && e.Resource == resource })
	}
	for _, b := range d.boots {
		for _, r := range b.Refusals {
			described := fmt.Sprintf("%s (%s): inverse '%s' refused: %s", r.Resource, r.Location, r.Reason, r.Message)
			if !isRecorded(r.Resource) && !slices.Contains(o.Refusing, described) {
				o.Refusing = append(o.Refusing, described)
			}
		}
	}
	for _, resource := range o.Resources {
		if resource.State == runner.Withheld && !d.isRolledBack() && !isRecorded(resource.Name) {
			o.Withheld = append(o.Withheld, resource.Describe())
		}
	}
	if d.Swept.Trouble != nil && d.head.Undoing() {
		o.Refusing = append(o.Refusing, d.Swept.Trouble.Message)
	}
	if d.head.Lost {
		o.Refusing = append(o.Refusing, lostLedger)
	}
	if deleting && len(o.Refusing) > 0 && d.State != AwaitingDependents {
		o.Cause = retryable(v1alpha1.InverseRefusedReason, "%s", text.Join(o.Refusing))
	}
}

func (w *world) describeRefusal(record effects.Record) string {
	resource, description := text.Clip(record.Resource, text.MaxName), text.Clip(record.Description, text.MaxName)
	what := fmt.Sprintf("%s: undoing %s failed: %s", resource, description, record.Refusal)
	if record.Failure != "" {
		what = fmt.Sprintf("%s: init failed (%s), and undoing %s failed too (%s)", resource, record.Failure, description, record.Refusal)
	}
	return fmt.Sprintf("%s. To give up undoing it: kubectl annotate telo %s -n %s %s=%s", what, w.App.Name, w.App.Namespace, v1alpha1.ForgetAnnotation, record.ID)
}

// Conclude completes the outcome with what came of acting, and lets the clock follow. failure is what
// kept the plan from being carried out, and unpublished why the Service is not as it should be. Both may be nil.
func (p *Plan) Conclude(failure, unpublished *runner.Problem) {
	o, clock, app := &p.Outcome, &p.Memory.Clock, p.snapshot.App
	// A move to another runner cannot end until the Service leads there.
	if failure == nil && p.State == Promoting && o.Booting {
		failure = unpublished
	}
	o.Booting = o.Booting && failure == nil
	o.Cause = cmp.Or(failure, o.Cause, unpublished)
	switch {
	case o.Cause == nil:
		clock.Started, clock.Carried = time.Time{}, false
	case app.DeletionTimestamp != nil:
		o.Overdue = p.isDeletionOverdue()
	case app.Spec.Suspend && !o.Cause.Final:
		o.Cause = retryable(v1alpha1.SuspendedReason, "%s (suspended)", o.Cause.Message)
	default:
		if clock.Started.IsZero() {
			clock.Started = p.snapshot.Now
		}
		o.Overdue = p.isOverdue(clock.Started) || clock.Carried
	}
}
