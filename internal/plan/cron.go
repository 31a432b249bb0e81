package plan

import (
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// handoverTime is how far ahead a replica's cron duty ends, so that the next has heard of its own by then.
const handoverTime = 2 * time.Second

// hasCron reports whether the ready revision has a schedule. That of a revision which it has replaced
// is handed to nobody.
func (w *world) hasCron() bool {
	return w.firstBoot(func(b *boot) bool { return b.HasCron && w.isCurrent(b) }) != nil
}

// passCron sees to it that the ledger names a fit replica for cron ticks. It returns the owner if that
// is to give up its duty.
//
// A handover takes three steps: the owner is told when its duty ends, it reports that it has heard, and
// only then does the ledger name the next, from that time on. An owner that is out of touch keeps its
// duty for as long as its pod exists, since it may be firing.
func (d *draft) passCron() (yielding *fleet.Replica) {
	heir := d.cronHeir()
	if heir == nil {
		return nil
	}
	if d.head.Cron == nil {
		d.moveCron(heir, d.Now)
		return nil
	}
	place, owner := d.find(d.head.Cron.Worker)
	if place == nil {
		// Its last tick may have been due a little after now, by its own clock.
		d.moveCron(heir, d.Now.Add(time.Second))
		return nil
	}
	if owner == nil || owner == heir {
		return nil
	}
	isOwnerFit := !owner.Ending && d.serves(owner)
	isHeirFit := d.serves(heir) || d.head.Ready == ""
	if isOwnerFit || !isHeirFit {
		return nil
	}
	if duty := owner.Report.Assignment.Cron; duty.From.IsZero() {
		d.moveCron(heir, d.Now)
	} else if !duty.Until.IsZero() {
		d.moveCron(heir, duty.Until)
	}
	return owner
}

// moveCron never lets a duty begin before the last one has, since the one before that lasts until then.
func (d *draft) moveCron(to *fleet.Replica, from time.Time) {
	if last := d.head.Cron; last != nil && last.From.After(from) {
		from = last.From
	}
	d.record(ledger.MoveCron{Worker: WorkerOf(to.Runner, to.ID), From: from})
}

// cronHeir returns the replica that would get the duty now, or nil if there is no schedule to fire.
func (d *draft) cronHeir() *fleet.Replica {
	fits := func(b *boot) bool { return b.HasCron && b.Stop == 0 && !b.replica.Ending }
	if d.keeper != nil && d.keeper.Serves() && fits(d.keeper) {
		return d.keeper.replica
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
