package plan_test

import (
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const gracePeriod = 90 * time.Second

// deployment is a runner as its provider keeps it.
type deployment struct {
	key      fleet.Key
	replicas int
	// hasSiblings keeps its pods, whether or not the application needs them.
	hasSiblings, needed bool
	// madeFor is the revision that dedicated pods are made for, and settings its digest.
	madeFor, settings string
}

func (d *deployment) want(want plan.Want) {
	d.needed = want.Needed
	if want.Pods != nil && (want.Pods.ID != d.madeFor || d.madeFor == "") {
		d.madeFor, d.settings = want.Pods.ID, want.Pods.PodsDigest()
	}
}

func (m *model) deploymentOf(key fleet.Key) *deployment {
	return m.runners[slices.IndexFunc(m.runners, func(d *deployment) bool { return d.key == key })]
}

// pod is a place, with the process that runs there.
type pod struct {
	fleet.Place
	runner fleet.Key
	process
	// kept is the ready revision, which outlives the process as its cron duty does.
	kept     *modelBoot
	admitted bool

	startsAt, endsAt, cutOffUntil time.Time
	// session is nil while the manager has none. tried is set once it has tried to, and lostAt is when the last ended.
	session *session
	tried   bool
	lostAt  time.Time
}

// session is the manager's side of a connection.
type session struct {
	ended bool
	// commands are on their way. behind is set until a report reflects them.
	commands []command
	behind   bool
	report   runner.Report
	times    map[string]fleet.Times
	verdict  fleet.Verdict
}

// command is an order with the head that a boot reads its records from, or else an undo.
type command struct {
	plan.Order
	head *ledger.Head
	undo *work
}

func (s *session) send(c command) { s.commands, s.behind = append(s.commands, c), true }

// podOf returns nil if the replica's process has ended.
func (m *model) podOf(replica fleet.Replica) *pod {
	if at := slices.IndexFunc(m.pods, func(p *pod) bool { return p.instance == replica.Instance }); at >= 0 {
		return m.pods[at]
	}
	return nil
}

// provide rolls each runner's pods as a Deployment does: the old ones end once a new one is ready.
func (m *model) provide() {
	for _, d := range m.runners {
		wanted := 0
		if d.needed || d.hasSiblings {
			wanted = d.replicas
		}
		count, isReplaced := 0, wanted == 0
		for _, p := range m.pods {
			if p.runner != d.key || p.Ending {
				continue
			}
			p.Current = p.Current && p.Settings == d.settings
			if p.Current {
				count, isReplaced = count+1, isReplaced || p.Routed
			}
		}
		for _, p := range m.pods {
			if p.runner == d.key && !p.Ending && (p.Current && count > wanted || !p.Current && isReplaced) {
				if p.Current {
					count--
				}
				m.terminate(p)
			}
		}
		for ; count < wanted; count++ {
			p := &pod{runner: d.key, Place: fleet.Place{ID: m.name(d.key.Name), Settings: d.settings, Current: true, Down: true}}
			p.IP = p.ID
			m.note(p.ID, "is made")
			m.pods, m.manager.woken = append(m.pods, p), true
		}
	}
	for _, p := range m.pods {
		m.probe(p)
	}
}

// probe admits and releases a pod as the application's verdict allows.
func (m *model) probe(p *pod) {
	var verdict fleet.Verdict
	if p.session != nil {
		verdict = p.session.verdict
		if _, isUsed := m.manager.last.Wants[p.runner]; !isUsed && (m.manager.gone || m.manager.last.State != "") {
			verdict = fleet.Verdict{Settled: true, Spare: true}
		}
	}
	p.admitted = p.admitted || verdict.Settled && !verdict.Pauses
	isReady := p.admitted && !p.Down
	if p.runner.Dedicated {
		isReady = isReady && len(p.boots) == 0 || slices.ContainsFunc(p.boots, func(b *modelBoot) bool { return b.Serves() })
	}
	if p.Routed != isReady {
		m.note(p.ID, "readiness is", onOrOff(isReady))
		p.Routed, m.manager.woken = isReady, true
	}
	if p.Ending && (verdict.Spare || p.Down || !m.await(p.endsAt)) {
		m.remove(p)
	}
}

func (m *model) terminate(p *pod) {
	if !p.Ending {
		m.note(p.ID, "is ending")
		p.Ending, p.endsAt, m.manager.woken = true, m.now.Add(gracePeriod), true
	}
}

func (m *model) remove(p *pod) {
	m.note(p.ID, "is gone")
	m.disconnect(p)
	// The caller may be going through the pods.
	m.pods = slices.DeleteFunc(slices.Clone(m.pods), func(other *pod) bool { return other == p })
	m.manager.woken = true
}

// crash ends a pod's process. The manager suspects what it last heard to be at work.
func (m *model) crash(p *pod) {
	if s := p.session; s != nil && !p.Ending {
		crash, isSuspected := fleet.Crash{How: "crashed", Sole: !m.rough || m.oneIn(2)}, len(s.report.Working) > 0
		for i := range s.report.Boots {
			if b := &s.report.Boots[i]; b.IsBusy() && b.Stop == 0 {
				crash.Booting, isSuspected = b.Revision, true
			}
		}
		if isSuspected {
			m.manager.crashes = append(m.manager.crashes, crash)
		}
	}
	m.disconnect(p)
	p.process = process{assignment: runner.Assignment{Cron: p.assignment.Cron}}
	p.Down, p.startsAt, m.manager.woken = true, m.now.Add(time.Second), true
}

func (m *model) disconnect(p *pod) {
	if p.session != nil {
		p.session.ended = true
		p.session, p.lostAt, p.permitEnds, m.manager.woken = nil, m.now, m.now.Add(permit), true
	}
}

func (m *model) runPod(p *pod) {
	if p.Down {
		if m.await(p.startsAt) || m.dawdles() {
			return
		}
		m.startProcess(p)
	}
	m.timeWork(p)
	m.connect(p)
	if s := p.session; s != nil && len(s.commands) > 0 && !m.dawdles() {
		for _, c := range s.commands {
			m.obey(p, c)
		}
		s.commands = nil
	}
	for _, b := range p.boots {
		if !p.Down {
			m.runBoot(p, b)
		}
	}
	if p.session != nil && p.changed && !m.dawdles() {
		m.report(p)
	}
}

func (m *model) connect(p *pod) {
	if p.session != nil || m.await(m.manager.startsAt) || m.dawdles() {
		return
	}
	m.manager.woken = m.manager.woken || !p.tried
	p.tried = true
	if !m.await(p.cutOffUntil) {
		m.note(p.ID, "is connected")
		p.session = &session{}
		m.report(p)
	}
}

// report brings the manager's mirror up to date.
func (m *model) report(p *pod) {
	s, report := p.session, p.describe()
	times := make(map[string]fleet.Times, len(report.Boots))
	for i := range report.Boots {
		b := &report.Boots[i]
		stamps := fleet.Times{Born: m.now, Changed: m.now}
		if at := slices.IndexFunc(s.report.Boots, func(old runner.BootReport) bool { return old.ID == b.ID }); at >= 0 {
			if old := &s.report.Boots[at]; old.Stop == b.Stop && (b.Stop != 0 || old.Tries == b.Tries && old.Phase == b.Phase) {
				stamps = s.times[b.ID]
			}
		}
		times[b.ID] = stamps
	}
	s.report, s.times, s.behind = report, times, len(s.commands) > 0
	p.changed, m.manager.woken, m.busy = false, true, true
}

func (m *model) viewOf(d *deployment) fleet.View {
	view := fleet.View{Key: d.key, Known: true, Replicas: make([]fleet.Replica, 0, d.replicas), Observation: fleet.Observation{
		Wanted: int32(d.replicas), Places: make([]fleet.Place, 0, d.replicas),
	}}
	for _, p := range m.pods {
		if p.runner != d.key {
			continue
		}
		view.Places = append(view.Places, p.Place)
		if s := p.session; s != nil {
			view.Replicas = append(view.Replicas, fleet.Replica{Place: p.Place, Runner: d.key, Instance: p.instance, Report: s.report, Behind: s.behind, Times: s.times})
		} else if !p.tried && !p.Down {
			view.Known = false
		} else if !p.lostAt.IsZero() {
			if view.LostAt == nil {
				view.LostAt = map[string]time.Time{}
			}
			view.LostAt[p.ID] = p.lostAt
		}
	}
	return view
}
