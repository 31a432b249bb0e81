package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// serveTwice has the pods "a" and "b" serve v1, which "a" has committed.
func (s *scene) serveTwice() (onA, onB *runner.BootReport) {
	s.addPod("b", defaultRunner)
	return s.serve("a"), s.resume("b")
}

// listen gives pods an address and a port.
func (s *scene) listen(pods ...string) {
	for _, name := range pods {
		s.pod(name).IP, s.pod(name).Report.Ports = "ip-"+name, httpPort
	}
}

func TestR4ANewManagerTakesOverRunningBoots(t *testing.T) {
	run(t, []example{{
		name:  "an attempt goes on",
		given: func(s *scene) { s.update(); s.attempt("a", runner.RunningTargets) },
		state: plan.Attempting, reason: "Progressing", also: writer("v2@a", true),
	}, {
		name:  "so does a boot that a runner has restored",
		given: func(s *scene) { s.serve("a"); s.empty("a"); s.resume("a") },
		state: plan.Serving,
	}, {
		name:  "nothing is done before the runners are known",
		given: func(s *scene) { s.serve("a"); s.addObject("old", effects.Undoing); s.unknown = true },
		state: plan.Resuming, reason: "RunnerUnavailable", also: func(t *testing.T, p plan.Plan) { assert.True(t, p.Outcome.Booting) },
	}, {
		name:  "an attempt whose revision it does not have is stopped",
		given: func(s *scene) { s.attempt("a", runner.Initializing); clear(s.Journaled) },
		state: plan.Holding, does: []string{"a: Drain v1@a"}, reason: "Progressing",
	}})
}

func TestR5Permits(t *testing.T) {
	// The pod "b" was at work on an action when it was lost.
	lost := func(s *scene) {
		s.addPod("b", defaultRunner).outOfTouch = true
		s.addAction("hook", effects.Pending)
		s.work("b", "hook")
	}
	const runsOut = permit + runner.PermitMargin
	run(t, []example{{
		name:  "work that a runner lists holds up the next attempt",
		given: func(s *scene) { s.work("a", "") },
		state: plan.Holding, reason: "Progressing", also: says("waiting for its job to end"),
	}, {
		name:  "an undo does not",
		given: func(s *scene) { s.addAction("hook", effects.Undoing); s.work("a", "hook"); s.Sweeping = &plan.Policy{} },
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing",
	}, {
		name:  "work that it no longer lists is over",
		given: func(s *scene) { s.work("a", ""); s.pod("a").Report.Working = nil },
		state: plan.Holding, does: []string{"record DropPermits"}, reason: "Progressing",
	}, {
		name:  "so is that of an earlier process",
		given: func(s *scene) { s.work("a", ""); s.pod("a").Instance = "a2" },
		state: plan.Holding, does: []string{"record DropPermits"}, reason: "Progressing",
	}, {
		name:  "and that of a pod in which no process runs",
		given: func(s *scene) { lost(s); s.pod("b").Down = true },
		state: plan.Holding, does: []string{"record DropPermits"}, reason: "RunnerUnavailable",
	}, {
		name:  "a runner that is out of touch keeps its permit",
		given: func(s *scene) { lost(s); s.wait(runsOut - time.Second) },
		state: plan.Holding, reason: "RunnerUnavailable", also: wakesAfter(runsOut),
	}, {
		name:  "also if its pod has been deleted by force",
		given: func(s *scene) { lost(s); s.pods = s.pods[:1] },
		state: plan.Holding, reason: "RunnerUnavailable", also: says("may still be at work on hook"),
	}, {
		name:  "until that has run out",
		given: func(s *scene) { lost(s); s.wait(runsOut) },
		state: plan.Holding, does: []string{"record DropPermits"}, reason: "RunnerUnavailable",
	}, {
		name:  "it was renewed if the runner was back between two plans",
		given: func(s *scene) { lost(s); s.wait(runsOut); s.pod("b").lostAt = epoch.Add(10 * time.Second) },
		state: plan.Holding, reason: "RunnerUnavailable", also: wakesAfter(runsOut + 10*time.Second),
	}, {
		name: "or while a plan could do nothing",
		given: func(s *scene) {
			lost(s)
			s.wait(10 * time.Second)
			s.pod("b").outOfTouch, s.pod("a").Behind = false, true
			s.wait(runsOut - 10*time.Second)
			s.pod("b").outOfTouch, s.pod("a").Behind = true, false
		},
		state: plan.Holding, reason: "RunnerUnavailable",
	}})
}

func TestR6NothingServes(t *testing.T) {
	run(t, []example{{
		name:  "the only pod is out of touch",
		given: func(s *scene) { s.serve("a"); s.pod("a").outOfTouch = true },
		state: plan.Resuming, reason: "RunnerUnavailable",
	}, {
		name:  "its process has started again",
		given: func(s *scene) { s.serve("a"); s.empty("a") },
		state: plan.Resuming, does: []string{"a: Resume v1"}, reason: "RunnerUnavailable",
	}, {
		name:  "the ready revision fails as it comes back",
		given: func(s *scene) { s.serve("a"); s.empty("a"); fail(s.resume("a")) },
		state: plan.Resuming, reason: "InitFailed",
	}, {
		name:  "a service has failed, and is booted again",
		given: func(s *scene) { s.serve("a").Problem = &runner.Problem{Reason: runner.TargetFailed} },
		state: plan.Resuming, does: []string{"a: Resume v1"}, reason: "TargetFailed",
	}, {
		name:  "one pod of two is enough",
		given: func(s *scene) { s.serveTwice(); s.pod("a").outOfTouch = true },
		state: plan.Serving,
	}})
}

func TestR7Crashes(t *testing.T) {
	crash := func(s *scene, booting string, sole bool) {
		s.Crashes = []fleet.Crash{{How: "ran out of memory", Booting: booting, Sole: sole}}
	}
	twice := func(s *scene) {
		s.Head.Crashes = []ledger.Crashed{{Revision: s.Desired.ID, Count: 2, How: "ran out of memory"}}
	}
	run(t, []example{{
		name:  "a suspect is named, and waits",
		given: func(s *scene) { crash(s, "v1", false) },
		state: plan.Holding, reason: "RunnerCrashed", also: func(t *testing.T, p plan.Plan) {
			assert.Equal(t, []string{"its runner ran out of memory while the revision v1 was booting"}, p.Warnings)
		},
	}, {
		name:  "then it boots alone",
		given: func(s *scene) { crash(s, "v1", false); s.wait(2 * time.Second) },
		state: plan.Attempting, does: []string{"a: Update v1 alone"}, reason: "Progressing",
	}, {
		name:  "the delay grows",
		given: func(s *scene) { crash(s, "v1", false); s.wait(2 * time.Second); crash(s, "v1", false) },
		state: plan.Holding, reason: "RunnerCrashed", also: wakesAfter(6 * time.Second),
	}, {
		name:  "the only suspect is blamed, while its ready revision comes back",
		given: func(s *scene) { s.update(); s.empty("a"); crash(s, "v2", true) },
		state: plan.Holding, does: []string{"a: Resume v1", "record Blame v2 1"}, reason: "RunnerCrashed",
	}, {
		name:  "after twice it is not booted again",
		given: func(s *scene) { s.update(); twice(s) },
		state: plan.Crashed, reason: "RunnerCrashed", also: func(t *testing.T, p plan.Plan) { assert.True(t, p.Outcome.Cause.Final) },
	}, {
		name:  "nor is a ready revision",
		given: func(s *scene) { s.serve("a"); s.empty("a"); twice(s) },
		state: plan.Crashed, reason: "RunnerCrashed",
	}, {
		name:  "until it is retried",
		given: func(s *scene) { twice(s); s.askForRetry() },
		state: plan.Attempting, does: []string{"a: Update v1 alone"}, reason: "Progressing",
	}, {
		name:  "or changed",
		given: func(s *scene) { twice(s); s.desire("v2", defaultRunner) },
		state: plan.Attempting, does: []string{"a: Update v2"}, reason: "Progressing",
	}, {
		name:  "one that was only the busiest is not blamed",
		given: func(s *scene) { s.serve("a"); s.empty("a"); crash(s, "", true) },
		state: plan.Resuming, reason: "RunnerCrashed", also: wakesAfter(2 * time.Second),
	}, {
		name:  "serving clears the blame",
		given: func(s *scene) { s.serve("a"); twice(s) },
		state: plan.Serving, does: []string{"record Blame v1 0"},
	}})
}

func TestR8OneReplicaWrites(t *testing.T) {
	run(t, []example{{
		name:  "a first revision boots on one",
		given: func(s *scene) { s.addPod("b", defaultRunner) },
		state: plan.Attempting, does: []string{"a: Update v1"}, reason: "Progressing",
	}, {
		name:  "which is not one that is ending",
		given: func(s *scene) { s.addPod("b", defaultRunner); s.pod("a").Ending = true },
		state: plan.Attempting, does: []string{"b: Update v1"}, reason: "Progressing",
	}, {
		name: "the others follow once it is committed, and nothing is undone until they have",
		given: func(s *scene) {
			s.serveTwice()
			s.empty("a")
			s.desire("v2", defaultRunner)
			s.serve("a")
			s.addObject("old", effects.Undoing)
		},
		state: plan.Promoting, does: []string{"b: Resume v2"}, reason: "Progressing", also: writer("v2@a", true),
	}, {
		name:  "another repairs drift when the writer is lost",
		given: func(s *scene) { s.serveTwice(); s.pod("a").outOfTouch = true },
		state: plan.Serving, also: writer("v1@b", true),
	}, {
		name: "of two attempts, one goes on",
		given: func(s *scene) {
			s.addPod("b", defaultRunner)
			s.attempt("a", runner.Initializing)
			s.attempt("b", runner.Initializing)
		},
		state: plan.Attempting, does: []string{"b: Drain v1@b"}, reason: "Progressing", also: writer("v1@a", true),
	}, {
		name: "an attempt that comes back after another has written is not committed",
		given: func(s *scene) {
			s.addPod("b", defaultRunner)
			s.attempt("a", runner.Ready)
			s.Head.Writer = s.attempt("b", runner.Initializing).ID
		},
		state: plan.Attempting, does: []string{"a: Drain v1@a"}, reason: "Progressing", also: writer("v1@b", true),
	}, {
		name: "nor after the one that it was to replace has been committed after all",
		given: func(s *scene) {
			s.addPod("b", defaultRunner)
			s.Head.Writer = "v1@a"
			s.attempt("b", runner.Initializing)
			require.NoError(t, ledger.Commit{Boot: "v1@a", Revision: &s.Desired.Settings}.Apply(s.Head))
			s.serve("a")
		},
		state: plan.Serving, does: []string{"b: Drain v1@b", "b: Resume v1"}, also: writer("v1@a", true),
	}, {
		name: "nor does it go on after another has begun the job",
		given: func(s *scene) {
			s.addPod("b", defaultRunner)
			s.attempt("a", runner.Initializing)
			job := ledger.Permit{Work: "work", Worker: plan.WorkerOf(defaultRunner, "b"), Instance: "b1"}
			s.pod("b").Report.Working = []string{job.Work}
			require.NoError(t, ledger.BeginJob{Boot: s.attempt("b", runner.RunningTargets).ID, Permit: job}.Apply(s.Head))
		},
		state: plan.Attempting, does: []string{"a: Drain v1@a"}, reason: "Progressing", also: writer("v1@b", true),
	}, {
		name: "a pod that is ending finishes a job",
		given: func(s *scene) {
			s.addPod("b", defaultRunner)
			s.pod("a").Ending = true
			s.attempt("a", runner.RunningTargets)
		},
		state: plan.Attempting, reason: "Progressing",
	}, {
		name:  "and hands over an attempt that has paused",
		given: func(s *scene) { s.addPod("b", defaultRunner); s.pod("a").Ending = true; s.failingAttempt("a") },
		state: plan.Holding, does: []string{"a: Drain v1@a"}, reason: "Progressing",
	}, {
		name:  "a replica that is down passes its clients on",
		given: func(s *scene) { _, onB := s.serveTwice(); fail(onB); s.listen("a") },
		state: plan.Serving, does: []string{"b: Assign peers ip-a"},
		also: func(t *testing.T, p plan.Plan) {
			assert.Contains(t, p.Outcome.Degraded, "fails in one of its runner's pods")
		},
	}})
}

// ownCron has the ledger name a pod for the ticks from some time on, and returns the duty that this reports.
func (s *scene) ownCron(pod string, from time.Duration) *runner.CronDuty {
	p := s.pod(pod)
	s.Head.Cron = &ledger.CronOwner{Worker: plan.WorkerOf(p.Runner, p.ID), From: epoch.Add(from)}
	p.Report.Assignment.Cron = runner.CronDuty{From: s.Head.Cron.From}
	return &p.Report.Assignment.Cron
}

func TestR8CronBelongsToOneReplica(t *testing.T) {
	scheduled := func(s *scene) {
		onA, onB := s.serveTwice()
		onA.HasCron, onB.HasCron = true, true
	}
	ending := func(s *scene) *runner.CronDuty {
		scheduled(s)
		s.pod("a").Ending = true
		return s.ownCron("a", -time.Hour)
	}
	run(t, []example{{
		name:  "the ledger names it first",
		given: scheduled,
		state: plan.Serving, does: []string{"record MoveCron to a from 0s"},
	}, {
		name:  "then it is told",
		given: func(s *scene) { scheduled(s); *s.ownCron("a", 0) = runner.CronDuty{} },
		state: plan.Serving, does: []string{"a: Assign cron from 0s"},
	}, {
		name:  "it need not be the writer",
		given: func(s *scene) { scheduled(s); s.ownCron("b", -time.Hour) },
		state: plan.Serving,
	}, {
		name:  "an owner that is ending is told when its duty ends",
		given: func(s *scene) { ending(s) },
		state: plan.Serving, does: []string{"a: Assign cron from -1h0m0s until 2s"},
	}, {
		name:  "the next begins where it says that it does",
		given: func(s *scene) { ending(s).Until = epoch.Add(3 * time.Second) },
		state: plan.Serving, does: []string{"record MoveCron to b from 3s"},
	}, {
		name:  "an owner that never heard of its duty is not told as it loses it",
		given: func(s *scene) { *ending(s) = runner.CronDuty{} },
		state: plan.Serving, does: []string{"record MoveCron to b from 0s"},
	}, {
		name:  "an owner that is out of touch may still be firing",
		given: func(s *scene) { ending(s); s.pod("a").outOfTouch = true; s.wait(time.Hour) },
		state: plan.Serving,
	}, {
		name:  "until its pod is gone",
		given: func(s *scene) { ending(s); s.pods = s.pods[1:] },
		state: plan.Serving, does: []string{"record MoveCron to b from 1s"},
	}, {
		name:  "a duty that had not begun passes on whole, since an earlier one lasts until then",
		given: func(s *scene) { scheduled(s); s.ownCron("a", 2*time.Second); s.pods = s.pods[1:] },
		state: plan.Serving, does: []string{"record MoveCron to b from 2s"},
	}})
}

func TestR9ABootThatWillNotStop(t *testing.T) {
	run(t, []example{{
		name:  "is abandoned after the timeout",
		given: func(s *scene) { s.update().Stop = runner.Drain; s.serve("a"); s.wait(timeout) },
		state: plan.Serving, does: []string{"a: Abandon v1@a"},
	}, {
		name:  "costs its runner a replacement, and holds up no attempt",
		given: func(s *scene) { b := s.attempt("a", runner.RunningTargets); b.Stop, b.Hung = runner.Drain, true },
		state: plan.Attempting, does: []string{"a: Update v1", "a: Replace"}, reason: "Progressing",
	}, {
		name:  "and no deletion",
		given: func(s *scene) { b := s.serve("a"); b.Stop, b.Hung = runner.Drain, true; s.delete() },
		state: plan.Gone, does: []string{"a: Forget", "a: Replace"}, reason: "Deleting",
	}})
}

func TestMovingToAnotherRunner(t *testing.T) {
	// v1 serves on the default runner, and v2 on the other.
	moved := func(s *scene) (former, present *runner.BootReport) {
		former = s.serve("a")
		s.Routed = plan.Routed{To: defaultRunner}
		s.desire("v2", otherRunner)
		s.addPod("x", otherRunner)
		return former, s.serve("x")
	}
	routed := func(s *scene) (former, present *runner.BootReport) {
		former, present = moved(s)
		s.listen("a", "x")
		s.Routed = plan.Routed{To: otherRunner, Since: s.Now}
		return former, present
	}
	run(t, []example{{
		name:  "takes both for a while",
		given: func(s *scene) { s.serve("a"); s.desire("v2", otherRunner) },
		state: plan.Holding, reason: "Progressing", also: needs(defaultRunner, otherRunner),
	}, {
		name:  "the Service stays until a pod of the new one is ready",
		given: func(s *scene) { moved(s); s.listen("a", "x"); s.pod("x").Routed = false },
		state: plan.Promoting, reason: "Progressing", also: routes(&plan.Route{To: defaultRunner, Ports: httpPort}),
	}, {
		name:  "then it follows",
		given: func(s *scene) { moved(s); s.listen("a", "x") },
		state: plan.Promoting, reason: "Progressing", also: routes(&plan.Route{To: otherRunner, Ports: httpPort}),
	}, {
		name:  "the old one lingers",
		given: func(s *scene) { routed(s) },
		state: plan.Promoting, reason: "Progressing", also: wakesAfter(runner.Linger),
	}, {
		name:  "and then drains",
		given: func(s *scene) { routed(s); s.wait(runner.Linger) },
		state: plan.Promoting, does: []string{"a: Drain v1@a"}, reason: "Progressing",
	}, {
		name:  "and forgets the application",
		given: func(s *scene) { routed(s); s.pod("a").boots = nil },
		state: plan.Serving, does: []string{"a: Forget"}, also: needs(otherRunner),
	}, {
		name:  "one without ports also goes on until the new one serves",
		given: func(s *scene) { moved(s); s.empty("x") },
		state: plan.Resuming, does: []string{"x: Resume v2"}, reason: "RunnerUnavailable",
	}, {
		name: "it hands its cron duty over first",
		given: func(s *scene) {
			former, present := moved(s)
			former.HasCron, present.HasCron = true, true
			s.ownCron("a", 0)
		},
		state: plan.Promoting, does: []string{"a: Assign cron from 0s until 2s"}, reason: "Progressing",
	}, {
		name:  "unless the new revision has no schedule",
		given: func(s *scene) { former, _ := moved(s); former.HasCron = true; s.ownCron("a", 0) },
		state: plan.Promoting, does: []string{"a: Drain v1@a"}, reason: "Progressing",
	}, {
		name:  "a Service is kept while its ports are unknown",
		given: func(s *scene) { s.serve("a"); s.pod("a").outOfTouch = true },
		state: plan.Resuming, reason: "RunnerUnavailable", also: routes(nil),
	}})
}

func TestVerdictsOnPods(t *testing.T) {
	// The pod "b" is new, and replaces "a".
	replacing := func(s *scene) (onB *runner.BootReport) {
		_, onB = s.serveTwice()
		s.pod("a").Current, s.pod("b").Routed = false, false
		return onB
	}
	ending := func(s *scene) {
		s.serveTwice()
		s.pod("a").Ending = true
	}
	for _, test := range []struct {
		name  string
		given func(*scene)
		pod   string
		want  fleet.Verdict
	}{
		{"a new pod is not ready while it boots", func(s *scene) { replacing(s).Promoted = false }, "b", fleet.Verdict{Pauses: true, Spare: true}},
		{"but once it serves", func(s *scene) { replacing(s) }, "b", fleet.Verdict{Settled: true, Spare: true}},
		{"a failure there pauses the rollout", func(s *scene) { fail(replacing(s)) }, "b", fleet.Verdict{Settled: true, Pauses: true, Spare: true}},
		{"unless the old pod fails too", func(s *scene) { fail(replacing(s)); s.empty("a"); fail(s.resume("a")) }, "b", fleet.Verdict{Settled: true, Spare: true}},
		{"a pod may go once another is ready", ending, "a", fleet.Verdict{Settled: true, Spare: true}},
		{"and not before", func(s *scene) { ending(s); s.pod("b").Routed = false }, "a", fleet.Verdict{Settled: true}},
		{"nor while it is at work", func(s *scene) { ending(s); s.work("a", "") }, "a", fleet.Verdict{Settled: true}},
		{"it waits for no other in a namespace that is being deleted", func(s *scene) {
			s.serve("a")
			s.pod("a").Ending, s.NamespaceLeaving = true, true
		}, "a", fleet.Verdict{Settled: true, Spare: true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene()
			test.given(s)
			verdicts := map[string]fleet.Verdict{}
			for _, verdict := range s.plan().Verdicts {
				verdicts[verdict.Replica.ID] = verdict.Verdict
			}
			assert.Contains(t, verdicts, test.pod)
			assert.Equal(t, test.want, verdicts[test.pod])
		})
	}
}

func TestAPodThatHasYetToBeToldWhatToBootGetsNoVerdict(t *testing.T) {
	s := newScene()
	s.serve("a")
	s.addPod("b", defaultRunner)
	assert.Empty(t, s.plan().Verdicts)
}
