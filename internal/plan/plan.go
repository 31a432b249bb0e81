// Package plan decides what to do about an application. [Make] is a pure function from a [Snapshot] to a
// named [State], the actions that lead on from it, and what status is to say.
//
// A plan is made afresh from what is in the ledger and what runners report. So a manager can take over
// at any point, and no action needs to be remembered: if one fails, the next plan has it again.
package plan

import (
	"slices"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// State is where an application stands. docs/architecture.md has the diagram.
type State string

// The states of an application that is not being deleted. In all but Blocked, the ready revision is
// kept serving, whatever becomes of the desired one.
const (
	// Blocked is for a ledger that cannot be read. Nothing is started or stopped.
	Blocked State = "Blocked"
	// Holding has a revision to attempt, and something in its way: its sources, its dependencies,
	// `suspend`, its runner, or work that has to end first.
	Holding State = "Holding"
	// Attempting boots the desired revision on one replica, which writes.
	Attempting State = "Attempting"
	// Promoting makes an attempt that is ready the ready revision, and then the one that every replica serves.
	Promoting State = "Promoting"
	// Resuming is for a ready revision that nothing serves, as after a runner's restart.
	Resuming State = "Resuming"
	// Serving has the desired revision ready.
	Serving State = "Serving"
	// Finished is for a job whose targets have run to their end, well or badly.
	Finished State = "Finished"
	// RollingBack takes back a revision that has timed out, and RolledBack waits for a change.
	RollingBack State = "RollingBack"
	RolledBack  State = "RolledBack"
	// Crashed is for a revision that keeps ending its runner. It waits for a change, or a retry.
	Crashed State = "Crashed"
)

// The states of a deletion, in order.
const (
	// AwaitingDependents keeps serving, since their inverses may call the application.
	AwaitingDependents State = "AwaitingDependents"
	// Stopping unwinds the boots.
	Stopping State = "Stopping"
	// Undoing runs the inverses of the durable effects.
	Undoing State = "Undoing"
	// Releasing waits for a dedicated application's pods to drain.
	Releasing State = "Releasing"
	// Gone lets the finalizer come off.
	Gone State = "Gone"
)

// Plan is what follows from a snapshot.
type Plan struct {
	State State
	// Waiting is set while a runner has yet to report, or an attempt cannot be judged. Such a plan has no
	// orders, no change and no sweep.
	Waiting bool

	// Writer is the one boot that may change durable effects, if any. Repairs lets it repair drift too.
	Writer  string
	Repairs bool
	// Orders hold whether or not the change can be recorded. It comes after them, and calls for a new plan.
	Orders []Order
	Change ledger.Change
	// Sweep starts a round of inverses, and EndSweep cancels the one under way.
	Sweep    *Sweep
	EndSweep bool
	// Warnings are Events of the reason RunnerCrashed.
	Warnings []string

	// Wants has every runner that the application has to do with.
	Wants    map[fleet.Key]Want
	Verdicts []Verdict
	// Route is nil to leave the Service as it is.
	Route *Route

	Outcome Outcome
	// Ledger is the head that the plan was made from, or nil.
	Ledger *ledger.Head
	Memory Memory
	// WakeAt is when time alone calls for another plan, or zero.
	WakeAt time.Time

	snapshot *Snapshot
}

// Order is one command for a replica. One of the fields after Replica is set.
type Order struct {
	Replica fleet.Replica

	// Boot lacks the revision's archive, and the records.
	Boot    *runner.Boot
	Retry   string
	Promote *runner.Promotion
	Stop    *runner.Stopping
	Assign  *runner.Assignment
	Forget  bool
	// Replace asks for a new process.
	Replace bool
}

// Sweep is a round of inverses.
type Sweep struct {
	Policy
	// InUse are the effects that a process effect which refuses to unwind may still need.
	InUse []string
	// Replica undoes actions. Without one, they are left for a later round.
	Replica *fleet.Replica
}

// Want is what an application wants of a runner.
type Want struct {
	Needed bool
	// Pods is the revision that a dedicated runner's pods are to be made for, or nil to leave them as they are.
	Pods *Placed
	// ForUndo asks for a pod even if the application is scaled to zero.
	ForUndo bool
}

// Verdict is the application's say on one replica.
type Verdict struct {
	Replica fleet.Replica
	fleet.Verdict
}

// Route is where the Service is to lead. Without ports there is to be none.
type Route struct {
	To    fleet.Key
	Ports []runner.Port
}

// Make returns the plan for a snapshot.
func Make(s *Snapshot) Plan {
	d := &draft{world: survey(s), Plan: Plan{Memory: s.Memory, Wants: map[fleet.Key]Want{}, Ledger: s.Head, snapshot: s}}
	d.watchClock()
	switch {
	case s.App.DeletionTimestamp != nil:
		d.planDeletion()
	case s.Head == nil:
		d.State = Blocked
		d.want(s.Desired)
	default:
		d.planRollout()
	}
	d.useRunners()
	d.Outcome = d.outcome()
	d.Waiting = d.isBehind() || d.cannotJudgeAttempt()
	if d.Waiting {
		d.postpone()
	} else if len(d.Orders) == 0 && d.Change == nil {
		d.judge()
	}
	return d.Plan
}

// postpone takes the actions out of a plan. Its memory keeps only what it has seen, and nothing of what
// it would have done.
func (d *draft) postpone() {
	d.Orders, d.Change, d.Sweep, d.Warnings = nil, nil, nil, nil
	clock, missing := d.Memory.Clock, d.Memory.Missing
	d.Memory = d.Snapshot.Memory
	d.Memory.Clock, d.Memory.Missing = clock, missing
}

// draft is a plan that is being made. Its steps only add to it.
type draft struct {
	*world
	Plan
	// poked is set when there is reason to try everything again now.
	poked bool
	// obstacle is why the state is Holding or Crashed, or what a deletion waits for.
	obstacle *runner.Problem
	// attempt is the boot that goes on towards the desired revision, or back to the ready one.
	attempt *boot
	// occupied are the instances of the replicas that are to have a boot.
	occupied []string
}

// record asks for a change, unless there is one already. The next plan then asks again.
func (d *draft) record(change ledger.Change) {
	if d.Change == nil {
		d.Change = change
	}
}

func (d *draft) order(order Order) { d.Orders = append(d.Orders, order) }

// await reports whether a moment is still to come, and then asks for a plan at that time.
func (p *Plan) await(moment time.Time) bool {
	if !moment.After(p.snapshot.Now) {
		return false
	}
	if p.WakeAt.IsZero() || moment.Before(p.WakeAt) {
		p.WakeAt = moment
	}
	return true
}

// stop does nothing to a boot that is being stopped as firmly already.
func (d *draft) stop(b *boot, how runner.StopMode) {
	if b.Stop < how && !d.isStopping(b, how) {
		d.order(Order{Replica: *b.replica, Stop: &runner.Stopping{Boot: b.ID, How: how}})
	}
}

func (d *draft) isStopping(b *boot, how runner.StopMode) bool {
	return b.Stop >= how || slices.ContainsFunc(d.Orders, func(o Order) bool { return o.Stop != nil && o.Stop.Boot == b.ID && o.Stop.How >= how })
}

// start orders a boot, and returns its id.
func (d *draft) start(on *fleet.Replica, order runner.Boot) string {
	order.ID = d.Nonce + "-" + strconv.Itoa(len(d.Orders))
	order.Alone = d.isSuspected(order.Revision)
	d.order(Order{Replica: *on, Boot: &order})
	d.occupied = append(d.occupied, on.Instance)
	return order.ID
}
