package plan_test

import (
	"errors"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const hangsAfter = 30 * time.Second

// process is what a runner has of the application.
type process struct {
	instance   string
	boots      []*modelBoot
	works      []*work
	assignment runner.Assignment
	forgotten  bool
	// permitEnds counts while there is no session.
	permitEnds time.Time
	// changed is set while there is something to report.
	changed bool
}

type modelBoot struct {
	runner.BootReport
	program  *program
	finished *runner.JobResult
	// records are those that it resumes from.
	records *ledger.Head
	// next is the effect that it has come to.
	next int
	work *work
	// retryAt is for a boot that retries by itself, and cancelledAt is when its stop took effect.
	retryAt, cancelledAt time.Time

	// journaled is set while the manager answers it. unseen is set if the last sweep could not know of it.
	journaled, unseen bool
}

// work is a `do`, an `undo` or a job.
type work struct {
	id string
	// effect is empty for a job.
	effect string
	job    jobRun
	// It is running until endsAt.
	running, interrupted bool
	endsAt               time.Time

	// These are for an undo.
	answerTo          *session
	answered, refused bool
}

// jobRun tells the runs of jobs apart that a user has asked for.
type jobRun struct {
	spec, request string
	asks          int
}

func (p *process) boot(id string) *modelBoot {
	if at := slices.IndexFunc(p.boots, func(b *modelBoot) bool { return b.ID == id }); at >= 0 {
		return p.boots[at]
	}
	return nil
}

func (p *process) describe() runner.Report {
	if len(p.boots)+len(p.works)+len(p.assignment.Peers) == 0 && p.assignment.Cron == (runner.CronDuty{}) {
		return runner.Report{}
	}
	report := runner.Report{App: "shop", Assignment: p.assignment, Forgotten: p.forgotten, Boots: make([]runner.BootReport, len(p.boots))}
	for i, b := range p.boots {
		report.Boots[i] = b.BootReport
		if b.program.ports && b.Phase == runner.Ready {
			report.Ports = httpPort
		}
	}
	for _, w := range p.works {
		report.Working = append(report.Working, w.id)
	}
	return report
}

func (m *model) startProcess(p *pod) {
	m.note(p.ID, "starts")
	p.instance, p.Down, m.manager.woken = m.name("process"), false, true
	if k := p.kept; k != nil {
		m.startBoot(p, runner.Boot{ID: m.name("restored"), Revision: k.Revision, Purpose: runner.Resume, Basis: k.Basis}, k.records).unseen = true
	}
}

func (m *model) startBoot(p *pod, order runner.Boot, records *ledger.Head) *modelBoot {
	m.note(p.ID, "boots", order.Revision, "as", order.ID)
	b := &modelBoot{program: m.programs[order.Revision], finished: order.Finished, records: records, BootReport: runner.BootReport{
		ID: order.ID, Revision: order.Revision, Purpose: order.Purpose, Basis: order.Basis, Progress: runner.Progress{Phase: runner.Compiling},
	}}
	p.boots, p.forgotten = append(p.boots, b), false
	return b
}

func (m *model) obey(p *pod, c command) {
	p.changed, m.busy = true, true
	switch {
	case c.undo != nil:
		p.works = append(p.works, c.undo)
		m.startWork(p, c.undo)
	case c.Boot != nil:
		m.startBoot(p, *c.Boot, c.head).journaled = true
	case c.Retry != "":
		if b := p.boot(c.Retry); b != nil {
			b.Paused = false
		}
	case c.Promote != nil:
		if b := p.boot(c.Promote.Boot); b != nil {
			b.Basis, b.records = c.Promote.Basis, c.head
			p.promote(b)
		}
	case c.Stop != nil:
		if b := p.boot(c.Stop.Boot); b != nil {
			p.dismiss(b, c.Stop.How)
		}
	case c.Assign != nil:
		wasFiring := p.assignment.Cron.Until.IsZero()
		p.assignment, p.forgotten = *c.Assign, false
		if until := &p.assignment.Cron.Until; wasFiring && !until.IsZero() && until.Before(m.now) {
			// It has fired the ticks that were due while the order was on its way.
			*until = m.now
		}
	case c.Forget:
		p.assignment, p.forgotten, p.kept = runner.Assignment{}, true, nil
		for _, b := range p.boots {
			b.Stop = runner.Abandon
		}
		for _, w := range p.works {
			m.interrupt(w)
		}
	}
}

func (p *pod) promote(b *modelBoot) {
	if b.Stop != 0 {
		return
	}
	b.Promoted, b.Declared, p.kept = true, nil, b
	if b.Job {
		p.kept = nil
	}
	for _, other := range p.boots {
		if other != b && (other.Promoted || other.Purpose == runner.Resume && b.Purpose != runner.Resume) {
			other.Stop = max(other.Stop, runner.Drain)
		}
	}
}

func (p *pod) dismiss(b *modelBoot, how runner.StopMode) {
	isServed := slices.ContainsFunc(p.boots, func(other *modelBoot) bool { return other != b && other.Promoted && other.Stop == 0 })
	if !isServed && (b.Promoted || b.Purpose == runner.Resume) {
		p.kept = nil
	}
	b.Stop = max(b.Stop, how)
}

func (m *model) startWork(p *pod, w *work) {
	m.note(p.ID, "starts", w.id, w.effect)
	m.checkWork(p, w)
	w.running, w.endsAt = true, m.now.Add(roundTime)
	if m.faults.slowWork {
		w.endsAt = m.now.Add(pick(m, time.Second, 3*time.Second, 20*time.Second, 2*time.Minute))
	}
}

// interrupt lets work go on for a while, as steps may that are cancelled.
func (m *model) interrupt(w *work) {
	if w.running && !w.interrupted {
		m.note(w.id, "is interrupted")
		w.interrupted = true
		if latest := m.now.Add(pick(m, 0, runner.PermitMargin-3*time.Second)); latest.Before(w.endsAt) {
			w.endsAt = latest
		}
	}
}

// timeWork never dawdles, since a runner keeps to its permits by the clock.
func (m *model) timeWork(p *pod) {
	for _, w := range p.works {
		if w.running && p.session == nil && !m.await(p.permitEnds) {
			m.interrupt(w)
		}
		if !w.running || m.await(w.endsAt) {
			continue
		}
		m.note(w.id, "ends")
		w.running = false
		if w.answerTo != nil {
			w.answered, w.refused = !w.answerTo.ended, m.faults.inversesRefuse
			if !w.refused && !w.interrupted {
				delete(m.world, w.effect)
			}
			p.unlist(w)
		}
	}
}

func (p *process) unlist(w *work) {
	p.works = slices.DeleteFunc(slices.Clone(p.works), func(other *work) bool { return other == w })
	p.changed = true
}

// runBoot takes one step.
func (m *model) runBoot(p *pod, b *modelBoot) {
	switch {
	case b.work != nil:
		m.followWork(p, b)
	case b.Stop != 0:
		m.unwind(p, b)
	case b.Phase == runner.Invalid:
	case b.Phase == runner.Ready || b.Phase == runner.Failed:
		m.repair(p, b)
	case b.Paused && (b.Purpose != runner.Resume || m.await(b.retryAt)), m.dawdles():
	case b.Phase == runner.Compiling:
		m.compile(p, b)
	case b.Purpose == runner.Resume:
		m.resumeEffects(p, b)
	case b.next == len(b.program.effects):
		m.runTargets(p, b)
	case m.mayAsk(p, b, b.program.effects[b.next].id):
		m.makeEffect(p, b)
	}
}

func (m *model) enter(p *pod, b *modelBoot, phase runner.Phase) {
	m.note(b.ID, "is", string(phase))
	b.Phase, b.Problem, b.Paused, p.changed = phase, nil, false, true
}

func (m *model) pause(p *pod, b *modelBoot, reason string) {
	m.note(b.ID, "pauses:", reason)
	b.Paused, b.Problem, p.changed = true, &runner.Problem{Reason: reason}, true
	b.retryAt = m.now.Add(min(plan.FirstDelay<<min(b.Tries, 10), plan.LastDelay))
	b.Tries++
}

func (m *model) compile(p *pod, b *modelBoot) {
	switch b.program.flaw {
	case invalid:
		m.enter(p, b, runner.Invalid)
		b.Problem = &runner.Problem{Reason: runner.InvalidManifest, Final: true}
	case deadly:
		if p.session != nil {
			m.report(p)
		}
		m.note(b.ID, "ends its runner")
		m.crash(p)
	default:
		m.enter(p, b, runner.Initializing)
		b.HasCron = b.program.cron
	}
}

func (m *model) resumeEffects(p *pod, b *modelBoot) {
	for _, declared := range b.program.effects {
		if !isAction(declared.id) {
			continue
		}
		b.Stale = b.Stale || !isDone(b.records, declared)
		record, known := b.records.Effect(declared.id)
		m.require(known && record.Steps.Outputs != nil, "the ledger keeps the outputs that the ready revision reads")
	}
	m.runTargets(p, b)
}

// mayAsk reports whether a request about an effect is answered now.
func (m *model) mayAsk(p *pod, b *modelBoot, effect string) bool {
	return p.session != nil && b.journaled && (effect == "" || !m.head.IsPermitted(effect) && !m.isBeingUndone(effect))
}

// makeEffect leaves the undoing of a first `do` that has failed to the sweeps.
func (m *model) makeEffect(p *pod, b *modelBoot) {
	declared := b.program.effects[b.next]
	record, _ := m.head.Effect(declared.id)
	m.busy = true
	switch {
	case m.manager.writer != b.ID || record.Failure != "":
		m.pause(p, b, runner.InitFailed)
	case isAction(declared.id) && !isDone(m.head, declared):
		m.askForWork(p, b, &work{id: m.name("do"), effect: declared.id})
	case isAction(declared.id) || m.applyObject(b, b.next) == nil:
		b.next++
	default:
		m.pause(p, b, runner.LedgerUnavailable)
	}
}

// askForWork lists the work before it asks for its permit.
func (m *model) askForWork(p *pod, b *modelBoot, w *work) {
	p.works = append(p.works, w)
	m.report(p)
	if m.manager.writer != b.ID || m.beginWork(p, b, w) != nil {
		p.unlist(w)
		m.pause(p, b, runner.LedgerUnavailable)
		return
	}
	b.work = w
	m.startWork(p, w)
	if w.effect != "" {
		// A `do` may do a part and then fail.
		m.world[w.effect] = b.program.effects[b.next].inputs
	}
}

func (m *model) runTargets(p *pod, b *modelBoot) {
	switch {
	case b.program.flaw == failingInit || m.faults.databaseDown:
		m.pause(p, b, runner.InitFailed)
	case b.finished != nil:
		b.Job = true
		m.becomeReady(p, b, b.finished.Failure)
	case !b.program.job:
		m.becomeReady(p, b, "")
	case m.mayAsk(p, b, ""):
		m.require(b.Purpose == runner.Update, "only an update runs a job's targets")
		m.enter(p, b, runner.RunningTargets)
		w := &work{id: m.name("job"), job: m.manager.asked}
		w.job.spec = b.program.Spec
		m.askForWork(p, b, w)
	}
}

func (m *model) becomeReady(p *pod, b *modelBoot, failure string) {
	if failure != "" {
		m.enter(p, b, runner.Failed)
		b.Problem = &runner.Problem{Reason: runner.TargetFailed, Final: true}
		return
	}
	m.enter(p, b, runner.Ready)
	b.declare()
	if b.Purpose == runner.Resume {
		p.promote(b)
	}
}

func (b *modelBoot) declare() {
	b.Declared = nil
	for i := range b.program.effects {
		b.Declared = append(b.Declared, b.program.record(i))
	}
}

// followWork records the result of a boot's work, once there is one. A drain waits for an action, and for no job.
func (m *model) followWork(p *pod, b *modelBoot) {
	w := b.work
	if b.Stop >= runner.Interrupt || b.Stop == runner.Drain && w.effect == "" {
		m.interrupt(w)
	}
	if w.running {
		return
	}
	isGivenUp := b.Stop == runner.Abandon || b.Stop != 0 && (w.effect == "" || p.session != nil && !b.journaled)
	if !w.interrupted && !isGivenUp {
		if p.session == nil || !b.journaled || m.await(b.retryAt) || m.dawdles() {
			return
		}
		if err := m.recordResult(p, b); errors.Is(err, errUnwritable) {
			b.retryAt = m.now.Add(5 * time.Second)
			return
		} else if err != nil {
			m.pause(p, b, runner.LedgerUnavailable)
		}
	} else {
		m.pause(p, b, runner.LedgerUnavailable)
	}
	b.work = nil
	p.unlist(w)
}

func (m *model) recordResult(p *pod, b *modelBoot) error {
	if b.work.effect != "" {
		failed := b.program.effects[b.next].inputs == badInputs
		err := m.finishAction(b, failed)
		if err == nil && failed {
			m.pause(p, b, runner.InitFailed)
		} else if err == nil {
			b.next++
		}
		return err
	}
	var result runner.JobResult
	if b.program.flaw == failingJob {
		result.Failure = "no such table"
	}
	err := m.finishJob(b, result)
	if err == nil {
		m.lastJob, b.Job = b.work.job, true
		m.becomeReady(p, b, result.Failure)
	}
	return err
}

// repair keeps the objects of the boot that may as they are declared.
func (m *model) repair(p *pod, b *modelBoot) {
	if m.manager.writer != b.ID || !m.manager.repairs || m.await(b.retryAt) {
		return
	}
	for i, declared := range b.program.effects {
		if !isAction(declared.id) && m.mayAsk(p, b, declared.id) && m.applyObject(b, i) != nil {
			b.retryAt = m.now.Add(5 * time.Second)
		}
	}
}

func (m *model) unwind(p *pod, b *modelBoot) {
	if b.cancelledAt.IsZero() {
		b.cancelledAt, b.Declared, p.changed, m.busy = m.now, nil, true, true
	}
	isStuck := b.program.sticky && m.faults.inversesRefuse && b.Stop != runner.Abandon
	switch {
	case b.program.hangs && b.Phase != runner.Invalid:
		if !b.Hung && !m.await(b.cancelledAt.Add(hangsAfter)) {
			m.note(b.ID, "hangs")
			b.Hung, p.changed = true, true
		}
	case isStuck && !b.Stuck:
		m.note(b.ID, "is stuck")
		b.Stuck, p.changed = true, true
		b.declare()
	case isStuck:
	case m.rough && b.Promoted && m.await(b.cancelledAt.Add(time.Second)):
	default:
		m.note(b.ID, "has stopped")
		p.boots = slices.DeleteFunc(slices.Clone(p.boots), func(other *modelBoot) bool { return other == b })
		p.changed = true
	}
}
