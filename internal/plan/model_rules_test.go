package plan_test

import (
	"maps"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func (m *model) isOrphaning() bool { return m.app.Spec.DeletionPolicy == v1alpha1.Orphan }

// checkStep is called after each round.
func (m *model) checkStep() {
	if !m.busy {
		return
	}
	for id := range m.world {
		_, isRecorded := m.head.Effect(id)
		m.require(isRecorded || m.isOrphaning(), "all that exists is in the ledger")
	}
	if m.head.Cron == nil {
		return
	}
	for i, p := range m.pods {
		for _, other := range m.pods[:i] {
			m.require(!overlap(p.assignment.Cron, other.assignment.Cron, m.now), "R8: no tick belongs to two replicas")
		}
	}
}

// overlap reports whether two duties share a tick that is still to come.
func overlap(a, b runner.CronDuty, now time.Time) bool {
	from := slices.MaxFunc([]time.Time{a.From, b.From, now}, time.Time.Compare)
	covers := func(d runner.CronDuty) bool { return !d.From.IsZero() && (d.Until.IsZero() || d.Until.After(from)) }
	return covers(a) && covers(b)
}

// checkWork is called as a runner starts a `do`, an `undo` or a job.
func (m *model) checkWork(on *pod, w *work) {
	if m.isOrphaning() {
		return
	}
	m.require(slices.Contains(m.head.Permits, on.permit(w)), "R5: work starts under a permit")
	for _, p := range m.pods {
		overlaps := slices.ContainsFunc(p.works, func(other *work) bool { return other.running && other.effect == w.effect })
		m.require(!overlaps, "R5, R10: nothing repeats or undoes work that is under way")
	}
	m.require(w.effect != "" || w.job != m.lastJob, "a finished job does not run again")
}

// checkUndo is called as the manager starts an inverse.
func (m *model) checkUndo(s *sweep, record effects.Record) {
	if ready := m.programs[m.head.Ready]; ready != nil && m.app.DeletionTimestamp == nil {
		m.require(!ready.declares(record.ID), "a failed update undoes nothing of the ready revision")
	}
	for _, p := range m.pods {
		for _, b := range p.boots {
			isInUse := b.Promoted && !b.Hung && !b.unseen && b.program.declares(record.ID)
			m.require(!isInUse, "nothing is undone that a serving or draining revision uses")
		}
	}
	for _, other := range s.head.Effects {
		present, _ := m.head.Effect(other.ID)
		isLeft := other.State == effects.Undoing && present.State == effects.Undoing && !s.gone[other.ID]
		m.require(!isLeft || !slices.Contains(other.Needs, record.ID), "an effect is undone before those that it was made from")
	}
}

// reported calls visit for each boot in a snapshot, until that returns true.
func reported(s *plan.Snapshot, visit func(*runner.BootReport) bool) *runner.BootReport {
	for _, view := range s.Views {
		for i := range view.Replicas {
			boots := view.Replicas[i].Report.Boots
			for j := range boots {
				if visit(&boots[j]) {
					return &boots[j]
				}
			}
		}
	}
	return nil
}

// checkPlan is called before a plan is carried out.
func (m *model) checkPlan(s *plan.Snapshot, next *plan.Plan) {
	if next.Waiting {
		m.require(len(next.Orders) == 0 && next.Change == nil && next.Sweep == nil, "a plan that waits does nothing")
		return
	}
	isDeleted := s.App.DeletionTimestamp != nil
	isServed := reported(s, func(b *runner.BootReport) bool { return b.Serves() && b.Revision == m.head.Ready }) != nil
	m.require(next.Outcome.Cause != nil || m.head.Ready == s.Desired.ID && (isServed || m.head.ReadyIsJob), "R6: it is ready only while it is served")
	m.require(next.Writer == "" || !isDeleted, "nothing writes during a deletion")
	if writer := reported(s, func(b *runner.BootReport) bool { return b.ID == next.Writer }); writer != nil && !writer.IsAttempt() {
		m.require(writer.Revision == m.head.Ready && !m.head.Unsettled, "an older revision does not write over an attempt")
	}
	m.require(!s.App.Spec.Suspend || !next.Repairs && (next.Sweep == nil || isDeleted), "suspension repairs and prunes nothing")
	for i := range next.Orders {
		m.checkOrder(s, next, &next.Orders[i], isServed)
	}
	switch change := next.Change.(type) {
	case ledger.Commit:
		for _, declared := range m.programs[change.Revision.ID].effects {
			record, _ := m.head.Effect(declared.id)
			isMade := isDone(m.head, declared) || record.State == effects.Pending && record.Object != nil && record.Object.Digest == declared.inputs
			m.require(isMade, "a revision is committed only with its effects as it declares them")
		}
	case ledger.RollBack:
		isDue := s.App.Spec.OnFailure == v1alpha1.Rollback && m.now.Sub(m.manager.desiredAt) >= modelTimeout
		m.require(isDue, "a revision is rolled back only if it may be, and after the timeout")
	}
	hasAction := slices.ContainsFunc(m.head.Effects, func(e effects.Record) bool { return e.Steps != nil })
	if isDeleted && (!hasAction || m.isOrphaning()) {
		for _, want := range next.Wants {
			m.require(!want.ForUndo, "R11: deleting needs a runner only to undo an action")
		}
	}
}

func (m *model) checkOrder(s *plan.Snapshot, next *plan.Plan, order *plan.Order, isServed bool) {
	if boot := order.Boot; boot != nil {
		m.require(m.head.CrashesOf(boot.Revision, m.manager.asked.request).Count < 2, "R7: what has twice ended its runner is not booted")
		if boot.Purpose == runner.Resume {
			m.require(boot.Revision == m.head.Ready, "only the ready revision resumes")
			return
		}
		m.require(!s.App.Spec.Suspend, "suspension starts no attempt")
		other := reported(s, func(b *runner.BootReport) bool { return b.IsAttempt() && b.Phase != runner.Ready })
		m.require(other == nil && next.Writer == boot.ID, "R8: there is one attempt, and it writes")
	}
	if order.Stop == nil {
		return
	}
	stopped := reported(s, func(b *runner.BootReport) bool { return b.ID == order.Stop.Boot })
	if order.Stop.How > runner.Drain && !m.isOrphaning() {
		isDue := stopped.Stop != 0 && m.now.Sub(order.Replica.Times[stopped.ID].Changed) >= modelTimeout
		m.require(isDue, "R10: an action in flight has the timeout to end")
	}
	if stopped.Serves() && s.App.DeletionTimestamp == nil && !m.head.ReadyIsJob {
		m.require(isServed, "an update leaves no gap")
	}
}

// lacking returns what keeps the application from having converged, or "".
func (m *model) lacking() string {
	last, desired := &m.manager.last, m.user.desired
	isGivenUp := last.State == plan.RolledBack || last.State == plan.Crashed
	switch cause := last.Outcome.Cause; {
	case last.Waiting || last.State == "":
		return "there is no plan"
	case last.State == plan.RollingBack:
		return "the rollback does not end"
	case isGivenUp:
	case desired.flaw == "" && (cause != nil || m.head.Ready != desired.ID || m.head.Unsettled):
		return "the desired revision is not ready"
	case desired.flaw == failingJob && last.State != plan.Finished, desired.flaw == deadly:
		return "the desired revision has not failed for good"
	case desired.flaw != "" && (cause == nil || cause.Reason == v1alpha1.ProgressingReason || last.State == plan.Holding):
		return "the desired revision is not named as failing"
	case m.isRetrying() && m.app.Spec.OnFailure == v1alpha1.Rollback:
		return "the desired revision is not rolled back"
	}
	if lacks := m.lackingEffects(); lacks != "" {
		return lacks
	}
	return m.lackingBoots()
}

// isRetrying is for an attempt that fails for ever, and so never comes to rest.
func (m *model) isRetrying() bool {
	flaw := m.user.desired.flaw
	return m.manager.last.State == plan.Attempting && (flaw == failingInit || flaw == failingDo)
}

func (m *model) lackingEffects() string {
	if len(m.head.Permits) > 0 || m.head.Undoing() {
		return "there is work left"
	}
	ready := m.programs[m.head.Ready]
	if m.head.Unsettled || m.isCrashedOut() {
		return ""
	}
	wanted := map[string]string{}
	if ready != nil {
		for _, declared := range ready.effects {
			wanted[declared.id] = declared.inputs
			// While an attempt writes, nothing repairs the ready revision's objects.
			if _, exists := m.world[declared.id]; !exists && !isAction(declared.id) && m.manager.last.Outcome.Cause != nil {
				delete(wanted, declared.id)
			}
		}
	}
	if !maps.Equal(m.world, wanted) {
		return "the world is not as the ready revision declares it"
	}
	return ""
}

func (m *model) isCrashedOut() bool {
	return m.head.CrashesOf(m.head.Ready, m.manager.asked.request).Count >= 2
}

func (m *model) lackingBoots() string {
	ready := m.programs[m.head.Ready]
	if m.isCrashedOut() {
		return ""
	}
	isService := ready != nil && !ready.job
	needsBoots := isService || ready != nil && len(ready.effects) > 0
	var serving, firing int
	for _, p := range m.pods {
		if p.Ending {
			return "a pod has yet to end"
		}
		serves := false
		for _, b := range p.boots {
			if b.Serves() && b.program == ready && !serves && (!b.Stale || m.head.Unsettled) {
				serves = true
			} else if !b.IsAttempt() || b.ID != m.manager.writer {
				return "a boot is left over"
			}
		}
		if needsBoots && p.runner == ready.On && !serves {
			return "a replica does not serve the ready revision"
		}
		if duty := p.assignment.Cron; serves && !duty.From.IsZero() && duty.Until.IsZero() {
			firing++
		}
		if serves {
			serving++
		}
	}
	switch {
	case !isService:
	case serving == 0 || m.manager.routed.To != ready.On:
		return "the Service does not lead to the ready revision"
	case ready.cron && firing != 1:
		return "no replica fires its ticks"
	}
	return ""
}

// checkAtRest gives an application that has converged to a new manager, an hour later.
func (m *model) checkAtRest() {
	if m.isRetrying() {
		return
	}
	m.now = m.now.Add(time.Hour)
	snapshot := m.observe()
	snapshot.Memory = plan.Memory{}
	next := m.make(snapshot)
	if len(next.Orders) > 0 || next.Change != nil || next.Sweep != nil {
		m.note(actionsOf(next)...)
		m.require(false, "R4: a settled application gets no order and no change, from a new manager either")
	}
}

// leaking returns what is left of a deleted application, or "".
func (m *model) leaking() string {
	switch {
	case !m.manager.gone:
		return "the finalizer is still on"
	case !m.isOrphaning() && len(m.world)+len(m.head.Effects) > 0:
		m.require(false, "after a deletion no effect is left")
	case slices.ContainsFunc(m.pods, func(p *pod) bool { return p.runner.Dedicated || p.describe().App != "" }):
		return "a runner still has something of the application"
	}
	return ""
}
