package plan_test

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
)

// program is a revision, with what its manifests do. It is not changed.
type program struct {
	plan.Placed
	// effects are made in this order, and each from the one before.
	effects          []declaration
	job, cron, ports bool
	flaw             flaw
	// A boot that hangs never stops, and a sticky one has a process effect whose inverse can refuse.
	hangs, sticky bool
}

type declaration struct{ id, inputs string }

// badInputs make an action's `do` fail.
const badInputs = "bad"

func isAction(id string) bool { return id == "hook" || id == "role" }

func (p *program) declares(id string) bool {
	return slices.ContainsFunc(p.effects, func(d declaration) bool { return d.id == id })
}

// flaw is why a program never becomes ready.
type flaw string

const (
	invalid     flaw = "invalid"
	failingInit flaw = "failing init"
	failingDo   flaw = "failing do"
	failingJob  flaw = "failing job"
	deadly      flaw = "deadly"
)

// user is what has been asked for, beside the application's object.
type user struct {
	desired *program
	// earlier are the programs that an edit may go back to.
	earlier []*program
	// asks counts the reasons to run a job again.
	asks int
}

// faults last until they are switched off again, or all faults cease.
type faults struct {
	sourceMissing, dependents, databaseDown, inversesRefuse, ledgerDown, slowWork bool
}

func (m *model) install() {
	for _, key := range []fleet.Key{defaultRunner, otherRunner, dedicatedRunner} {
		m.runners = append(m.runners, &deployment{key: key, replicas: pick(m, 1, 1, 2, 2, 3), hasSiblings: !key.Dedicated && m.oneIn(4)})
	}
	m.app.Spec.OnFailure = pick(m, v1alpha1.Retry, v1alpha1.Rollback)
	m.faults.slowWork = m.oneIn(3)
	m.edit()
}

// events are all that can happen. What is listed more often happens more often.
var events = []func(*model){
	(*model).edit, (*model).edit, (*model).editBack, (*model).rotateSecret,
	(*model).toggleSuspension, (*model).askForRetry, (*model).deleteApplication, (*model).deleteObject,
	(*model).toggleFault, (*model).toggleFault, (*model).scale, (*model).rollPods, (*model).endPod, (*model).losePod,
	(*model).crashPod, (*model).cutOffPod, (*model).cutOffPod, (*model).reconnectPods,
	(*model).restartManager, (*model).stallManager,
}

// chooseEvents returns a few for one history. They then meet each other far more often than if each were drawn from all.
func (m *model) chooseEvents() []func(*model) {
	return []func(*model){(*model).edit, pick(m, events...), pick(m, events...), pick(m, events...)}
}

func (m *model) heal() {
	m.note("== the faults cease")
	m.rough, m.faults = false, faults{}
	if m.app.Spec.Suspend {
		m.toggleSuspension()
	}
	m.reconnectPods()
	m.manager.woken, m.manager.stalledUntil = true, time.Time{}
}

func (m *model) edit() {
	id := m.name("v")
	p := &program{job: m.oneIn(4), hangs: m.oneIn(20), sticky: m.oneIn(8)}
	p.Settings, p.On = revision.Settings{ID: id, Spec: id}, pick(m, defaultRunner, otherRunner, dedicatedRunner)
	if last := m.user.desired; last != nil && !m.oneIn(3) {
		p.On = last.On
	}
	if p.On.Dedicated {
		p.Pods = []byte(pick(m, "small", "small", "large"))
	}
	if !p.job {
		p.cron, p.ports = m.oneIn(2), !m.oneIn(4)
	}
	if m.oneIn(3) {
		p.flaw = pick(m, invalid, failingInit, failingInit, failingDo, failingJob, deadly)
		p.job = p.job || p.flaw == failingJob
	}
	for _, id := range []string{"config", "hook", "claim", "role"} {
		if id == "role" && p.flaw == failingDo {
			p.effects = append(p.effects, declaration{id, badInputs})
		} else if m.oneIn(3) {
			p.effects = append(p.effects, declaration{id, pick(m, "1", "1", "2")})
		}
	}
	m.desire(p)
}

func (m *model) editBack() { m.desire(pick(m, m.user.earlier...)) }

// rotateSecret makes another revision of the same spec.
func (m *model) rotateSecret() {
	rotated := *m.user.desired
	rotated.ID = m.name("v")
	m.desire(&rotated)
}

func (m *model) desire(p *program) {
	last := m.user.desired
	if last == p || m.app.DeletionTimestamp != nil {
		return
	}
	if last == nil || last.Spec != p.Spec {
		m.user.asks++
	}
	m.programs[p.ID], m.user.desired, m.user.earlier = p, p, append(m.user.earlier, p)
	m.app.Spec.Dedicated = nil
	if p.On.Dedicated {
		m.app.Spec.Dedicated = &v1alpha1.Dedicated{}
	}
	m.note("== desired is", p.ID)
	if m.history != nil {
		m.note(fmt.Sprintf("   spec %s on %s %s, effects %v, job %t, cron %t, ports %t, flaw %q, hangs %t, sticky %t, onFailure %s",
			p.Spec, p.On.Name, p.Pods, p.effects, p.job, p.cron, p.ports, p.flaw, p.hangs, p.sticky, m.app.Spec.OnFailure))
	}
}

func (m *model) toggleSuspension() {
	m.app.Spec.Suspend = !m.app.Spec.Suspend
	m.note("== suspend is", onOrOff(m.app.Spec.Suspend))
}

func (m *model) askForRetry() {
	m.note("== a retry is asked for")
	m.app.Annotations[v1alpha1.RequestedAtAnnotation] = m.name("request")
	m.user.asks++
}

// deleteApplication also turns a deletion that is under way into one that orphans.
func (m *model) deleteApplication() {
	if m.app.DeletionTimestamp == nil {
		m.app.DeletionTimestamp = &metav1.Time{Time: m.now}
		m.faults.dependents = m.rough && m.oneIn(4)
	}
	if m.oneIn(4) {
		m.app.Spec.DeletionPolicy = v1alpha1.Orphan
	}
	m.note("== it is deleted", string(m.app.Spec.DeletionPolicy))
	m.manager.woken = true
}

func (m *model) deleteObject() {
	id := pick(m, "config", "claim")
	m.note("== somebody deletes", id)
	delete(m.world, id)
}

func (m *model) toggleFault() {
	type fault struct {
		name string
		on   *bool
	}
	f := pick(m, fault{"a missing source", &m.faults.sourceMissing}, fault{"the database's outage", &m.faults.databaseDown},
		fault{"the refusal of inverses", &m.faults.inversesRefuse}, fault{"the failure of writes", &m.faults.ledgerDown})
	*f.on = !*f.on
	m.note("==", f.name, "is", onOrOff(*f.on))
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (m *model) scale() {
	d := m.deploymentOf(m.user.desired.On)
	d.replicas = 1 + m.rand.IntN(3)
	m.note("==", d.key.Name, "is scaled")
}

func (m *model) rollPods() {
	m.note("== the runners get a new image")
	for _, p := range m.pods {
		p.Current = false
	}
}

// withPod prefers a pod that is at work, where a fault matters most.
func (m *model) withPod(event string, do func(*pod)) {
	if len(m.pods) == 0 {
		return
	}
	p := pick(m, m.pods...)
	if at := slices.IndexFunc(m.pods, func(p *pod) bool { return len(p.works) > 0 }); at >= 0 && !m.oneIn(4) {
		p = m.pods[at]
	}
	m.note("==", p.ID, event)
	do(p)
}

func (m *model) endPod()   { m.withPod("is deleted", m.terminate) }
func (m *model) losePod()  { m.withPod("is gone with its node", m.remove) }
func (m *model) crashPod() { m.withPod("crashes", m.crash) }

func (m *model) cutOffPod() {
	m.withPod("is cut off", func(p *pod) {
		m.disconnect(p)
		p.cutOffUntil = m.now.Add(pick(m, time.Second, 20*time.Second, 2*time.Minute))
	})
}

func (m *model) reconnectPods() {
	m.note("== the network is whole")
	for _, p := range m.pods {
		p.cutOffUntil = time.Time{}
	}
}

func (m *model) restartManager() {
	m.note("== the manager ends")
	for _, p := range m.pods {
		m.disconnect(p)
		p.tried, p.lostAt = false, time.Time{}
		for _, b := range p.boots {
			b.journaled = false
		}
	}
	m.manager = manager{startsAt: m.now.Add(pick(m, 0, 0, 15*time.Second, time.Minute)), gone: m.manager.gone}
}

// stallManager is as when the API server is slow: there is no pass, but sessions go on.
func (m *model) stallManager() {
	m.note("== the manager's passes stall")
	m.manager.stalledUntil = m.now.Add(pick(m, time.Second, 30*time.Second))
}
