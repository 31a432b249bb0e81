// Package journaltest checks that a journal of durable runs keeps the contract of durablelocal.Journal.
package journaltest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	local "github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

const (
	workflow = "orders"
	inputs   = `{"v":1,"z":"<é\u0000>","a":1e400}`
	outcome  = `{"v":1,"result":{}}`
	// long outlasts any test.
	long = time.Hour
)

// Run checks a journal. Each call of create makes an empty store, and each call of open another worker on it.
func Run(t *testing.T, create func(t *testing.T) (open func() local.Journal)) {
	for name, check := range map[string]func(*suite){
		"an id is admitted once":                    (*suite).admitsOnce,
		"ids stay apart":                            (*suite).keepsIDsApart,
		"only due runs of the workflow are claimed": (*suite).claimsDueRuns,
		"a run has one worker":                      (*suite).claimsOnce,
		"a lost claim records nothing":              (*suite).fences,
		"entries keep their order and text":         (*suite).keepsEntries,
		"compaction keeps overrides":                (*suite).compacts,
		"a delivery wakes its run once":             (*suite).delivers,
		"a delivery during a claim is not missed":   (*suite).deliversDuringClaim,
		"a wait is answered or withdrawn":           (*suite).withdraws,
		"a stuck run waits for another revision":    (*suite).sticks,
		"a cancelled run is over":                   (*suite).cancels,
		"only finished runs are purged":             (*suite).purges,
		"each run is counted once":                  (*suite).counts,
	} {
		t.Run(name, func(t *testing.T) {
			open := create(t)
			check(&suite{Assertions: require.New(t), t: t, a: open(), b: open()})
		})
	}
}

// suite has two workers on one store.
type suite struct {
	*require.Assertions
	t    *testing.T
	a, b local.Journal
}

func (s *suite) ctx() context.Context { return s.t.Context() }

func (s *suite) admit(admission local.Admission) local.Run {
	admission.Inputs = inputs
	if admission.Workflow == "" {
		admission.Workflow = workflow
	}
	run, admitted, err := s.a.Admit(s.ctx(), admission)
	s.NoError(err)
	s.True(admitted)
	return run
}

// start admits a run that the first worker has claimed.
func (s *suite) start(id string) local.Claim {
	claim := local.Claim{Run: id, Token: rand.Text()}
	s.admit(local.Admission{ID: id, Token: claim.Token, Lease: long})
	return claim
}

// claim has the second worker take the runs that are due, or the one with an id.
func (s *suite) claim(id string) (ids []string, token string) {
	token = rand.Text()
	runs, err := s.b.Claim(s.ctx(), local.ClaimRequest{Workflow: workflow, ID: id, Limit: 100, Token: token, Lease: long})
	s.NoError(err)
	for _, run := range runs {
		s.Equal(local.Running, run.Status)
		s.Equal(inputs, run.Inputs)
		s.Equal(s.find(run.ID).CreatedAt.UnixMilli(), run.CreatedAt.UnixMilli())
		ids = append(ids, run.ID)
	}
	return ids, token
}

func (s *suite) due() []string {
	ids, _ := s.claim("")
	return ids
}

// awaitClaim claims a run that is due now or very soon, by the journal's clock.
func (s *suite) awaitClaim(id string) local.Claim {
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if ids, token := s.claim(""); ids != nil {
			s.Equal([]string{id}, ids)
			return local.Claim{Run: id, Token: token}
		}
		s.Less(time.Since(began), time.Minute, "%s never became due", id)
	}
}

func (s *suite) find(id string) local.Run {
	run, err := s.b.Find(s.ctx(), id)
	s.NoError(err)
	return run
}

func (s *suite) entries(id string) []local.Entry {
	entries, err := s.b.Entries(s.ctx(), id)
	s.NoError(err)
	return entries
}

func (s *suite) deliver(token, answer string) string {
	run, err := s.b.Deliver(s.ctx(), token, answer)
	s.NoError(err)
	return run
}

func (s *suite) release(claim local.Claim, verdict local.Verdict) {
	s.NoError(s.a.Release(s.ctx(), claim, verdict))
}

func (s *suite) add(claim local.Claim, entries ...local.Entry) {
	s.NoError(s.a.Append(s.ctx(), claim, entries))
}

func step(path string) local.Entry { return local.Entry{Path: path, Kind: "step", Data: inputs} }

func wait(path, token string) local.Entry {
	return local.Entry{Path: path, Kind: "wait", Data: `{"v":1}`, Token: token}
}

func fromNow(offset time.Duration) time.Time {
	return time.Now().Add(offset).Truncate(time.Millisecond)
}

// race has both workers do something several times at once.
func (s *suite) race(work func(local.Journal)) {
	var all sync.WaitGroup
	for _, worker := range []local.Journal{s.a, s.b, s.a, s.b} {
		all.Go(func() { work(worker) })
	}
	all.Wait()
}

func (s *suite) admitsOnce() {
	s.Equal(local.Unknown, s.find("one").Status)
	winners := make(chan local.Run, 4)
	s.race(func(j local.Journal) {
		run, admitted, err := j.Admit(s.ctx(), local.Admission{ID: "one", Workflow: workflow, Inputs: inputs})
		assert.NoError(s.t, err)
		assert.Equal(s.t, local.Running, run.Status)
		if admitted {
			winners <- run
		}
	})
	s.Len(winners, 1)
	again, admitted, err := s.b.Admit(s.ctx(), local.Admission{ID: "one", Workflow: "other", Inputs: `{}`, Token: "late", Lease: long})
	s.NoError(err)
	s.False(admitted)
	s.Equal([]any{workflow, inputs, (<-winners).CreatedAt.UnixMilli()}, []any{again.Workflow, again.Inputs, again.CreatedAt.UnixMilli()})
	s.awaitClaim("one")
}

func (s *suite) keepsIDsApart() {
	longest := strings.Repeat("x", local.MaxKeyBytes-1)
	ids := []string{"a", "A", "a/b", "a_b", "a:b", "../a", ".", "..", "a'; --", "é", "a\nb", longest + "1", longest + "2"}
	for _, id := range ids {
		s.add(s.start(id), step("steps/"+id))
	}
	for _, id := range ids {
		s.Equal(id, s.find(id).ID)
		s.Equal([]local.Entry{step("steps/" + id)}, s.entries(id))
	}
}

func (s *suite) claimsDueRuns() {
	later := fromNow(long)
	s.admit(local.Admission{ID: "later", DueAt: later})
	s.admit(local.Admission{ID: "second", DueAt: fromNow(-long)})
	s.admit(local.Admission{ID: "first", DueAt: fromNow(-2 * long)})
	s.admit(local.Admission{ID: "foreign", Workflow: "other", DueAt: fromNow(-long)})
	s.start("held")
	park := local.Park{Path: "steps/nap", Resource: "nap"}
	s.release(s.start("asleep"), local.Verdict{Status: local.Parked, DueAt: later, Park: park})
	s.release(s.start("awaiting"), local.Verdict{Status: local.Parked, Park: park})
	s.release(s.start("done"), local.Verdict{Status: local.Completed, Outcome: outcome})

	s.Equal(local.Scheduled, s.find("later").Status)
	s.True(later.Equal(s.find("later").DueAt))
	s.True(later.Equal(s.find("asleep").DueAt))
	s.Equal(park, s.find("asleep").Park)
	s.True(s.find("awaiting").DueAt.IsZero())
	s.Equal(outcome, s.find("done").Outcome)
	for _, id := range []string{"later", "foreign", "held", "asleep", "awaiting", "done", "missing"} {
		ids, _ := s.claim(id)
		s.Empty(ids, id)
	}
	runs, err := s.b.Claim(s.ctx(), local.ClaimRequest{Workflow: workflow, Limit: 1, Token: "one", Lease: long})
	s.NoError(err)
	s.Len(runs, 1)
	s.Equal("first", runs[0].ID)
	s.Equal([]string{"second"}, s.due())

	s.release(s.start("rested"), local.Verdict{Status: local.Parked, DueAt: fromNow(-long), Park: park})
	s.Equal([]string{"rested"}, s.due())
	s.Zero(s.find("rested").Park)
	s.release(s.start("handed back"), local.Verdict{Status: local.Running})
	s.awaitClaim("handed back")
}

func (s *suite) claimsOnce() {
	const count = 20
	for i := range count {
		s.admit(local.Admission{ID: fmt.Sprint(i), DueAt: fromNow(-long)})
	}
	taken := make(chan string, 4*count)
	s.race(func(j local.Journal) {
		for more := true; more; {
			runs, err := j.Claim(s.ctx(), local.ClaimRequest{Workflow: workflow, Limit: 3, Token: rand.Text(), Lease: long})
			assert.NoError(s.t, err)
			for _, run := range runs {
				taken <- run.ID
			}
			more = len(runs) > 0
		}
	})
	s.Len(taken, count)
	s.Empty(s.due())
}

func (s *suite) requireLost(claim local.Claim) {
	s.ErrorIs(s.a.Append(s.ctx(), claim, []local.Entry{step("steps/late")}), local.ErrLost)
	s.ErrorIs(s.a.Compact(s.ctx(), claim, step("steps/late")), local.ErrLost)
	s.ErrorIs(s.a.Renew(s.ctx(), claim, long), local.ErrLost)
	s.ErrorIs(s.a.Release(s.ctx(), claim, local.Verdict{Status: local.Failed, Outcome: outcome}), local.ErrLost)
	_, err := s.a.Withdraw(s.ctx(), claim, "steps/wait")
	s.ErrorIs(err, local.ErrLost)
}

func (s *suite) fences() {
	s.admit(local.Admission{ID: "run", Token: "first", Lease: time.Millisecond})
	first := local.Claim{Run: "run", Token: "first"}
	s.NoError(s.a.Renew(s.ctx(), first, long))
	time.Sleep(20 * time.Millisecond)
	s.Empty(s.due())

	s.add(first, wait("steps/wait", "token"))
	s.NoError(s.a.Renew(s.ctx(), first, time.Millisecond))
	second := s.awaitClaim("run")
	s.requireLost(first)
	s.Equal([]local.Entry{wait("steps/wait", "token")}, s.entries("run"))
	s.Empty(s.due())

	s.NoError(s.b.Release(s.ctx(), second, local.Verdict{Status: local.Parked}))
	s.requireLost(second)
	s.requireLost(local.Claim{Run: "missing", Token: "any"})
}

func (s *suite) keepsEntries() {
	claim, longPath := s.start("run"), "steps/"+strings.Repeat(rand.Text(), 400)
	s.Empty(s.entries("run"))
	s.add(claim, step("steps/z"), step("steps/b"))
	s.add(claim, local.Entry{Path: "steps/z", Kind: "decision", Data: `{}`}, step("steps/a"), step(longPath))
	s.Equal([]local.Entry{step("steps/z"), step("steps/b"), step("steps/a"), step(longPath)}, s.entries("run"))
}

func (s *suite) compacts() {
	claim, other := s.start("run"), s.start("other")
	s.add(other, step("steps/a"))
	s.add(claim, step("steps/a"), wait("steps/wait", "token"))
	override := local.Entry{Path: "override/1", Kind: local.Override, Data: `{"v":1}`}
	before, err := s.b.Override(s.ctx(), "run", override)
	s.NoError(err)
	s.Equal(local.Running, before)
	// A call whose outcome is unknown is repeated.
	for range 2 {
		s.NoError(s.a.Compact(s.ctx(), claim, step("steps/a/@baseline")))
	}
	s.add(claim, step("steps/a"))
	s.Equal([]local.Entry{override, step("steps/a/@baseline"), step("steps/a")}, s.entries("run"))
	s.Len(s.entries("other"), 1)
	s.Empty(s.deliver("token", `{}`))
	s.Empty(s.due())
}

func (s *suite) delivers() {
	for _, id := range []string{"1", "2"} {
		claim := s.start(id)
		s.add(claim, wait("steps/x", "x"+id), wait("steps/y", "shared"))
		s.release(claim, local.Verdict{Status: local.Parked, Park: local.Park{Path: "steps/x"}})
	}
	s.Empty(s.deliver("wrong", `{}`))
	changed := s.b.Changed()
	s.Equal("1", s.deliver("shared", inputs))
	select {
	case <-changed:
	case <-time.After(time.Minute):
		s.Fail("a delivery was not announced")
	}
	s.Equal(local.Running, s.find("1").Status)
	s.Zero(s.find("1").Park)
	s.Equal([]local.Entry{wait("steps/x", "x1"), {Path: "steps/y", Kind: "wait", Data: `{"v":1}`, Answer: inputs}}, s.entries("1"))
	// The claim has seen the answer, so the run can park again.
	s.NoError(s.b.Release(s.ctx(), s.awaitClaim("1"), local.Verdict{Status: local.Parked}))
	s.Equal(local.Parked, s.find("1").Status)

	woken := make(chan string, 4)
	s.race(func(j local.Journal) {
		run, err := j.Deliver(s.ctx(), "shared", `{}`)
		assert.NoError(s.t, err)
		if run != "" {
			woken <- run
		}
	})
	s.Len(woken, 1)
	s.Equal("2", <-woken)
}

func (s *suite) deliversDuringClaim() {
	claim := s.start("run")
	s.add(claim, wait("steps/wait", "token"))
	s.Equal("run", s.deliver("token", `{}`))
	s.Empty(s.due())
	s.add(claim, wait("steps/wait", "token"))
	s.Empty(s.deliver("token", `{}`), "a repeated append opened the wait again")
	s.release(claim, local.Verdict{Status: local.Parked, DueAt: fromNow(long), Park: local.Park{Path: "steps/wait"}})
	s.Equal(local.Running, s.find("run").Status)
	s.awaitClaim("run")
}

func (s *suite) withdraws() {
	claim := s.start("run")
	s.add(claim, wait("steps/early", "early"), wait("steps/late", "late"))
	s.Equal("run", s.deliver("early", inputs))
	for range 2 {
		for path, want := range map[string]string{"steps/early": inputs, "steps/late": ""} {
			answer, err := s.a.Withdraw(s.ctx(), claim, path)
			s.NoError(err)
			s.Equal(want, answer)
		}
	}
	s.Empty(s.deliver("late", `{}`))
	s.Empty(s.entries("run")[1].Token)
}

func (s *suite) sticks() {
	stuck := local.Verdict{Status: local.Running, DueAt: fromNow(long), Stuck: "it does not fit"}
	s.release(s.start("run"), stuck)
	s.release(s.start("asleep"), local.Verdict{Status: local.Parked, DueAt: fromNow(long)})
	s.NoError(s.b.Hasten(s.ctx(), "other"))
	s.Empty(s.due())
	ids, token := s.claim("run")
	s.Equal([]string{"run"}, ids)
	s.release(local.Claim{Run: "run", Token: token}, stuck)

	s.NoError(s.b.Hasten(s.ctx(), workflow))
	s.release(s.awaitClaim("run"), stuck)
	_, err := s.b.Override(s.ctx(), "run", local.Entry{Path: "override/1", Kind: local.Override, Data: `{}`})
	s.NoError(err)
	claim := s.awaitClaim("run")
	s.Equal(stuck.Stuck, s.find("run").Stuck)
	s.add(claim, step("steps/a"))
	s.Empty(s.find("run").Stuck)
}

func (s *suite) cancels() {
	claim := s.start("run")
	s.add(claim, wait("steps/wait", "token"))
	s.release(s.start("done"), local.Verdict{Status: local.Completed, Outcome: inputs})
	for id, want := range map[string]local.Status{"run": local.Running, "done": local.Completed, "missing": local.Unknown} {
		before, err := s.b.Cancel(s.ctx(), id, outcome)
		s.NoError(err)
		s.Equal(want, before)
	}
	before, err := s.b.Override(s.ctx(), "run", local.Entry{Path: "override/1", Kind: local.Override, Data: `{}`})
	s.NoError(err)
	s.Equal(local.Cancelled, before)
	s.requireLost(claim)
	s.Empty(s.deliver("token", `{}`))
	s.Empty(s.due())
	s.Len(s.entries("run"), 1)
	s.Equal([]string{outcome, inputs}, []string{s.find("run").Outcome, s.find("done").Outcome})
}

func (s *suite) purges() {
	for _, id := range []string{"1", "2", "3"} {
		claim := s.start(id)
		s.add(claim, step("steps/a"))
		s.release(claim, local.Verdict{Status: local.Failed, Outcome: outcome})
	}
	s.release(s.start("parked"), local.Verdict{Status: local.Parked})
	purge := func(workflow string, age time.Duration) int {
		purged, err := s.b.Purge(s.ctx(), workflow, age, 2)
		s.NoError(err)
		return purged
	}
	// A journal may round its times up.
	time.Sleep(2 * time.Millisecond)
	s.Equal([]int{0, 0, 2, 1, 0}, []int{purge(workflow, long), purge("other", 0), purge(workflow, 0), purge(workflow, 0), purge(workflow, 0)})
	s.Equal(local.Unknown, s.find("1").Status)
	s.Equal(local.Parked, s.find("parked").Status)
	s.admit(local.Admission{ID: "1"})
	s.Empty(s.entries("1"))
	s.awaitClaim("1")
}

func (s *suite) counts() {
	s.start("held")
	s.admit(local.Admission{ID: "due", DueAt: fromNow(-2 * long)})
	s.admit(local.Admission{ID: "later", DueAt: fromNow(long)})
	s.admit(local.Admission{ID: "foreign", Workflow: "other", DueAt: fromNow(long)})
	s.release(s.start("parked"), local.Verdict{Status: local.Parked})
	s.release(s.start("done"), local.Verdict{Status: local.Completed, Outcome: outcome})
	for _, id := range []string{"stuck 1", "stuck 2"} {
		s.release(s.start(id), local.Verdict{Status: local.Running, Stuck: "cause of " + id})
	}
	all, err := s.b.Stats(s.ctx())
	s.NoError(err)
	s.Greater(all[workflow].OldestDue, long)
	s.Equal(map[string]local.Stats{
		workflow: {Running: 1, Due: 1, Waiting: 2, Stuck: 2, OldestDue: all[workflow].OldestDue, StuckRun: "stuck 1", StuckCause: "cause of stuck 1"},
		"other":  {Waiting: 1},
	}, all)
}
