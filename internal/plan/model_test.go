package plan_test

// The model drives plan.Make through random histories, on a virtual clock. It has these parts, each in
// a file of its own:
//
//   - events: what users and faults do
//   - manager: a pass and a round of inverses, as package controllers has them
//   - ledger: every write, as the changes of package ledger
//   - pods: the provider of runners, and the sessions with them
//   - boots: what a runner does with its orders, as package host has it
//   - rules: what must hold at each step, and once the faults have ceased
//
// A history goes in rounds. In each, every part may take one step, and in a rough history some dawdle.
// When none has anything to do, the clock jumps to the next moment that one of them waits for.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the model's first history")
	histories = flag.Uint64("histories", defaultHistories, "how many histories the model goes through")
)

const (
	roundTime = 200 * time.Millisecond
	// modelTimeout is short, so that a history reaches it in few retries.
	modelTimeout = 5 * time.Second
	// maxRounds is far more than settling takes.
	maxRounds = 2000
)

func TestModel(t *testing.T) {
	// With the usual setting, collecting its small heap would take a third of the time.
	usual := debug.SetGCPercent(800)
	t.Cleanup(func() { debug.SetGCPercent(usual) })
	const shards = 8
	for shard := range uint64(shards) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed + shard; seed < *firstSeed+*histories; seed += shards {
				if broken := newModel(seed, plan.Make).live(); broken != "" {
					again := newModel(seed, plan.Make)
					again.history = &strings.Builder{}
					again.live()
					require.FailNow(t, broken, "go test ./internal/plan -run 'TestModel$' -seed %d -histories 1\n%s", seed, again.history)
				}
			}
		})
	}
}

// model is one application, with all that it has to do with.
type model struct {
	rand *rand.Rand
	// history is nil unless it is to be told.
	history *strings.Builder
	make    func(*plan.Snapshot) plan.Plan

	now time.Time
	// rough is set until the faults cease.
	rough bool
	// busy is set if something has happened in this round, and alarm is the first moment that is waited for.
	busy  bool
	alarm time.Time
	names int

	app      *v1alpha1.TeloApplication
	user     user
	programs map[string]*program
	head     *ledger.Head
	manager  manager
	runners  []*deployment
	pods     []*pod
	faults   faults
	// world has the inputs of each object and action that exists.
	world map[string]string
	// lastJob is the last run of a job whose result was recorded.
	lastJob jobRun
}

func newModel(seed uint64, makePlan func(*plan.Snapshot) plan.Plan) *model {
	m := &model{
		rand: rand.New(rand.NewPCG(seed, 0)), make: makePlan, now: epoch, rough: true,
		app: newApplication(), programs: map[string]*program{}, head: &ledger.Head{UID: "uid"}, world: map[string]string{},
	}
	m.app.Spec.Timeout.Duration = modelTimeout
	return m
}

// violation is the panic that ends a history.
type violation string

func (m *model) require(holds bool, rule string) {
	if !holds {
		panic(violation(rule))
	}
}

// live goes through a history, and returns the rule that it has broken, if any.
func (m *model) live() (broken string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			broken = string(cause)
		default:
			broken = fmt.Sprint(cause, "\n", string(debug.Stack()))
		}
	}()
	m.install()
	chosen := m.chooseEvents()
	for range 1 + m.rand.IntN(pick(m, 4, 4, 6, 16)) {
		for range m.rand.IntN(pick(m, 3, 8, 20)) {
			m.round()
		}
		pick(m, chosen...)(m)
		m.manager.woken = true
	}
	for range m.rand.IntN(8) {
		m.round()
	}
	m.heal()
	if m.app.DeletionTimestamp == nil {
		m.settle(m.lacking)
		m.checkAtRest()
		m.deleteApplication()
	}
	m.settle(m.leaking)
	return ""
}

// round reports whether anything has happened, or is waited for.
func (m *model) round() (goesOn bool) {
	m.busy, m.alarm = false, time.Time{}
	m.provide()
	for _, p := range m.pods {
		m.runPod(p)
	}
	m.runManager()
	m.checkStep()
	if m.busy || m.alarm.IsZero() {
		m.now = m.now.Add(roundTime)
	} else {
		m.now = m.alarm
	}
	return m.busy || !m.alarm.IsZero()
}

// settle goes on until nothing is amiss. It asks only when all parts are waiting.
func (m *model) settle(amiss func() string) {
	for range maxRounds {
		goesOn := m.round()
		if !m.busy && amiss() == "" {
			return
		} else if !goesOn {
			break
		}
	}
	m.require(false, "it does not converge: "+amiss())
}

// await reports whether a moment is still to come, and then sees to it that the clock stops there.
func (m *model) await(moment time.Time) bool {
	if !moment.After(m.now) {
		return false
	}
	if m.alarm.IsZero() || moment.Before(m.alarm) {
		m.alarm = moment
	}
	return true
}

// dawdles reports whether a part puts off a step that it could take.
func (m *model) dawdles() bool {
	dawdles := m.rough && m.oneIn(5)
	m.busy = m.busy || dawdles
	return dawdles
}

func (m *model) oneIn(n int) bool { return m.rand.IntN(n) == 0 }

func pick[T any](m *model, items ...T) T { return items[m.rand.IntN(len(items))] }

// name returns a new one each time.
func (m *model) name(prefix string) string {
	m.names++
	return prefix + strconv.Itoa(m.names)
}

// note is called for all that happens.
func (m *model) note(words ...string) {
	m.busy = true
	if m.history != nil {
		fmt.Fprintf(m.history, "%8.2f %s\n", m.now.Sub(epoch).Seconds(), strings.Join(words, " "))
	}
}
