package controllers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
)

// outcome is what a pass has found, in the terms of status.
type outcome struct {
	// progress is that of the revision that the spec asks for.
	progress
	// cause is why the application is not ready, or nil.
	cause *problem
	// booting is set while the boot that status is about has neither failed nor become ready.
	booting bool
	// overdue is set once it has not been ready for the whole timeout.
	overdue bool
	// withheld and refusing describe the inverses that stand in the way.
	withheld, refusing []string
	head               *ledger.Head
}

// outcome weighs the stages' findings against the boots' reports. failure is what ended the pass early.
func (p *pass) outcome(failure *problem) outcome {
	o := outcome{head: &ledger.Head{Ready: p.object.Status.ReadyRevision}}
	if p.ledger != nil {
		o.head = p.ledger.Head()
		if p.deleting() {
			o.cause = p.deletionCause(o.head)
		} else {
			o.progress, o.cause = p.rolloutCause(o.head)
		}
		p.findRefusals(&o)
	}
	o.booting = failure == nil && o.cause != nil && o.cause.interim
	o.cause = cmp.Or(failure, p.obstacle, o.cause, p.unpublished)
	switch {
	case o.cause == nil:
		p.clock.stop()
	case p.deleting():
		o.overdue = p.deletionIsOverdue()
	case p.object.Spec.Suspend && !o.cause.final:
		o.cause = passing(v1alpha1.SuspendedReason, "%s (suspended)", o.cause.message)
	default:
		o.overdue = p.timedOut(&p.clock.started) || p.clock.carried
	}
	return o
}

func (p *pass) rolloutCause(head *ledger.Head) (progress, *problem) {
	switch {
	case p.desired == nil:
		return progress{}, nil
	case p.rolledBack():
		return progress{valid: true, resources: head.RolledBack.Resources}, p.rollbackCause(head)
	case p.attempt != nil && p.attempt.id == p.desired.ID:
		reached := p.attempt.progress()
		return reached, reached.cause()
	case p.attempt != nil || p.needsBoot(updating, p.desired.ID) && !p.onlyStale(head):
		return progress{}, passing(v1alpha1.ProgressingReason, "the revision %s has not started", p.desired.ID)
	}
	reached := p.serving.progress()
	if reached.phase != ready {
		return reached, reached.cause()
	}
	return reached, nil
}

// onlyStale reports whether the serving boot is of the desired revision, and merely waits for a reboot.
func (p *pass) onlyStale(head *ledger.Head) bool {
	return p.desired.ID == head.Ready && !head.Unsettled && p.serving != nil && p.serving.stale.Load()
}

func (p *pass) rollbackCause(head *ledger.Head) *problem {
	state := "was rolled back"
	if p.attempt != nil {
		state = "is being rolled back: " + p.attempt.progress().cause().message
	} else if len(p.retired) > 0 || head.Undoing() || head.Unsettled {
		state = "is being rolled back"
	}
	return final(v1alpha1.RolledBackReason, "%s; the revision timed out and %s", head.RolledBack.Cause, state)
}

func (p *pass) deletionCause(head *ledger.Head) *problem {
	lingering := slices.DeleteFunc(slices.Clone(head.Effects), func(e effects.Record) bool { return !e.Unfinished })
	if len(lingering) == 0 {
		return passing(v1alpha1.DeletingReason, "undoing its effects")
	}
	return passing(v1alpha1.DeletingReason, "%s", describeAll(lingering, func(e effects.Record) string {
		return fmt.Sprintf("%s: waiting for %s: %s", e.Resource, e.Description, e.Refusal)
	}))
}

const lostLedger = "the application has durable effects, but its ledger was lost. A revision that becomes ready rebuilds it; " +
	"to delete the application without undoing them, set spec.deletionPolicy to Orphan"

// findRefusals gathers the refusals of the ledger and of every boot.
func (p *pass) findRefusals(o *outcome) {
	for _, record := range o.head.Effects {
		if !isRefusing(record) {
			continue
		}
		o.refusing = append(o.refusing, p.describeRefusal(record))
		if record.Failure != "" && !p.deleting() {
			o.withheld = append(o.withheld, p.describeRefusal(record))
		}
	}
	for _, b := range append([]*boot{p.attempt, p.serving}, p.retired...) {
		if b == nil {
			continue
		}
		for _, r := range b.progress().refusals {
			if !isRecorded(o.head, r.Resource) {
				o.refusing = append(o.refusing, fmt.Sprintf("%s (%s): inverse '%s' refused: %s", r.Resource, r.At, r.Reason, r.Message))
			}
		}
	}
	for _, resource := range inState(o.resources, kernel.Withheld) {
		if !p.rolledBack() && !isRecorded(o.head, resource.Name) {
			o.withheld = append(o.withheld, describeResource(resource))
		}
	}
	if p.sweep != nil && p.sweep.trouble.Load() != nil {
		o.refusing = append(o.refusing, p.sweep.trouble.Load().message)
	}
	if o.head.Lost {
		o.refusing = append(o.refusing, lostLedger)
	}
	if p.deleting() && len(o.refusing) > 0 {
		o.cause = passing(v1alpha1.InverseRefusedReason, "%s", describeAll(o.refusing, same))
	}
}

func same(text string) string { return text }
