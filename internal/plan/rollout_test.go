package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func TestAnUpdateGoesFromAttemptToServing(t *testing.T) {
	run(t, []example{{
		name:  "a first revision boots, and writes",
		given: func(*scene) {},
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing", also: writer("new-0", true),
	}, {
		name:  "a new revision boots beside the ready one",
		given: func(s *scene) { s.update() },
		state: plan.Attempting, does: []string{"a: Update v2"}, reason: "Progressing", also: writer("new-0", true),
	}, {
		name:  "an attempt that is ready is recorded before it gets clients",
		given: func(s *scene) { s.update(); s.attempt("a", runner.Ready) },
		state: plan.Promoting, does: []string{"record Commit v2"}, reason: "Progressing",
	}, {
		name:  "then it is promoted, and nothing is undone yet",
		given: func(s *scene) { s.update(); s.commit("a"); s.addObject("old", effects.Undoing) },
		state: plan.Promoting, does: []string{"a: Promote v2@a"}, reason: "Progressing",
	}, {
		name:  "nothing is undone while the old revision drains",
		given: func(s *scene) { s.update().Stop = runner.Drain; s.serve("a"); s.addObject("old", effects.Undoing) },
		state: plan.Serving,
	}, {
		name:  "what it no longer declares is undone after that",
		given: func(s *scene) { s.serve("a"); s.addAction("old", effects.Undoing) },
		state: plan.Serving, does: []string{"sweep on a"},
	}, {
		name:  "a settled application is left alone",
		given: func(s *scene) { s.serve("a") },
		state: plan.Serving, also: func(t *testing.T, p plan.Plan) {
			writer("v1@a", true)(t, p)
			assert.Zero(t, p.WakeAt)
		},
	}, {
		name:  "an attempt that is no longer wanted stops before the next starts",
		given: func(s *scene) { s.attempt("a", runner.Initializing); s.desire("v2", defaultRunner) },
		state: plan.Holding, does: []string{"a: Drain v1@a"}, reason: "Progressing", also: writer("", false),
	}, {
		name:  "going back to the ready revision takes no boot",
		given: func(s *scene) { s.update(); s.failingAttempt("a"); s.desire("v1", defaultRunner) },
		state: plan.Serving, does: []string{"a: Drain v2@a"},
	}, {
		name:  "unless an attempt has changed an effect",
		given: func(s *scene) { s.serve("a"); s.Head.Unsettled = true },
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing",
	}, {
		name:  "a boot that rests on something that has changed is attempted anew",
		given: func(s *scene) { s.serve("a").Stale = true },
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing",
	}})
}

func TestAnEditThatMakesNoRevisionCutsTheDelayShort(t *testing.T) {
	for last, want := range map[string][]string{"": nil, "intent of v1": nil, "without pullSecrets": {"a: Retry v1@a"}} {
		s := newScene()
		s.failingAttempt("a")
		s.Memory.Intent = last
		assert.Equal(t, want, actionsOf(s.plan()), last)
	}
}

func TestWhatHoldsARevisionBack(t *testing.T) {
	run(t, []example{{
		name:  "a ledger that cannot be read stops nothing, and starts nothing",
		given: func(s *scene) { s.update(); s.Head = nil },
		state: plan.Blocked, also: needs(defaultRunner),
	}, {
		name:  "a missing source leaves the ready revision serving",
		given: func(s *scene) { s.update(); s.unresolve() },
		state: plan.Holding, reason: "SourceUnavailable", also: writer("v1@a", true),
	}, {
		name:  "and does not keep it from coming back",
		given: func(s *scene) { s.update(); s.unresolve(); s.empty("a") },
		state: plan.Holding, does: []string{"a: Resume v1"}, reason: "SourceUnavailable",
	}, {
		name:  "a source that goes missing does not interrupt its attempt",
		given: func(s *scene) { s.attempt("a", runner.RunningTargets); s.wait(0); s.unresolve() },
		state: plan.Holding, reason: "SourceUnavailable", also: writer("v1@a", true),
	}, {
		name: "an edit that does not resolve does",
		given: func(s *scene) {
			s.attempt("a", runner.RunningTargets)
			s.wait(0)
			s.desire("v2", defaultRunner)
			s.unresolve()
		},
		state: plan.Holding, does: []string{"a: Drain v1@a"}, reason: "SourceUnavailable",
	}, {
		name:  "a dependency",
		given: func(s *scene) { s.update(); s.Dependency = &runner.Problem{Reason: "DependencyNotReady"} },
		state: plan.Holding, reason: "DependencyNotReady",
	}, {
		name:  "a runner without pods is asked for",
		given: func(s *scene) { s.pods = nil },
		state: plan.Holding, reason: "Progressing", also: needs(defaultRunner),
	}, {
		name: "a dedicated pod that cannot run",
		given: func(s *scene) {
			s.desire("v1", dedicatedRunner)
			s.trouble[dedicatedRunner] = "a pod cannot be scheduled"
		},
		state: plan.Holding, reason: "PodFailed", also: says("cannot be scheduled"),
	}, {
		name: "a sibling hears who has filled the runner's memory",
		given: func(s *scene) {
			s.pods, s.trouble[defaultRunner] = nil, "a pod was killed"
			s.lately = "ran out of memory while the application hog was the busiest"
		},
		state: plan.Holding, reason: "RunnerUnavailable", also: says("hog was the busiest; a pod was killed"),
	}, {
		name:  "a dedicated application that is scaled to zero is idle",
		given: func(s *scene) { s.desire("v1", dedicatedRunner); s.App.Spec.Dedicated.Replicas = new(int32(0)) },
		state: plan.Holding, also: func(t *testing.T, p plan.Plan) { assert.True(t, p.Outcome.Idle) },
	}, {
		name:  "a runner that has yet to report on a command",
		given: func(s *scene) { s.pod("a").Behind = true },
		state: plan.Attempting, reason: "Progressing", also: func(t *testing.T, p plan.Plan) { assert.True(t, p.Waiting) },
	}})
}

func TestAFailingAttemptIsRetried(t *testing.T) {
	run(t, []example{{
		name:  "after a delay",
		given: func(s *scene) { s.failingAttempt("a").Tries = 3 },
		state: plan.Attempting, reason: "InitFailed", also: wakesAfter(time.Second),
	}, {
		name:  "of 30 seconds at most",
		given: func(s *scene) { s.failingAttempt("a").Tries = 1000; s.wait(30 * time.Second) },
		state: plan.Attempting, does: []string{"a: Retry v1@a"}, reason: "InitFailed",
	}, {
		name:  "at once if what it waited for has changed",
		given: func(s *scene) { s.failingAttempt("a").Woken = true },
		state: plan.Attempting, does: []string{"a: Retry v1@a"}, reason: "InitFailed",
	}, {
		name:  "at once on request",
		given: func(s *scene) { s.failingAttempt("a"); s.askForRetry() },
		state: plan.Attempting, does: []string{"a: Retry v1@a"}, reason: "InitFailed",
	}, {
		name:  "and once for each request",
		given: func(s *scene) { s.failingAttempt("a"); s.askForRetry(); s.wait(0) },
		state: plan.Attempting, reason: "InitFailed",
	}, {
		name:  "also past the timeout",
		given: func(s *scene) { s.update(); s.failingAttempt("a"); s.wait(timeout) },
		state: plan.Attempting, does: []string{"a: Retry v2@a"}, reason: "InitFailed",
		also: func(t *testing.T, p plan.Plan) { assert.True(t, p.Outcome.Overdue) },
	}, {
		name:  "an invalid one boots anew on request",
		given: func(s *scene) { s.attempt("a", runner.Invalid); s.askForRetry() },
		state: plan.Holding, does: []string{"a: Drain v1@a"}, reason: "Progressing",
	}})
}

func TestSuspension(t *testing.T) {
	run(t, []example{{
		name:  "starts no revision, and repairs no drift",
		given: func(s *scene) { s.update(); s.suspend() },
		state: plan.Holding, reason: "Suspended", also: writer("v1@a", false),
	}, {
		name: "retries nothing, and rolls nothing back",
		given: func(s *scene) {
			s.App.Spec.OnFailure = v1alpha1.Rollback
			s.failingAttempt("a")
			s.suspend()
			s.wait(timeout)
		},
		state: plan.Attempting, reason: "Suspended",
	}, {
		name:  "prunes nothing",
		given: func(s *scene) { s.serve("a"); s.addObject("old", effects.Undoing); s.suspend() },
		state: plan.Serving,
	}, {
		name:  "ends a round of inverses",
		given: func(s *scene) { s.serve("a"); s.Sweeping = &plan.Policy{}; s.suspend() },
		state: plan.Serving, does: []string{"end the sweep"},
	}, {
		name:  "lets the ready revision come back",
		given: func(s *scene) { s.serve("a"); s.empty("a"); s.suspend() },
		state: plan.Resuming, does: []string{"a: Resume v1"}, reason: "Suspended",
	}, {
		name: "lets a rollback's boot go on, though it counts as a change",
		given: func(s *scene) {
			s.serve("a")
			rollback := s.attempt("a", runner.Initializing)
			rollback.ID, rollback.Purpose = "back", runner.Rollback
			s.Journaled["back"] = &s.Ready.Settings
			s.desire("v2", defaultRunner)
			s.suspend()
		},
		state: plan.Holding, reason: "Suspended", also: writer("back", false),
	}})
}

// rollBack records that the desired revision has been given up.
func (s *scene) rollBack() {
	s.App.Spec.OnFailure = v1alpha1.Rollback
	s.Head.RolledBack = &ledger.RolledBack{Revision: s.Desired.ID, Intent: s.Intent, Cause: "the database is down"}
}

func TestRollback(t *testing.T) {
	failing := func(s *scene) {
		s.App.Spec.OnFailure = v1alpha1.Rollback
		s.update()
		s.attempt("a", runner.Initializing)
	}
	run(t, []example{{
		name:  "waits for the timeout",
		given: failing,
		state: plan.Attempting, reason: "Progressing", also: wakesAfter(timeout),
	}, {
		name:  "is recorded first",
		given: func(s *scene) { failing(s); s.wait(timeout) },
		state: plan.Attempting, does: []string{"record RollBack"}, reason: "Progressing",
	}, {
		name:  "is put off by a request to retry",
		given: func(s *scene) { failing(s); s.wait(timeout); s.askForRetry() },
		state: plan.Attempting, reason: "Progressing", also: wakesAfter(2 * timeout),
	}, {
		name: "does not count the wait for a dependency",
		given: func(s *scene) {
			s.App.Spec.OnFailure, s.Dependency = v1alpha1.Rollback, &runner.Problem{}
			s.wait(timeout)
			s.Dependency = nil
		},
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing", also: wakesAfter(2 * timeout),
	}, {
		name:  "stops the attempt",
		given: func(s *scene) { failing(s); s.rollBack() },
		state: plan.RollingBack, does: []string{"a: Drain v2@a"}, reason: "RolledBack",
	}, {
		name:  "applies the ready revision again, if an effect was changed",
		given: func(s *scene) { s.update(); s.rollBack(); s.Head.Unsettled = true },
		state: plan.RollingBack, does: []string{"a: Rollback v1"}, reason: "RolledBack",
	}, {
		name: "commits that as restored",
		given: func(s *scene) {
			s.serve("a")
			back := s.attempt("a", runner.Ready)
			back.ID, back.Purpose, s.Journaled["back"] = "back", runner.Rollback, &s.Ready.Settings
			s.desire("v2", defaultRunner)
			s.rollBack()
		},
		state: plan.Promoting, does: []string{"record Commit v1 as restored"}, reason: "Progressing",
	}, {
		name:  "discards the effects of a first revision",
		given: func(s *scene) { s.rollBack(); s.Head.Unsettled = true },
		state: plan.RollingBack, does: []string{"record Discard"}, reason: "RolledBack",
	}, {
		name:  "then waits for a change",
		given: func(s *scene) { s.update(); s.rollBack() },
		state: plan.RolledBack, reason: "RolledBack", also: says("the database is down; the revision timed out and was rolled back"),
	}, {
		name:  "or for a request",
		given: func(s *scene) { s.update(); s.rollBack(); s.askForRetry() },
		state: plan.Attempting, does: []string{"a: Update v2", "record Reopen"}, reason: "Progressing",
	}, {
		name: "gives up a revision whose own runner cannot run",
		given: func(s *scene) {
			s.App.Spec.OnFailure, s.trouble[otherRunner] = v1alpha1.Rollback, "the TeloRunner other does not exist"
			s.serve("a")
			s.desire("v2", otherRunner)
			s.wait(timeout)
		},
		state: plan.Holding, does: []string{"record RollBack"}, reason: "RunnerUnavailable",
	}, {
		name:  "but not for the trouble of the runner that it has had all along",
		given: func(s *scene) { s.App.Spec.OnFailure = v1alpha1.Rollback; s.update(); s.pods = nil; s.wait(timeout) },
		state: plan.Holding, reason: "RunnerUnavailable",
	}})
}

// finishJob records the result of the desired revision's targets.
func (s *scene) finishJob(failure string) {
	s.Head.Job = &ledger.Job{Spec: s.Desired.Spec, Failure: failure}
}

// completeJob makes the desired revision a ready job, of which no runner has anything.
func (s *scene) completeJob() {
	s.commit("a")
	s.empty("a")
	s.finishJob("")
	s.Head.ReadyIsJob = true
}

func TestJobs(t *testing.T) {
	run(t, []example{{
		name:  "one that has completed is committed as such",
		given: func(s *scene) { s.attempt("a", runner.Ready).Job = true; s.finishJob("") },
		state: plan.Promoting, does: []string{"record Commit v1 as completed"}, reason: "Progressing",
	}, {
		name:  "and then needs no boot",
		given: func(s *scene) { s.completeJob(); s.resume("a").Job = true },
		state: plan.Finished, does: []string{"a: Drain v1@a"},
	}, {
		name:  "but for one that keeps its effects as declared",
		given: func(s *scene) { s.completeJob(); s.addObject("settings", effects.Done) },
		state: plan.Finished, does: []string{"a: Resume v1 without its targets"},
	}, {
		name:  "a rotated Secret does not run it again",
		given: func(s *scene) { s.completeJob(); s.Desired.ID = "v1 rotated" },
		state: plan.Promoting, does: []string{"record Commit v1 rotated as completed"}, reason: "Progressing",
	}, {
		name: "though it applies its effects again",
		given: func(s *scene) {
			s.completeJob()
			s.addObject("settings", effects.Done)
			s.resume("a")
			s.Desired.ID = "v1 rotated"
		},
		state: plan.Attempting, does: []string{"a: Update v1 rotated without its targets"}, reason: "Progressing",
	}, {
		name:  "a request runs it again",
		given: func(s *scene) { s.completeJob(); s.askForRetry() },
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing",
	}, {
		name:  "a failure stands",
		given: func(s *scene) { s.attempt("a", runner.Failed); s.finishJob("no such table") },
		state: plan.Finished, does: []string{"a: Drain v1@a"}, reason: "TargetFailed", also: says("no such table"),
	}, {
		name:  "one that completed and was never committed makes its effects again, as they may have been rolled back",
		given: func(s *scene) { s.finishJob("") },
		state: plan.Attempting, does: []string{"a: Update v1 without its targets"}, reason: "Progressing",
	}})
}

func TestSweeps(t *testing.T) {
	refused := func(s *scene) {
		s.serve("a")
		s.addAction("hook", effects.Undoing).Refusal = "403"
		s.wait(0)
		s.Swept.At = s.Now
	}
	run(t, []example{{
		name:  "a refusal is retried after a delay, and leaves the application ready",
		given: refused,
		state: plan.Serving, also: func(t *testing.T, p plan.Plan) {
			wakesAfter(plan.FirstDelay)(t, p)
			assert.Equal(t, []string{": undoing hook failed: 403. To give up undoing it: kubectl annotate telo shop -n team telo.run/forget=hook"}, p.Outcome.Refusing)
		},
	}, {
		name:  "or on request",
		given: func(s *scene) { refused(s); s.askForRetry() },
		state: plan.Serving, does: []string{"sweep on a"},
	}, {
		name:  "or when there is more to undo",
		given: func(s *scene) { refused(s); s.addObject("old", effects.Undoing) },
		state: plan.Serving, does: []string{"sweep on a"},
	}, {
		name:  "the same work is not put off when it comes again after it was done",
		given: func(s *scene) { refused(s); s.Head.Effects = nil; s.wait(0); s.addAction("hook", effects.Undoing) },
		state: plan.Serving, does: []string{"sweep on a"},
	}, {
		name:  "a commit ends the round, which could otherwise undo what then drains",
		given: func(s *scene) { s.update(); s.attempt("a", runner.Ready); s.Sweeping = &plan.Policy{} },
		state: plan.Promoting, does: []string{"end the sweep", "record Commit v2"}, reason: "Progressing",
	}, {
		name:  "one runs at a time",
		given: func(s *scene) { s.serve("a"); s.addObject("old", effects.Undoing); s.Sweeping = &plan.Policy{} },
		state: plan.Serving,
	}, {
		name: "what a boot that cannot unwind declares is spared",
		given: func(s *scene) {
			old := s.update()
			old.Stop, old.Stuck, old.Declared = runner.Drain, true, []effects.Record{{ID: "old"}}
			s.serve("a")
			s.addObject("old", effects.Undoing)
		},
		state: plan.Serving, does: []string{"sweep"}, also: func(t *testing.T, p plan.Plan) { assert.Equal(t, []string{"old"}, p.Sweep.InUse) },
	}})
}
