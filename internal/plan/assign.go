package plan

import (
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/runner"
)

// handoverTime is how far ahead a replica's cron duty ends, so that the next has heard of its own by then.
const handoverTime = 2 * time.Second

// assign tells each replica its part, and has those forget the application that have none. These orders
// go first, so that a new boot starts with the right ones.
func (d *draft) assign() {
	var orders []Order
	yielding := d.passCron()
	for _, replica := range d.replicas {
		has := replica.Report.Assignment
		if !slices.Contains(d.occupied, replica.Instance) && len(replica.Report.Boots) == 0 {
			if replica.Report.App != "" && !replica.Report.Forgotten && len(replica.Report.Working) == 0 && d.Sweeping == nil && d.Sweep == nil {
				orders = append(orders, Order{Replica: *replica, Forget: true})
			}
			continue
		}
		wanted := runner.Assignment{Files: d.Files, Cron: d.dutyOf(replica, yielding), Peers: d.peersOf(replica)}
		if len(wanted.Peers) > 0 {
			wanted.Ports = d.portsToForward(replica)
		}
		if wanted.Files != has.Files || !slices.Equal(wanted.Peers, has.Peers) || !slices.Equal(wanted.Ports, has.Ports) ||
			!wanted.Cron.From.Equal(has.Cron.From) || !wanted.Cron.Until.Equal(has.Cron.Until) {
			orders = append(orders, Order{Replica: *replica, Assign: &wanted})
		}
	}
	d.Orders = append(orders, d.Orders...)
}

// peersOf returns the addresses of the other replicas that serve the ready revision.
func (w *world) peersOf(replica *fleet.Replica) (peers []string) {
	for _, b := range w.serving() {
		if b.replica != replica && b.replica.Runner == replica.Runner && b.replica.IP != "" && len(b.replica.Report.Ports) > 0 {
			peers = append(peers, b.replica.IP)
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

func (w *world) hasCron() bool {
	return w.firstBoot(func(b *boot) bool { return b.HasCron && b.Stop == 0 }) != nil
}

// passCron sees to it that the ledger names a fit replica for cron ticks. It returns the owner if that
// is to end its duty first.
//
// A handover takes three steps: the owner is told when its duty ends, it reports that it has heard, and
// only then does the ledger name the next, from that time on. An owner that is out of touch keeps its
// duty for as long as its pod exists, since it may be firing.
func (d *draft) passCron() (yielding *fleet.Replica) {
	heir := d.cronHeir()
	if heir == nil {
		return nil
	}
	move := ledger.MoveCron{Worker: WorkerOf(heir.Runner, heir.ID), From: d.Now}
	if d.head.Cron == nil {
		d.record(move)
		return nil
	}
	place, owner := d.find(d.head.Cron.Worker)
	switch {
	case place == nil:
		// Its last tick may have been due a little after now, by its own clock.
		move.From = d.Now.Add(time.Second)
		d.record(move)
	case owner == nil || owner == heir || !owner.Ending && d.serves(owner) || !d.serves(heir) && d.head.Ready != "":
	case owner.Report.Assignment.Cron.From.IsZero():
		d.record(move)
	case owner.Report.Assignment.Cron.Until.IsZero():
		return owner
	default:
		move.From = owner.Report.Assignment.Cron.Until
		d.record(move)
		return owner
	}
	return nil
}

// cronHeir returns the replica that would get the duty now, or nil if there is no schedule to fire.
func (d *draft) cronHeir() *fleet.Replica {
	fits := func(b *boot) bool { return b.HasCron && b.Stop == 0 && !b.replica.Ending }
	if keeper := d.keeper(); keeper != nil && keeper.Serves() && fits(keeper) {
		return keeper.replica
	}
	for _, holds := range []func(*boot) bool{
		func(b *boot) bool { return d.isCurrent(b) && b.Serves() }, d.isCurrent, func(b *boot) bool { return b == d.attempt },
	} {
		if b := d.firstBoot(func(b *boot) bool { return fits(b) && holds(b) }); b != nil {
			return b.replica
		}
	}
	return nil
}

func (d *draft) dutyOf(replica, yielding *fleet.Replica) runner.CronDuty {
	duty := replica.Report.Assignment.Cron
	switch {
	case replica != yielding && d.head.Cron != nil && d.head.Cron.Worker == WorkerOf(replica.Runner, replica.ID):
		return runner.CronDuty{From: d.head.Cron.From}
	case duty.From.IsZero() || !duty.Until.IsZero():
	case replica == yielding:
		duty.Until = d.Now.Add(handoverTime)
	default:
		duty.Until = d.Now
	}
	return duty
}

// portsToForward returns the ports on which a replica's peers listen themselves.
func (w *world) portsToForward(replica *fleet.Replica) []runner.Port {
	peer := w.firstBoot(func(b *boot) bool { return w.isCurrent(b) && b.Serves() && b.replica != replica })
	return filter(peer.replica.Report.Ports, func(p runner.Port) bool { return !p.Forwarded })
}
