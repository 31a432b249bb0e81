package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// want asks for a revision's runner. A dedicated one gets the pods of the revision that is asked for last.
func (d *draft) want(placed Placed) {
	want := d.Wants[placed.On]
	switch {
	case !placed.On.Dedicated:
	case placed.Pods != nil && (placed.ID != "" || d.Head == nil || placed.On.Undoing || d.App.DeletionTimestamp != nil):
		want.Pods = &placed
	case !want.Needed && len(d.view(placed.On).Places) == 0:
		// A spec that does not resolve gets no pods of its own.
		return
	}
	want.Needed = true
	d.Wants[placed.On] = want
}

// useRunners keeps every runner that still has something of the application, and looks at the others
// that it has to do with.
func (d *draft) useRunners() {
	for _, key := range Concerned(d.Snapshot) {
		if _, wanted := d.Wants[key]; !wanted {
			d.Wants[key] = Want{}
		}
	}
	for _, replica := range d.replicas {
		want := d.Wants[replica.Runner]
		isInUse := len(replica.Report.Boots) > 0 || len(replica.Report.Working) > 0
		if isInUse && d.State != Releasing && d.State != Gone {
			want.Needed = true
			d.Wants[replica.Runner] = want
		}
	}
	// Until it is known what runs there, a runner must not be taken for unused.
	for _, view := range d.Views {
		if want, used := d.Wants[view.Key]; used && !view.Known && len(view.Places) > 0 {
			want.Needed = true
			d.Wants[view.Key] = want
		}
	}
}

// judge gives the application's say on when each replica may become ready, or go.
func (d *draft) judge() {
	for _, replica := range d.replicas {
		others := filter(d.replicasOf(replica.Runner), func(r *fleet.Replica) bool { return r != replica && !r.Ending })
		hasClients := func(r *fleet.Replica) bool {
			return d.firstBoot(func(b *boot) bool { return b.replica == r && b.Serves() && !b.Job }) != nil
		}
		current := d.currentOn(replica)
		duty := replica.Report.Assignment.Cron
		isAtWork := len(replica.Report.Working) > 0 && d.firstBoot(func(b *boot) bool { return b.replica == replica && b.Hung }) == nil
		isWanted := d.view(replica.Runner).Wanted > 0 && !d.NamespaceLeaving
		// A pod in which the application fails takes no clients over, but once all are ready none better will come.
		routed := filter(others, func(r *fleet.Replica) bool { return r.Routed })
		isReplaced := slices.ContainsFunc(routed, hasClients) || len(routed) >= int(d.view(replica.Runner).Wanted)
		hasDuty := !duty.From.IsZero() && duty.Until.IsZero() && d.hasCron() && slices.ContainsFunc(others, d.serves)
		d.Verdicts = append(d.Verdicts, Verdict{Replica: *replica, Verdict: fleet.Verdict{
			Settled: current == nil || current.Serves() || current.Problem != nil,
			Pauses: replica.Current && replica.Runner == d.Ready.On && !hasClients(replica) &&
				slices.ContainsFunc(others, func(r *fleet.Replica) bool { return !r.Current && hasClients(r) }),
			Spare: !isAtWork && !hasDuty && (!isWanted || !hasClients(replica) || isReplaced),
		}})
	}
}

// route leads the Service to the ready revision's runner, once clients can be served there.
func (d *draft) route() {
	_, target := d.target()
	to := d.Ready.On
	if d.head.Ready == "" {
		to = target.On
	}
	isRouted := slices.ContainsFunc(d.serving, func(b *boot) bool { return b.replica.Routed })
	if former := d.firstBoot(func(b *boot) bool { return b.Serves() && b.replica.Runner != to }); former != nil && !isRouted {
		to = former.replica.Runner
	}
	ports := d.portsOf(to)
	// Ports that are merely unknown must not count as none. A Service that is made again loses its
	// address and its type.
	isIdle := (d.head.ReadyIsJob || d.State == RolledBack && d.head.Ready == "") && d.attempt == nil
	if len(ports) > 0 || len(d.serving) > 0 || isIdle {
		d.Route = &Route{To: to, Ports: ports}
	}
}

// portsOf returns the ports that the application listens on in a runner, in order. Replicas that serve have the first word.
func (w *world) portsOf(key fleet.Key) (ports []runner.Port) {
	replicas := w.replicasOf(key)
	slices.SortStableFunc(replicas, func(a, b *fleet.Replica) int { return rankOf(w.serves(b)) - rankOf(w.serves(a)) })
	for _, replica := range replicas {
		for _, port := range replica.Report.Ports {
			if port.Forwarded || slices.ContainsFunc(ports, func(p runner.Port) bool { return p.Port == port.Port }) {
				continue
			}
			if slices.ContainsFunc(ports, func(p runner.Port) bool { return p.Name == port.Name }) {
				port.Name = "port-" + strconv.Itoa(int(port.Port))
			}
			ports = append(ports, port)
		}
	}
	slices.SortFunc(ports, func(a, b runner.Port) int { return cmp.Compare(a.Port, b.Port) })
	return ports
}
