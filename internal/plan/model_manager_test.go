package plan_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// manager is what a restart loses, but for gone.
type manager struct {
	startsAt, stalledUntil time.Time
	woken                  bool
	// gone is set once the finalizer is off.
	gone bool

	// last is the last plan, and asked what the user had asked for by then.
	last  plan.Plan
	asked jobRun
	// desired is the last revision that it saw desired, since desiredAt.
	desired   string
	desiredAt time.Time
	// writer and repairs are as they were last granted.
	writer       string
	repairs      bool
	crashes      []fleet.Crash
	routed       plan.Routed
	ledgerFailed bool
	retries      plan.Backoff
	sweep        *sweep
	swept        plan.Swept
}

func (m *model) runManager() {
	mgr := &m.manager
	if m.await(mgr.startsAt) {
		return
	}
	if mgr.sweep != nil && !m.dawdles() {
		m.runSweep(mgr.sweep)
	}
	isDue := !mgr.last.WakeAt.IsZero() && !m.await(mgr.last.WakeAt)
	if !mgr.woken && !isDue || m.await(mgr.stalledUntil) || m.dawdles() {
		return
	}
	if mgr.gone {
		m.dismiss()
		return
	}
	const maxPlans = 8
	for range maxPlans {
		if !m.pass() {
			break
		}
	}
}

// pass reports whether it has changed the ledger, and so calls for another.
func (m *model) pass() bool {
	mgr := &m.manager
	snapshot := m.observe()
	next := m.make(snapshot)
	m.busy, mgr.woken = true, false
	if m.history != nil {
		m.note(fmt.Sprintf("plan: %s %q, writer %q, waiting %t: %v", next.State, actionsOf(next), next.Writer, next.Waiting, next.Outcome.Cause))
	}
	m.checkPlan(snapshot, &next)
	err := m.act(&next)
	next.Conclude(nil, nil)
	if err != nil {
		mgr.retries = mgr.retries.Next(m.now)
		next.WakeAt = mgr.retries.Until
	}
	mgr.last = next
	if next.State == plan.Gone {
		mgr.gone, mgr.woken = true, true
	}
	return next.Change != nil && err == nil
}

func (m *model) observe() *plan.Snapshot {
	mgr, desired := &m.manager, m.user.desired
	s := &plan.Snapshot{
		Now: m.now, Nonce: m.name("boot"), Permit: permit, App: m.app, Intent: desired.Spec + onOrOff(m.app.Spec.Suspend), Desired: desired.Placed,
		Head: m.head, LedgerFailed: mgr.ledgerFailed, Ready: plan.Placed{On: desired.On}, Journaled: map[string]*revision.Settings{},
		Crashes: mgr.crashes, Swept: mgr.swept, Routed: mgr.routed, Memory: mgr.last.Memory,
	}
	mgr.asked = jobRun{asks: m.user.asks, request: m.app.Annotations[v1alpha1.RequestedAtAnnotation]}
	if m.faults.sourceMissing || m.app.DeletionTimestamp != nil {
		s.Desired.ID, s.Desired.Spec, s.Unresolved = "", "", &runner.Problem{Reason: v1alpha1.SourceUnavailableReason}
	}
	if mgr.desired != s.Desired.ID {
		mgr.desired, mgr.desiredAt = s.Desired.ID, m.now
	}
	if m.faults.dependents {
		s.Dependents = []string{"web"}
	}
	if ready := m.programs[m.head.Ready]; ready != nil {
		s.Ready = ready.Placed
	}
	if mgr.sweep != nil {
		s.Sweeping = &mgr.sweep.Policy
	}
	concerned := plan.Concerned(s)
	for _, d := range m.runners {
		_, isUsed := mgr.last.Wants[d.key]
		hasReport := slices.ContainsFunc(m.pods, func(p *pod) bool {
			return p.runner == d.key && p.session != nil && (p.session.report.App != "" || p.session.behind)
		})
		if isUsed || hasReport || slices.Contains(concerned, d.key) {
			s.Views = append(s.Views, m.viewOf(d))
		}
	}
	m.adoptBoots(s)
	return s
}

// adoptBoots answers the boots whose revisions the manager has.
func (m *model) adoptBoots(s *plan.Snapshot) {
	for _, p := range m.pods {
		if p.session == nil {
			continue
		}
		for i := range p.session.report.Boots {
			reported := &p.session.report.Boots[i]
			id, b := reported.Revision, p.boot(reported.ID)
			isKept := id == m.head.Ready || slices.ContainsFunc(m.head.Effects, func(e effects.Record) bool { return e.Steps != nil && e.Revision == id })
			if isKept || id == s.Desired.ID || b != nil && b.journaled {
				s.Journaled[reported.ID] = &m.programs[id].Settings
				if b != nil {
					b.journaled = true
				}
			}
		}
	}
}

func (m *model) act(next *plan.Plan) error {
	mgr := &m.manager
	for _, d := range m.runners {
		d.want(next.Wants[d.key])
	}
	if next.EndSweep && mgr.sweep != nil {
		mgr.sweep.cancelled = true
	}
	if next.Waiting {
		return nil
	}
	mgr.crashes, mgr.writer, mgr.repairs = nil, next.Writer, next.Repairs
	m.app.Status.LastHandledReconcileAt = mgr.asked.request
	for _, verdict := range next.Verdicts {
		verdict.Spare = verdict.Spare && verdict.Replica.Ending
		m.podOf(verdict.Replica).session.verdict = verdict.Verdict
	}
	for _, p := range m.pods {
		if p.session == nil {
			for _, b := range p.boots {
				b.journaled = false
			}
		}
	}
	m.send(next.Orders)
	if next.Sweep != nil {
		m.startSweep(*next.Sweep)
	}
	if next.Route != nil && next.Route.To != mgr.routed.To {
		mgr.routed, mgr.woken = plan.Routed{To: next.Route.To, Since: m.now}, true
	}
	change := next.Change
	if drop, drops := change.(ledger.DropPermits); drops {
		change = slices.DeleteFunc(slices.Clone(drop), func(p ledger.Permit) bool { return m.isBeingUndone(p.Effect) })
	}
	if change == nil {
		return nil
	}
	err := m.write(change)
	mgr.ledgerFailed = err != nil
	return err
}

func (m *model) send(orders []plan.Order) {
	for _, order := range orders {
		if p := m.podOf(order.Replica); order.Replace {
			m.terminate(p)
		} else {
			p.session.send(command{Order: order, head: m.head})
		}
	}
}

// dismiss is the pass for an application that is gone.
func (m *model) dismiss() {
	var views []fleet.View
	for _, d := range m.runners {
		views = append(views, m.viewOf(d))
		d.want(plan.Want{})
	}
	m.send(plan.Dismiss(views))
	m.busy, m.manager.woken, m.manager.last = true, false, plan.Plan{}
}

// sweep is a round of inverses.
type sweep struct {
	plan.Sweep
	// head is the one that it began with, and gone has the outcome of each inverse that has had its try.
	head *ledger.Head
	gone map[string]bool
	// undoing is the inverse that a runner has been sent.
	undoing   *work
	cancelled bool
}

func (m *model) startSweep(order plan.Sweep) {
	m.manager.sweep = &sweep{Sweep: order, head: m.head, gone: map[string]bool{}}
	for _, p := range m.pods {
		for _, b := range p.boots {
			b.unseen = p.session == nil || !slices.ContainsFunc(p.session.report.Boots, func(r runner.BootReport) bool { return r.ID == b.ID })
		}
	}
}

// isBeingUndone reports whether the manager has an effect's turn.
func (m *model) isBeingUndone(id string) bool {
	s := m.manager.sweep
	return s != nil && s.undoing != nil && s.undoing.effect == id
}

// runSweep takes one step. To find its place, it goes through the order again with the outcomes so far.
func (m *model) runSweep(s *sweep) {
	var id string
	s.head.UndoInOrder(s.InUse, func(visited string) bool {
		gone, tried := s.gone[visited]
		if !tried {
			id = cmp.Or(id, visited)
		}
		return gone
	})
	var err error
	if id != "" && !s.cancelled {
		if err = m.undo(s, id); err == nil {
			return
		}
	}
	m.note("the sweep ends")
	m.manager.sweep, m.manager.swept, m.manager.woken = nil, plan.Swept{At: m.now}, true
	if err != nil {
		m.manager.swept.Trouble = &runner.Problem{Reason: v1alpha1.LedgerUnavailableReason}
	}
}

func (m *model) undo(s *sweep, id string) error {
	if w := s.undoing; w != nil {
		if !w.answered && !w.answerTo.ended {
			return nil
		}
		s.undoing, s.gone[id], m.busy = nil, w.answered && !w.interrupted && !w.refused, true
		if !w.answered || w.interrupted {
			return nil
		}
		return m.finishUndo(id, w.refused)
	}
	record, _ := m.head.Effect(id)
	s.gone[id], m.busy = record.State != effects.Undoing, true
	switch {
	case s.gone[id] || m.head.IsPermitted(id):
		return nil
	case s.Orphan:
		s.gone[id] = true
		return m.finishUndo(id, false)
	case record.Steps != nil:
		return m.undoAction(s, record)
	}
	if err := m.beginUndo(id, nil); err != nil {
		return err
	}
	m.checkUndo(s, record)
	m.note("the manager undoes", id)
	s.gone[id] = !m.faults.inversesRefuse
	if s.gone[id] {
		delete(m.world, id)
	}
	return m.finishUndo(id, !s.gone[id])
}

func (m *model) undoAction(s *sweep, record effects.Record) error {
	if s.Replica == nil {
		return nil
	}
	p := m.podOf(*s.Replica)
	if p == nil || p.session == nil {
		return nil
	}
	w := &work{id: m.name("undo"), effect: record.ID, answerTo: p.session}
	if err := m.beginUndo(record.ID, new(p.permit(w))); err != nil {
		return err
	}
	m.checkUndo(s, record)
	p.session.send(command{undo: w})
	s.undoing = w
	delete(s.gone, record.ID)
	return nil
}
