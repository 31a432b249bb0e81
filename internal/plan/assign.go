package plan

import (
	"slices"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/runner"
)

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

// peersOf returns the addresses of the other replicas that serve the ready revision. As in a Service,
// those that are ending count only if there is no other, so that they get no clients as they stop.
func (w *world) peersOf(replica *fleet.Replica) (peers []string) {
	others := filter(w.serving, func(b *boot) bool {
		return b.replica != replica && b.replica.Runner == replica.Runner && b.replica.IP != "" && len(b.replica.Report.Ports) > 0
	})
	if staying := filter(others, func(b *boot) bool { return !b.replica.Ending }); len(staying) > 0 {
		others = staying
	}
	for _, b := range others {
		peers = append(peers, b.replica.IP)
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

// portsToForward returns the ports on which a replica's peers, which must exist, listen themselves.
func (w *world) portsToForward(replica *fleet.Replica) []runner.Port {
	peer := w.serving[slices.IndexFunc(w.serving, func(b *boot) bool { return b.replica != replica })]
	return filter(peer.replica.Report.Ports, func(p runner.Port) bool { return !p.Forwarded })
}
