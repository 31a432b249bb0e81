package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

// Health is how the ready revision fares.
type Health struct {
	// Known is false while there is nothing to go by, as when nothing has booted.
	Known bool
	// Trouble is empty if all is well.
	Trouble string
}

// examine sets the outcome's health, and its cause if an object has failed or stays unready. Nothing
// else follows from either: no boot is stopped, and repairs go on.
func (d *draft) examine(o *Outcome) {
	ailments, complete := d.ailments()
	d.await(d.WriteLoopEnds)
	if !complete && len(ailments) == 0 {
		d.keepHealth(o)
		return
	}
	var messages []string
	for _, ailment := range ailments {
		messages = append(messages, ailment.Message)
	}
	o.Health = Health{Known: true, Trouble: text.Join(messages)}
	has := func(health runner.Health) bool {
		return slices.ContainsFunc(ailments, func(a runner.Ailment) bool { return a.Health == health })
	}
	switch {
	case has(runner.Unready) && d.Memory.UnreadySince.IsZero():
		d.Memory.UnreadySince = d.Now
	case !has(runner.Unready) && complete:
		d.Memory.UnreadySince = time.Time{}
	}
	isDown := has(runner.Broken) || has(runner.Unready) && (d.wasDown() || d.isOverdue(d.Memory.UnreadySince))
	if o.Cause == nil && (isDown || !complete && d.wasDown()) {
		o.Cause = final(v1alpha1.UnhealthyReason, "%s", o.Health.Trouble)
	}
}

// ailments returns what is wrong, and whether every object has been looked at.
func (w *world) ailments() (found []runner.Ailment, complete bool) {
	keeper := w.keeper
	// While an attempt changes objects, they are not the ready revision's to judge.
	judgesObjects := keeper != nil && keeper.Phase == runner.Ready && !w.head.Unsettled
	complete = judgesObjects || w.head.Ready != "" && !w.readyNeedsBoot()
	boots := w.serving
	if judgesObjects {
		boots = append([]*boot{keeper}, boots...)
	}
	for _, b := range boots {
		for _, ailment := range b.Ailments {
			switch isJudge := judgesObjects && b == keeper; {
			case ailment.Health == runner.Unexamined:
				complete = complete && !isJudge
			case (isJudge || ailment.Health == runner.Impaired) && !slices.Contains(found, ailment):
				found = append(found, ailment)
			}
		}
	}
	if w.WriteLoop != "" {
		found = append(found, runner.Ailment{Health: runner.Impaired, Message: w.WriteLoop})
	}
	return found, complete
}

// keepHealth lets what status says stand over a boot, which most often comes to the same.
func (d *draft) keepHealth(o *Outcome) {
	// The cause of a blocked application is only added later.
	isDown := d.State == Blocked || o.Cause != nil && !o.Booting
	if isDown && len(d.serving) == 0 || o.Idle {
		return
	}
	shown := meta.FindStatusCondition(d.App.Status.Conditions, v1alpha1.HealthyCondition)
	if shown == nil || shown.Reason != v1alpha1.UnhealthyReason {
		o.Health.Known = len(d.serving) > 0 && !d.head.Unsettled || o.Cause == nil || o.Booting && d.head.Ready != ""
		return
	}
	if o.Cause == nil || o.Booting {
		o.Health = Health{Known: true, Trouble: shown.Message}
	}
	if o.Cause == nil && d.wasDown() {
		o.Cause = final(v1alpha1.UnhealthyReason, "%s", shown.Message)
	}
}

func (w *world) wasDown() bool {
	ready := meta.FindStatusCondition(w.App.Status.Conditions, v1alpha1.ReadyCondition)
	return ready != nil && ready.Reason == v1alpha1.UnhealthyReason && ready.ObservedGeneration == w.App.Generation
}
