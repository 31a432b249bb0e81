package plan_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	timeout = time.Minute
	permit  = 30 * time.Second
)

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

	defaultRunner   = fleet.Key{Namespace: "team", Name: "default"}
	otherRunner     = fleet.Key{Namespace: "team", Name: "other"}
	dedicatedRunner = fleet.Key{Namespace: "team", Name: "shop", Dedicated: true}

	httpPort = []runner.Port{{Name: "http", Port: 80, Target: 8080}}
)

// example is a row of a table: what leads to a plan, and what that is to be.
type example struct {
	name  string
	given func(*scene)
	state plan.State
	// does is all that the plan does, in the words of actionsOf.
	does []string
	// reason is that of the condition Ready, and empty if there is no cause for it to be false.
	reason string
	// also checks the rest, if there is any.
	also func(*testing.T, plan.Plan)
}

func run(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			s := newScene()
			e.given(s)
			made := s.plan()
			assert.Equal(t, e.state, made.State)
			assert.Equal(t, e.does, actionsOf(made))
			assert.Equal(t, e.reason, cmp.Or(made.Outcome.Cause, &runner.Problem{}).Reason, "%v", made.Outcome.Cause)
			if e.also != nil {
				e.also(t, made)
			}
		})
	}
}

// scene builds a snapshot. At first the revision v1 is desired, the ledger is empty, and the default
// runner has the idle pod "a".
type scene struct {
	plan.Snapshot
	pods []*scenePod
	// trouble goes by runner.
	trouble map[fleet.Key]string
	// lately is what has happened to every runner, by the fault of an application.
	lately string
	// unknown is set if no provider has looked yet.
	unknown bool
}

type scenePod struct {
	fleet.Replica
	boots []*runner.BootReport
	// outOfTouch makes it a place without a replica.
	outOfTouch bool
	lostAt     time.Time
}

func newApplication() *v1alpha1.TeloApplication {
	return &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", Annotations: map[string]string{}},
		Spec:       v1alpha1.TeloApplicationSpec{Timeout: &metav1.Duration{Duration: timeout}},
	}
}

func newScene() *scene {
	s := &scene{trouble: map[fleet.Key]string{}, Snapshot: plan.Snapshot{
		Now: epoch, Nonce: "new", Permit: permit, App: newApplication(), Head: &ledger.Head{UID: "uid"}, Journaled: map[string]*revision.Settings{},
	}}
	s.desire("v1", defaultRunner)
	s.addPod("a", defaultRunner)
	return s
}

func (s *scene) desire(id string, on fleet.Key) {
	s.Intent = "intent of " + id
	s.Desired = plan.Placed{Settings: revision.Settings{ID: id, Spec: "spec of " + id}, On: on}
	if on.Dedicated {
		s.Desired.Pods = []byte("{}")
		s.App.Spec.Dedicated = &v1alpha1.Dedicated{}
	}
}

func (s *scene) unresolve() {
	s.Desired.ID, s.Desired.Spec = "", ""
	s.Unresolved = &runner.Problem{Reason: v1alpha1.SourceUnavailableReason, Message: "a Secret is missing"}
}

func (s *scene) suspend() {
	s.App.Spec.Suspend = true
	s.Intent += ", suspended"
}

func (s *scene) askForRetry() { s.App.Annotations[v1alpha1.RequestedAtAnnotation] = "now" }

func (s *scene) delete() {
	s.App.DeletionTimestamp = &metav1.Time{Time: s.Now}
	s.Desired.ID = ""
}

func (s *scene) addPod(name string, of fleet.Key) *scenePod {
	p := &scenePod{Replica: fleet.Replica{Runner: of, Instance: name + "1", Place: fleet.Place{ID: name, Current: true, Routed: true}}}
	if of.Dedicated {
		p.Settings = s.Desired.PodsDigest()
	}
	s.pods = append(s.pods, p)
	return p
}

func (s *scene) pod(name string) *scenePod {
	return s.pods[slices.IndexFunc(s.pods, func(p *scenePod) bool { return p.ID == name })]
}

func (s *scene) addBoot(pod string, of plan.Placed, boot *runner.BootReport) *runner.BootReport {
	p := s.pod(pod)
	boot.Revision = of.ID
	p.Report.App, p.boots = "shop", append(p.boots, boot)
	s.Journaled[boot.ID] = &of.Settings
	return boot
}

// attempt adds a boot of the desired revision, whose id is like "v2@a".
func (s *scene) attempt(pod string, phase runner.Phase) *runner.BootReport {
	return s.addBoot(pod, s.Desired, &runner.BootReport{
		ID: s.Desired.ID + "@" + pod, Purpose: runner.Update, Basis: s.Head.AttemptBasis(), Progress: runner.Progress{Phase: phase},
	})
}

func (s *scene) failingAttempt(pod string) *runner.BootReport {
	return fail(s.attempt(pod, runner.Initializing))
}

func fail(boot *runner.BootReport) *runner.BootReport {
	boot.Phase, boot.Promoted, boot.Paused, boot.Tries = runner.Initializing, false, true, 1
	boot.Problem = &runner.Problem{Reason: runner.InitFailed, Message: "the database is down"}
	return boot
}

// commit makes the desired revision the ready one, through an attempt that has not heard of that yet.
func (s *scene) commit(pod string) *runner.BootReport {
	boot := s.attempt(pod, runner.Ready)
	s.Head.Ready, s.Head.Committed, s.Head.Writer, s.Ready = s.Desired.ID, boot.ID, boot.ID, s.Desired
	return boot
}

// serve has the desired revision committed and promoted.
func (s *scene) serve(pod string) *runner.BootReport {
	boot := s.commit(pod)
	boot.Promoted, boot.Basis = true, s.Head.ReadyBasis()
	return boot
}

// update has v1 serve on the pod "a", and v2 desired.
func (s *scene) update() (serving *runner.BootReport) {
	serving = s.serve("a")
	s.desire("v2", defaultRunner)
	return serving
}

// resume has one more pod serve the ready revision.
func (s *scene) resume(pod string) *runner.BootReport {
	return s.addBoot(pod, s.Ready, &runner.BootReport{
		ID: s.Ready.ID + "@" + pod, Purpose: runner.Resume, Basis: s.Head.ReadyBasis(), Promoted: true, Progress: runner.Progress{Phase: runner.Ready},
	})
}

// empty leaves a pod with nothing of the application.
func (s *scene) empty(pod string) {
	s.pod(pod).boots, s.pod(pod).Report = nil, runner.Report{}
}

func (s *scene) addAction(id string, state effects.State) *effects.Record {
	s.Head.Effects = append(s.Head.Effects, effects.Record{ID: id, Description: id, State: state, Steps: &effects.StepsRecord{}})
	return &s.Head.Effects[len(s.Head.Effects)-1]
}

func (s *scene) addObject(id string, state effects.State) {
	s.Head.Effects = append(s.Head.Effects, effects.Record{ID: id, Description: id, State: state, Object: &effects.ObjectRecord{}})
}

// work has a pod at work on an effect under a permit, or with "" on a job.
func (s *scene) work(pod, effect string) {
	p := s.pod(pod)
	p.Report.App, p.Report.Working = "shop", []string{"work"}
	s.Head.Permits = append(s.Head.Permits, ledger.Permit{Work: "work", Effect: effect, Worker: plan.WorkerOf(p.Runner, p.ID), Instance: p.Instance})
}

// wait makes a plan, keeps only its memory, and lets time pass.
func (s *scene) wait(d time.Duration) {
	s.Memory = s.plan().Memory
	s.Crashes, s.Now = nil, s.Now.Add(d)
}

func (s *scene) plan() plan.Plan {
	snapshot := s.Snapshot
	if snapshot.Ready.ID == "" {
		snapshot.Ready.On = snapshot.Desired.On
	}
	keys := plan.Concerned(&snapshot)
	for _, p := range s.pods {
		keys = append(keys, p.Runner)
	}
	for i, key := range keys {
		if !slices.Contains(keys[:i], key) {
			snapshot.Views = append(snapshot.Views, s.view(key))
		}
	}
	made := plan.Make(&snapshot)
	made.Conclude(nil, nil)
	return made
}

func (s *scene) view(key fleet.Key) fleet.View {
	if s.unknown {
		return fleet.View{Key: key}
	}
	view := fleet.View{Key: key, Known: true, LostAt: map[string]time.Time{}, Observation: fleet.Observation{Wanted: 1, Trouble: s.trouble[key]}}
	view.Lately, view.Blamed = s.lately, s.lately != ""
	for _, p := range s.pods {
		if p.Runner != key {
			continue
		}
		view.Places = append(view.Places, p.Place)
		replica := p.Replica
		replica.Times = map[string]fleet.Times{}
		for _, boot := range p.boots {
			replica.Report.Boots = append(replica.Report.Boots, *boot)
			replica.Times[boot.ID] = fleet.Times{Born: epoch, Changed: epoch}
		}
		if p.outOfTouch {
			view.LostAt[p.ID] = p.lostAt
		} else {
			view.Replicas = append(view.Replicas, replica)
		}
	}
	return view
}

// actionsOf puts a plan's actions into words, in the order in which they are carried out.
func actionsOf(p plan.Plan) (actions []string) {
	if p.EndSweep {
		actions = append(actions, "end the sweep")
	}
	for _, order := range p.Orders {
		actions = append(actions, order.Replica.ID+": "+describeOrder(order))
	}
	if p.Sweep != nil && p.Sweep.Replica != nil {
		actions = append(actions, "sweep on "+p.Sweep.Replica.ID)
	} else if p.Sweep != nil {
		actions = append(actions, "sweep")
	}
	if p.Change != nil {
		actions = append(actions, "record "+describeChange(p.Change))
	}
	return actions
}

func describeOrder(o plan.Order) string {
	switch {
	case o.Boot != nil:
		words := fmt.Sprint(o.Boot.Purpose, " ", o.Boot.Revision)
		if o.Boot.Finished != nil {
			words += " without its targets"
		}
		if o.Boot.Alone {
			words += " alone"
		}
		return words
	case o.Retry != "":
		return "Retry " + o.Retry
	case o.Promote != nil:
		return "Promote " + o.Promote.Boot
	case o.Stop != nil:
		return [...]string{runner.Drain: "Drain ", runner.Interrupt: "Interrupt ", runner.Abandon: "Abandon "}[o.Stop.How] + o.Stop.Boot
	case o.Assign != nil:
		return "Assign" + describeAssignment(*o.Assign)
	case o.Forget:
		return "Forget"
	}
	return "Replace"
}

func describeAssignment(a runner.Assignment) (words string) {
	if len(a.Peers) > 0 {
		words += " peers " + strings.Join(a.Peers, ",")
	}
	if !a.Cron.From.IsZero() {
		words += fmt.Sprint(" cron from ", a.Cron.From.Sub(epoch))
	}
	if !a.Cron.Until.IsZero() {
		words += fmt.Sprint(" until ", a.Cron.Until.Sub(epoch))
	}
	if a.Files.Location != "" {
		words += " files " + a.Files.Location
	}
	return words
}

func describeChange(change ledger.Change) string {
	switch change := change.(type) {
	case ledger.Commit:
		return "Commit " + change.Revision.ID + [...]string{ledger.Serving: "", ledger.Completed: " as completed", ledger.Restored: " as restored"}[change.How]
	case ledger.MoveCron:
		return fmt.Sprint("MoveCron to ", change.Place, " from ", change.From.Sub(epoch))
	case ledger.Blame:
		return fmt.Sprint("Blame ", change.Revision, " ", change.Count)
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", change), "ledger.")
}

// These are values for example.also.

func writer(boot string, repairs bool) func(*testing.T, plan.Plan) {
	return func(t *testing.T, p plan.Plan) {
		assert.Equal(t, boot, p.Writer)
		assert.Equal(t, repairs, p.Repairs, "repairs")
	}
}

func wakesAfter(d time.Duration) func(*testing.T, plan.Plan) {
	return func(t *testing.T, p plan.Plan) { assert.Equal(t, d, p.WakeAt.Sub(epoch)) }
}

func says(words string) func(*testing.T, plan.Plan) {
	return func(t *testing.T, p plan.Plan) { assert.ErrorContains(t, p.Outcome.Cause, words) }
}

func needs(keys ...fleet.Key) func(*testing.T, plan.Plan) {
	return func(t *testing.T, p plan.Plan) {
		var needed []fleet.Key
		for key, want := range p.Wants {
			if want.Needed {
				needed = append(needed, key)
			}
		}
		assert.ElementsMatch(t, keys, needed)
	}
}

func routes(want *plan.Route) func(*testing.T, plan.Plan) {
	return func(t *testing.T, p plan.Plan) { assert.Equal(t, want, p.Route) }
}
