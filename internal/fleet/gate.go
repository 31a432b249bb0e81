package fleet

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// admissionBound is how long applications that are still booting keep a pod from becoming ready.
const admissionBound = time.Minute

// gate decides when a pod becomes ready, and when one that is ending may go. Readiness is a pod's, but
// applications fail one by one, so each of them has a say.
type gate struct {
	verdicts           map[string]Verdict
	admitted, released bool
}

// Judge records an application's verdict on a replica.
func (f *Fleet) Judge(app types.NamespacedName, replica Replica, verdict Verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.sessionOf(replica)
	if s == nil {
		return
	}
	// A verdict on a pod that stays says nothing of one that is ending.
	verdict.Spare = verdict.Spare && replica.Ending
	if s.gate.admitted && !verdict.Spare {
		delete(s.gate.verdicts, app.Name)
		return
	}
	if s.gate.verdicts == nil {
		s.gate.verdicts = map[string]Verdict{}
	}
	s.gate.verdicts[app.Name] = verdict
}

// judge admits or releases the pod, if its applications agree.
func (s *session) judge() {
	f, g := s.link.fleet, s.link.group
	f.mu.Lock()
	undecided := s.instance != "" && (!s.gate.admitted || s.pulse.Ending && !s.gate.released)
	f.mu.Unlock()
	if !undecided {
		return
	}
	roster := f.options.Roster(g.key.Namespace)
	f.mu.Lock()
	defer f.mu.Unlock()
	settled, spare, paused := g.ns.hasHeard(roster), g.ns.hasHeard(roster), false
	for app := range g.users {
		verdict := s.gate.verdicts[app]
		settled, spare, paused = settled && verdict.Settled, spare && verdict.Spare, paused || verdict.Pauses
	}
	was := s.gate
	s.gate.admitted = was.admitted || !paused && (settled || time.Since(s.began) > admissionBound)
	s.gate.released = was.released || s.pulse.Ending && spare
	if s.gate.admitted != was.admitted || s.gate.released != was.released {
		s.renew = true
		signal(s.queued)
	}
}
