package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// isDraining reports whether a boot that is on its way out may still use what is to be undone.
func (d *draft) isDraining() bool {
	return slices.ContainsFunc(d.boots, func(b *boot) bool {
		return isWinding(b) || d.isOutdated(b) || b.Stop == 0 && d.isStopping(b, runner.Drain)
	})
}

// sweep starts a round of inverses, if there is something to undo and the last round's delay is over.
func (d *draft) sweep(policy Policy) {
	doomed := filter(d.head.Effects, func(e effects.Record) bool { return e.State == effects.Undoing })
	round := Sweep{Policy: policy}
	// A deletion keeps its runner while it has yet to record that it has begun.
	needsRunner := slices.ContainsFunc(d.head.Effects, func(e effects.Record) bool {
		return e.Steps != nil && (e.State == effects.Undoing || d.App.DeletionTimestamp != nil)
	})
	if needsRunner && !policy.Orphan {
		round.Replica = d.undoer()
	}
	if d.Sweeping != nil {
		// A round goes by the head that it began with. After a commit that is no guide to what still drains.
		_, commits := d.Change.(ledger.Commit)
		d.EndSweep = commits || *d.Sweeping != policy
		return
	}
	if len(doomed) == 0 {
		// The same work may come again, and has not failed then.
		d.Memory.SweepWork = ""
		return
	}
	if d.isDraining() || d.Change != nil {
		return
	}
	for _, b := range d.boots {
		if b.Stuck {
			for _, declared := range b.Declared {
				round.InUse = append(round.InUse, declared.ID)
			}
		}
	}
	if work := workOf(round, doomed, len(d.head.Permits)); work != d.Memory.SweepWork {
		d.Memory.SweepWork, d.Memory.Sweeps = work, 0
	} else if d.await(d.Swept.At.Add(doubling(FirstDelay, LastDelay, d.Memory.Sweeps))) {
		return
	}
	d.Memory.Sweeps++
	d.Sweep = &round
}

// workOf stands for all that decides how a round goes, apart from the world outside.
func workOf(round Sweep, doomed []effects.Record, permits int) string {
	digest := sha256.New()
	fmt.Fprintln(digest, round.Policy, round.InUse, permits)
	if round.Replica != nil {
		fmt.Fprintln(digest, round.Replica.Instance)
	}
	for _, record := range doomed {
		fmt.Fprintln(digest, record.ID)
	}
	return string(digest.Sum(nil))
}

// undoRunner returns the revision whose runner undoes actions. That need not be the one that did them,
// which may be gone.
func (w *world) undoRunner() Placed {
	placed := w.Desired
	if w.head.Ready != "" && (w.Ready.On == w.Desired.On || w.view(w.Ready.On).Trouble == "" || len(w.replicasOf(w.Ready.On)) > 0) {
		placed = w.Ready
	}
	placed.On.Undoing = w.NamespaceLeaving && w.StandIn && w.App.DeletionTimestamp != nil
	return placed
}

// undoer asks for a runner that can undo actions, and returns a replica of it if there is one.
func (d *draft) undoer() *fleet.Replica {
	placed := d.undoRunner()
	if !d.Wants[placed.On].Needed {
		d.want(placed)
	}
	want := d.Wants[placed.On]
	want.ForUndo = true
	d.Wants[placed.On] = want
	if d.backingOff("") != nil {
		return nil
	}
	for _, replica := range d.replicasOf(placed.On) {
		if !replica.Ending {
			return replica
		}
	}
	return nil
}
