package plan

import (
	"slices"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// keepReady has every replica of its runner serve the ready revision, whatever has become of the spec,
// and stops the boots that this makes unnecessary.
func (d *draft) keepReady() {
	if d.head.Ready != "" {
		d.want(d.Ready)
	}
	for _, b := range d.bootsWhere(func(b *boot) bool { return b.Stop == 0 && !b.IsAttempt() }) {
		if d.isUnnecessary(b) {
			d.stop(b, runner.Drain)
		}
	}
	if !d.readyNeedsBoot() {
		return
	}
	for _, replica := range d.replicasOf(d.Ready.On) {
		d.occupied = append(d.occupied, replica.Instance)
		if d.needsResuming(replica) {
			d.start(replica, runner.Boot{Revision: d.head.Ready, Purpose: runner.Resume, Basis: d.head.ReadyBasis(), Finished: d.readyResult()})
		}
	}
	if d.head.CrashesOf(d.head.Ready, "").Count > 0 && len(d.serving) > 0 {
		d.record(ledger.Blame{Revision: d.head.Ready})
	}
}

// readyResult returns what stands for the targets of a ready revision that is a job.
func (w *world) readyResult() *runner.JobResult {
	switch job := w.head.Job; {
	case !w.head.ReadyIsJob:
		return nil
	case job != nil && job.Spec == w.Ready.Spec && job.Failure == "":
		return &runner.JobResult{Resources: job.Resources}
	}
	return &runner.JobResult{}
}

// isUnnecessary is asked of boots that resume or have been promoted.
func (d *draft) isUnnecessary(b *boot) bool {
	switch {
	case !d.readyNeedsBoot():
		return true
	case d.isCurrent(b):
		return false
	case !b.Promoted:
		return true
	case b.replica.Runner != d.Ready.On:
		return d.hasMovedOn(b.replica)
	}
	// A replica whose new boot has failed passes its clients on, rather than serve another revision than its peers.
	next := d.currentOn(b.replica)
	isLeftBehind := next != nil && next.Problem != nil || next == nil && b.replica.Ending
	return isLeftBehind && len(d.peersOf(b.replica)) > 0 && len(b.replica.Report.Assignment.Peers) > 0
}

// hasMovedOn reports whether a replica of the runner that the application has left can stop serving.
func (d *draft) hasMovedOn(former *fleet.Replica) bool {
	duty := former.Report.Assignment.Cron
	switch {
	case d.Ready.ID == "":
		// It is not known where the ready revision belongs.
		return false
	case len(d.serving) == 0:
		return false
	case d.hasCron() && !duty.From.IsZero() && (duty.Until.IsZero() || d.await(duty.Until)):
		return false
	case len(former.Report.Ports) == 0 || len(d.portsOf(d.Ready.On)) == 0:
		return true
	}
	return d.Routed.To == d.Ready.On && !d.await(d.Routed.Since.Add(runner.Linger))
}

func hasFailedService(b *boot) bool { return b.Promoted && b.Problem != nil }

func (d *draft) needsResuming(replica *fleet.Replica) bool {
	if replica.Ending || d.Ready.ID == "" || d.crashedOut(d.Ready.ID) != nil || d.backingOff(d.Ready.ID) != nil {
		return false
	}
	current := d.currentOn(replica)
	if current == nil {
		return true
	}
	// If the keeper is stale too, an attempt follows, and every replica boots anew after that.
	lagging := current.Stale && d.keeper != nil && !d.keeper.Stale && !d.head.Unsettled
	if !lagging && !hasFailedService(current) || d.await(d.Memory.Reboots.Until) {
		return false
	}
	if !current.Promoted {
		d.stop(current, runner.Drain)
	}
	d.Memory.Reboots = d.Memory.Reboots.Next(d.Now)
	return true
}

// readyState is for an application whose desired revision is the ready one.
func (d *draft) readyState() State {
	home := d.view(d.Ready.On)
	isBehindOnPods := slices.ContainsFunc(home.Places, func(p fleet.Place) bool { return !p.Ending && p.Settings != d.Ready.PodsDigest() })
	switch {
	case d.head.ReadyIsJob:
		return Finished
	case d.firstBoot(d.isCommitted) != nil:
		return Promoting
	case len(d.serving) == 0:
		d.obstacle = d.crashedOut(d.head.Ready)
		if d.obstacle != nil {
			return Crashed
		}
		return Resuming
	case isBehindOnPods || d.firstBoot(func(b *boot) bool { return d.isOutdated(b) && !b.replica.Ending && b.Revision != d.head.Ready }) != nil:
		return Promoting
	}
	return Serving
}
