package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// undoing has a deletion recorded as begun, with one action left.
func (s *scene) undoing() *effects.Record {
	s.delete()
	s.Head.Deleting = true
	return s.addAction("hook", effects.Undoing)
}

func TestDeletion(t *testing.T) {
	run(t, []example{{
		name:  "it serves until its dependents are gone",
		given: func(s *scene) { s.update(); s.failingAttempt("a"); s.delete(); s.Dependents = []string{"web"} },
		state: plan.AwaitingDependents, does: []string{"a: Drain v2@a"}, reason: "Deleting", also: says("web"),
	}, {
		name:  "then its boots stop, and none may write",
		given: func(s *scene) { s.serve("a"); s.addAction("hook", effects.Done); s.delete() },
		state: plan.Stopping, does: []string{"a: Drain v1@a"}, reason: "Deleting", also: writer("", false),
	}, {
		name: "a dependent that comes after that does not bring it back",
		given: func(s *scene) {
			s.serve("a").Stop = runner.Drain
			s.delete()
			s.wait(0)
			s.Dependents = []string{"web"}
		},
		state: plan.Stopping, reason: "Deleting",
	}, {
		name:  "it is recorded before any inverse runs, and keeps the runner for them",
		given: func(s *scene) { s.addAction("hook", effects.Done); s.delete() },
		state: plan.Undoing, does: []string{"record BeginDeletion"}, reason: "Deleting", also: needs(defaultRunner),
	}, {
		name:  "then they run",
		given: func(s *scene) { s.undoing() },
		state: plan.Undoing, does: []string{"sweep on a"}, reason: "Deleting",
	}, {
		name:  "suspension does not hold them up",
		given: func(s *scene) { s.undoing(); s.suspend() },
		state: plan.Undoing, does: []string{"sweep on a"}, reason: "Deleting",
	}, {
		name:  "a refusal is named",
		given: func(s *scene) { s.undoing().Refusal = "403" },
		state: plan.Undoing, does: []string{"sweep on a"}, reason: "InverseRefused", also: says("undoing hook failed: 403"),
	}, {
		name:  "a dedicated application waits for its pods",
		given: func(s *scene) { s.desire("v1", dedicatedRunner); s.addPod("own", dedicatedRunner); s.delete() },
		state: plan.Releasing, reason: "Deleting", also: needs(),
	}, {
		name: "until the timeout",
		given: func(s *scene) {
			s.desire("v1", dedicatedRunner)
			s.addPod("own", dedicatedRunner)
			s.delete()
			s.wait(timeout)
		},
		state: plan.Gone, reason: "Deleting",
	}, {
		name:  "in the end its runners forget it",
		given: func(s *scene) { s.pod("a").Report.App = "shop"; s.delete() },
		state: plan.Gone, does: []string{"a: Forget"}, reason: "Deleting",
	}, {
		name:  "it is not gone while a boot may be on its way",
		given: func(s *scene) { s.pod("a").Behind = true; s.delete() },
		state: plan.Stopping, reason: "Deleting",
	}, {
		name:  "nor while its ledger cannot be read",
		given: func(s *scene) { s.Head = nil; s.delete() },
		state: plan.Blocked, reason: "Deleting",
	}, {
		name:  "nor if that was lost",
		given: func(s *scene) { s.Head.Lost = true; s.delete() },
		state: plan.Undoing, reason: "InverseRefused", also: says("its ledger was lost"),
	}})
}

func TestOrphaning(t *testing.T) {
	orphan := func(s *scene) {
		s.App.Spec.DeletionPolicy = v1alpha1.Orphan
		s.delete()
	}
	run(t, []example{{
		name: "waits for no work",
		given: func(s *scene) {
			s.attempt("a", runner.Initializing)
			s.addAction("hook", effects.Pending)
			s.work("a", "hook")
			orphan(s)
		},
		state: plan.Stopping, does: []string{"a: Abandon v1@a", "record DropPermits"}, reason: "Deleting",
	}, {
		name:  "ends a round that undoes",
		given: func(s *scene) { s.undoing(); s.Sweeping = &plan.Policy{}; orphan(s) },
		state: plan.Undoing, does: []string{"end the sweep"}, reason: "Deleting",
	}, {
		name:  "works without a ledger",
		given: func(s *scene) { s.Head = nil; orphan(s) },
		state: plan.Gone, reason: "Deleting",
	}, {
		name:  "and with one that cannot be written",
		given: func(s *scene) { s.addAction("hook", effects.Done); s.LedgerFailed = true; orphan(s) },
		state: plan.Gone, reason: "Deleting",
	}})
}

func TestR10DeletionLetsAnActionInFlightEnd(t *testing.T) {
	acting := func(s *scene) {
		s.attempt("a", runner.Initializing).Stop = runner.Drain
		s.addAction("hook", effects.Pending)
		s.work("a", "hook")
		s.delete()
	}
	run(t, []example{{
		name:  "before anything is undone",
		given: acting,
		state: plan.Stopping, reason: "Deleting", also: says("waiting for hook to end"),
	}, {
		name:  "for the timeout at most",
		given: func(s *scene) { acting(s); s.wait(timeout) },
		state: plan.Stopping, does: []string{"a: Interrupt v1@a"}, reason: "Deleting",
	}, {
		name:  "or until its permit has run out",
		given: func(s *scene) { acting(s); s.pod("a").outOfTouch = true },
		state: plan.Undoing, does: []string{"record BeginDeletion"}, reason: "RunnerUnavailable", also: wakesAfter(permit + runner.PermitMargin),
	}})
}

func TestR11DeletingNeedsARunnerOnlyForAnAction(t *testing.T) {
	run(t, []example{{
		name:  "not for an empty ledger",
		given: func(s *scene) { s.pods = nil; s.delete() },
		state: plan.Gone, reason: "Deleting", also: needs(),
	}, {
		name: "not for objects",
		given: func(s *scene) {
			s.pods = nil
			s.delete()
			s.Head.Deleting = true
			s.addObject("settings", effects.Undoing)
		},
		state: plan.Undoing, does: []string{"sweep"}, reason: "Deleting", also: needs(),
	}, {
		name:  "not for Orphan",
		given: func(s *scene) { s.pods = nil; s.undoing(); s.App.Spec.DeletionPolicy = v1alpha1.Orphan },
		state: plan.Undoing, does: []string{"sweep"}, reason: "Deleting", also: needs(),
	}, {
		name:  "one that cannot run is named",
		given: func(s *scene) { s.pods = nil; s.undoing(); s.trouble[defaultRunner] = "over quota" },
		state: plan.Undoing, does: []string{"sweep"}, reason: "RunnerUnavailable", also: says("undoing its actions takes a runner: over quota"),
	}, {
		name: "the spec's stands in for it",
		given: func(s *scene) {
			s.serve("a")
			s.pods, s.trouble[defaultRunner] = nil, "over quota"
			s.desire("v2", otherRunner)
			s.addPod("x", otherRunner)
			s.undoing()
		},
		state: plan.Undoing, does: []string{"sweep on x"}, reason: "Deleting", also: needs(otherRunner),
	}, {
		name: "a dedicated one gets a pod though it is scaled to zero",
		given: func(s *scene) {
			s.desire("v1", dedicatedRunner)
			s.App.Spec.Dedicated.Replicas = new(int32(0))
			s.undoing()
		},
		state: plan.Undoing, does: []string{"sweep"}, reason: "Deleting", also: func(t *testing.T, p plan.Plan) {
			assert.True(t, p.Wants[dedicatedRunner].ForUndo)
			assert.NotNil(t, p.Wants[dedicatedRunner].Pods)
		},
	}})
}

func TestDeletionWithItsNamespace(t *testing.T) {
	standIn := defaultRunner
	standIn.Undoing = true
	leaving := func(s *scene) {
		s.pods, s.NamespaceLeaving, s.StandIn = nil, true, true
		s.undoing()
	}
	run(t, []example{{
		name:  "a stand-in undoes its actions",
		given: leaving,
		state: plan.Undoing, does: []string{"sweep"}, reason: "Deleting", also: needs(standIn),
	}, {
		name:  "each inverse gets one try, even after the timeout",
		given: func(s *scene) { leaving(s); s.addPod("stand-in", standIn); s.Now = s.Now.Add(time.Hour) },
		state: plan.Undoing, does: []string{"sweep on stand-in"}, reason: "Deleting",
	}, {
		name:  "what is left then is recorded as abandoned",
		given: func(s *scene) { leaving(s); s.wait(timeout); s.Swept.Complete = true },
		state: plan.Undoing, does: []string{"record Abandon"}, reason: "Deleting",
	}, {
		name:  "and holds the namespace no longer",
		given: func(s *scene) { leaving(s); s.wait(timeout); s.Swept.Complete, s.Head.Abandoned = true, true },
		state: plan.Gone, reason: "Deleting",
	}, {
		name:  "nor does a stand-in that never starts",
		given: func(s *scene) { leaving(s); s.wait(2 * time.Minute) },
		state: plan.Undoing, does: []string{"record Abandon"}, reason: "Deleting",
	}})
}
