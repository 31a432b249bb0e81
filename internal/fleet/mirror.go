package fleet

import (
	"slices"
	"time"
	"unique"

	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// mirrorCost is charged for an application, whatever its report holds.
	mirrorCost = 1 << 10
	// maxValidators is what a ConfigMap has room for.
	maxValidators = 640 << 10
	// MaxKept is what a Secret has room for.
	MaxKept = 1000 << 10
)

const errTooMuch = misconduct("it reports more than the manager keeps for one namespace")

// mirror is what a process has last said of one application.
type mirror struct {
	report runner.Report
	times  map[string]Times
	// size is what the report is charged.
	size int
	// asked is the number of the last command, and askedAt the time since which one is unanswered.
	asked     uint64
	askedAt   time.Time
	artifacts map[string]Artifacts
}

func (m *mirror) isBehind() bool { return m.report.Seen < m.asked }

// Artifacts are what a boot has made for the manager to store. They are interned, because replicas and
// applications have much in common, and they are not changed.
type Artifacts struct {
	Imports, Kept unique.Handle[string]
	Validators    map[string]unique.Handle[string]
}

// Bytes returns nil for a part that is absent.
func Bytes(part unique.Handle[string]) []byte {
	if part == (unique.Handle[string]{}) {
		return nil
	}
	return []byte(part.Value())
}

func (s *session) mirror(app string) *mirror {
	if s.mirrors[app] == nil {
		s.mirrors[app] = &mirror{report: runner.Report{App: app}, artifacts: map[string]Artifacts{}, size: mirrorCost}
		s.link.group.ns.budget.reports += mirrorCost
	}
	return s.mirrors[app]
}

func (s *session) checkName(app string) error {
	if key := s.link.group.key; !IsID(app) || key.Dedicated && app != key.Name {
		return misconduct("it reports on an application that cannot be its own")
	}
	return nil
}

func (s *session) takeReport(report *runner.Report) error {
	if err := s.checkName(report.App); err != nil {
		return err
	}
	size, err := clean(report)
	if err != nil {
		return err
	}
	ns, m := s.link.group.ns, s.mirror(report.App)
	ns.budget.reports += mirrorCost + size - m.size
	m.times, m.report, m.size = timesOf(report, m), *report, mirrorCost+size
	for boot, artifacts := range m.artifacts {
		if _, alive := m.times[boot]; !alive {
			ns.budget.drop(artifacts)
			delete(m.artifacts, boot)
		}
	}
	if report.Gone && !m.isBehind() {
		s.drop(report.App)
	}
	if ns.budget.reports > ns.allowance() {
		return errTooMuch
	}
	if s.instance != "" {
		s.link.fleet.wake(s.link.group, report.App)
	}
	return nil
}

func timesOf(report *runner.Report, last *mirror) map[string]Times {
	times, now := make(map[string]Times, len(report.Boots)), time.Now()
	for _, boot := range report.Boots {
		at := slices.IndexFunc(last.report.Boots, func(old runner.BootReport) bool { return old.ID == boot.ID })
		if at < 0 {
			times[boot.ID] = Times{Born: now, Changed: now}
			continue
		}
		old, stamps := &last.report.Boots[at], last.times[boot.ID]
		if old.Stop != boot.Stop || boot.Stop == 0 && (old.Tries != boot.Tries || old.Phase != boot.Phase) {
			stamps.Changed = now
		}
		times[boot.ID] = stamps
	}
	return times
}

func (s *session) takeArtifacts(sent *runner.Artifacts) error {
	if err := s.checkName(sent.App); err != nil {
		return err
	}
	ns, m := s.link.group.ns, s.mirror(sent.App)
	if !IsID(sent.Boot) || len(m.artifacts) > maxBoots || len(sent.Imports) > 2*revision.MaxPacked || len(sent.Kept) > MaxKept {
		return misconduct("it has sent artifacts that are not valid")
	}
	artifacts := Artifacts{Imports: intern(sent.Imports), Kept: intern(sent.Kept), Validators: map[string]unique.Handle[string]{}}
	// Validators are only a cache, so those that there is no room for are left out.
	room := min(maxValidators, ns.allowance()/2-ns.budget.reports)
	for _, key := range sortedKeys(sent.Validators) {
		if size := len(key) + len(sent.Validators[key]) + partCost; IsID(key) && size <= room && len(sent.Validators[key]) > 0 {
			room -= size
			artifacts.Validators[key] = intern(sent.Validators[key])
		}
	}
	ns.budget.hold(artifacts)
	ns.budget.drop(m.artifacts[sent.Boot])
	m.artifacts[sent.Boot] = artifacts
	if ns.budget.reports > ns.allowance() {
		return errTooMuch
	}
	return nil
}

func intern(data []byte) (part unique.Handle[string]) {
	if len(data) == 0 {
		return part
	}
	return unique.Make(string(data))
}

func (s *session) drop(app string) {
	budget, m := &s.link.group.ns.budget, s.mirrors[app]
	budget.reports -= m.size
	for _, artifacts := range m.artifacts {
		budget.drop(artifacts)
	}
	delete(s.mirrors, app)
}

// release gives back all that the session was charged.
func (s *session) release() {
	for app := range s.mirrors {
		s.drop(app)
	}
}

func (s *session) replica(app string) Replica {
	replica := Replica{Place: s.link.place, Runner: s.link.group.key, Instance: s.instance}
	replica.Ending = replica.Ending || s.pulse.Ending
	if m := s.mirrors[app]; m != nil {
		replica.Report, replica.Times, replica.Behind = m.report, m.times, m.isBehind()
	}
	return replica
}

// Artifacts returns those of a boot, if it has sent any.
func (f *Fleet) Artifacts(replica Replica, app, boot string) (artifacts Artifacts, sent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.sessionOf(replica); s != nil && s.mirrors[app] != nil {
		artifacts, sent = s.mirrors[app].artifacts[boot]
	}
	return artifacts, sent
}
