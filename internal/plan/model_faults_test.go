package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// A model that cannot fail shows nothing. Each fault here has plan.Make overlook something in its
// snapshot, or spoils what it returns.
func TestTheModelCatchesPlantedFaults(t *testing.T) {
	withHead := func(change func(*ledger.Head)) func(*plan.Snapshot) {
		return func(s *plan.Snapshot) {
			s.Head = s.Head.Clone()
			change(s.Head)
		}
	}
	for _, fault := range []struct {
		name   string
		before func(*plan.Snapshot)
		after  func(*plan.Snapshot, *plan.Plan)
		breaks string
	}{{
		name:   "a permit is not waited for",
		before: func(s *plan.Snapshot) { s.Permit = -runner.PermitMargin },
		breaks: "R5, R10: nothing repeats or undoes work that is under way",
	}, {
		name:   "the result of a job is overlooked",
		before: withHead(func(h *ledger.Head) { h.Job = nil }),
		breaks: "a finished job does not run again",
	}, {
		name:   "what an attempt has changed is overlooked",
		before: withHead(func(h *ledger.Head) { h.Unsettled = false }),
		breaks: "an older revision does not write over an attempt",
	}, {
		name:   "crashes are overlooked",
		before: withHead(func(h *ledger.Head) { h.Crashes = nil }),
		breaks: "it does not converge: the desired revision has not failed for good",
	}, {
		name: "a pod that is out of touch counts as gone",
		before: func(s *plan.Snapshot) {
			for i, view := range s.Views {
				s.Views[i].Places = slices.DeleteFunc(view.Places, func(p fleet.Place) bool {
					return !slices.ContainsFunc(view.Replicas, func(r fleet.Replica) bool { return r.ID == p.ID })
				})
			}
		},
		breaks: "R8: no tick belongs to two replicas",
	}, {
		name: "a sweep does not wait for a drain",
		after: func(s *plan.Snapshot, p *plan.Plan) {
			if s.Head.Undoing() && s.Sweeping == nil && p.Sweep == nil && p.State == plan.Serving && !p.Waiting && !s.App.Spec.Suspend {
				p.Sweep = &plan.Sweep{}
			}
		},
		breaks: "nothing is undone that a serving or draining revision uses",
	}, {
		name: "a deletion does not wait for its inverses",
		after: func(_ *plan.Snapshot, p *plan.Plan) {
			if p.State == plan.Undoing {
				p.State = plan.Gone
			}
		},
		breaks: "after a deletion no effect is left",
	}, {
		name:   "time alone calls for no plan",
		after:  func(_ *plan.Snapshot, p *plan.Plan) { p.WakeAt = time.Time{} },
		breaks: "it does not converge: the desired revision is not ready",
	}} {
		t.Run(fault.name, func(t *testing.T) {
			faulty := func(s *plan.Snapshot) plan.Plan {
				if fault.before != nil {
					fault.before(s)
				}
				made := plan.Make(s)
				if fault.after != nil {
					fault.after(s, &made)
				}
				return made
			}
			for seed := range uint64(5000) {
				if newModel(seed, faulty).live() == fault.breaks {
					return
				}
			}
			assert.Fail(t, "no history broke the rule", fault.breaks)
		})
	}
}
