package plan

import (
	"slices"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// world answers questions about a snapshot. It is not changed.
type world struct {
	*Snapshot
	// head is empty if the ledger cannot be read.
	head     *ledger.Head
	replicas []*fleet.Replica
	boots    []*boot
	// serving are the boots that serve the ready revision.
	serving []*boot
	// keeper is the boot of the ready revision that repairs drift while there is no attempt, or nil.
	keeper *boot
	// request is the value of the annotation that asks for a retry.
	request string
}

// boot is a boot on a replica.
type boot struct {
	*runner.BootReport
	fleet.Times
	replica *fleet.Replica
}

func survey(s *Snapshot) *world {
	w := &world{Snapshot: s, head: s.Head, request: s.App.Annotations[v1alpha1.RequestedAtAnnotation]}
	if w.head == nil {
		w.head = &ledger.Head{Ready: s.App.Status.ReadyRevision}
	}
	for i := range s.Views {
		for j := range s.Views[i].Replicas {
			replica := &s.Views[i].Replicas[j]
			w.replicas = append(w.replicas, replica)
			for k := range replica.Report.Boots {
				report := &replica.Report.Boots[k]
				w.boots = append(w.boots, &boot{BootReport: report, Times: replica.Times[report.ID], replica: replica})
			}
		}
	}
	w.serving = w.bootsWhere(func(b *boot) bool { return b.Serves() && w.isCurrent(b) })
	w.keeper = w.findKeeper()
	return w
}

// isBehind reports whether some runner may be doing what the snapshot does not show.
func (w *world) isBehind() bool {
	return slices.ContainsFunc(w.Views, func(v fleet.View) bool { return !v.Known }) ||
		slices.ContainsFunc(w.replicas, func(r *fleet.Replica) bool { return r.Behind })
}

func (w *world) view(key fleet.Key) fleet.View {
	for _, view := range w.Views {
		if view.Key == key {
			return view
		}
	}
	return fleet.View{Key: key}
}

func (w *world) replicasOf(key fleet.Key) []*fleet.Replica {
	return filter(w.replicas, func(r *fleet.Replica) bool { return r.Runner == key })
}

func (w *world) bootsWhere(holds func(*boot) bool) []*boot { return filter(w.boots, holds) }

func (w *world) firstBoot(holds func(*boot) bool) *boot {
	if at := slices.IndexFunc(w.boots, holds); at >= 0 {
		return w.boots[at]
	}
	return nil
}

func filter[T any](items []T, holds func(T) bool) (found []T) {
	for _, item := range items {
		if holds(item) {
			found = append(found, item)
		}
	}
	return found
}

// isResolved reports whether the spec makes a revision.
func (w *world) isResolved() bool { return w.Desired.ID != "" }

// cannotJudgeAttempt reports whether a new manager has found an attempt under way, and must fetch the
// artifact again before it can tell whether that is still the right one.
func (w *world) cannotJudgeAttempt() bool {
	return w.Memory.Intent == "" && w.isFetching() && w.App.DeletionTimestamp == nil && w.firstBoot(func(b *boot) bool { return b.IsAttempt() }) != nil
}

// isFetching reports whether the spec is unresolved only because its files are on their way.
func (w *world) isFetching() bool {
	return w.Unresolved != nil && w.Unresolved.Reason == v1alpha1.ProgressingReason
}

func (w *world) isRolledBack() bool {
	return w.isResolved() && w.head.RolledBack.Covers(w.Desired.ID, w.Intent, w.request)
}

// target returns the revision that should be ready. After a rollback there may be none.
func (w *world) target() (runner.Purpose, Placed) {
	if w.isRolledBack() {
		return runner.Rollback, w.Ready
	}
	return runner.Update, w.Desired
}

// finishedJob returns the result that stands for the desired revision's targets, or nil if they have to run.
func (w *world) finishedJob() *ledger.Job {
	if w.isResolved() && !w.isRolledBack() && w.head.Job.Covers(&w.Desired.Settings, w.request) {
		return w.head.Job
	}
	return nil
}

// readyNeedsBoot is false for a job that has no effects to keep as declared, and no inputs to follow.
func (w *world) readyNeedsBoot() bool {
	return w.head.Ready != "" && (!w.head.ReadyIsJob || w.head.ReadyFollows || w.head.HasLiveEffects())
}

// isCommitted reports whether an attempt has been recorded as ready, and only waits to hear of that.
func (w *world) isCommitted(b *boot) bool {
	return b.IsAttempt() && b.ID == w.head.Committed && b.replica.Runner == w.Ready.On
}

// isCurrent reports whether a boot is of the ready revision as it was last committed, and where that belongs.
func (w *world) isCurrent(b *boot) bool {
	return w.isCommitted(b) || b.Stop == 0 && !b.IsAttempt() &&
		b.Revision == w.head.Ready && b.Basis == w.head.ReadyBasis() && b.replica.Runner == w.Ready.On
}

// isOutdated reports whether a boot has clients, and is to be replaced by one that is current.
func (w *world) isOutdated(b *boot) bool { return b.Promoted && b.Stop == 0 && !w.isCurrent(b) }

// currentOn returns the newest current boot of a replica, or nil.
func (w *world) currentOn(replica *fleet.Replica) (newest *boot) {
	for _, b := range w.boots {
		if b.replica == replica && w.isCurrent(b) {
			newest = b
		}
	}
	return newest
}

func (w *world) serves(replica *fleet.Replica) bool {
	return slices.ContainsFunc(w.serving, func(b *boot) bool { return b.replica == replica })
}

// writerOf returns the replica of a runner that is to boot first and write, or nil. Once it has been
// chosen it stays the best for as long as it serves, since its boot is the committed one.
func (w *world) writerOf(revision Placed) (best *fleet.Replica) {
	settings, bestRank := revision.PodsDigest(), -1
	for _, r := range w.replicas {
		if r.Runner != revision.On || r.Ending || r.Settings != settings {
			continue
		}
		current := w.currentOn(r)
		rank := rankOf(w.serves(r) || revision.ID != w.head.Ready, r.Current, current != nil && current.ID == w.head.Committed, r.Routed)
		if rank > bestRank {
			best, bestRank = r, rank
		}
	}
	return best
}

// rankOf counts each merit for more than all that follow it.
func rankOf(merits ...bool) (rank int) {
	for _, has := range merits {
		rank *= 2
		if has {
			rank++
		}
	}
	return rank
}

func (w *world) findKeeper() *boot {
	if writer := w.writerOf(w.Ready); writer != nil {
		return w.currentOn(writer)
	}
	return w.firstBoot(w.isCurrent)
}

// isWinding reports whether a boot that is being stopped may still be at work.
func isWinding(b *boot) bool { return b.Stop != 0 && !b.Stuck && !b.Hung }

func keyOf(namespace string, worker ledger.Worker) fleet.Key {
	return fleet.Key{Namespace: namespace, Name: worker.Runner, Dedicated: worker.Dedicated, Undoing: worker.StandIn}
}

// WorkerOf returns a place as the ledger names it.
func WorkerOf(key fleet.Key, place string) ledger.Worker {
	return ledger.Worker{Runner: key.Name, Dedicated: key.Dedicated, StandIn: key.Undoing, Place: place}
}

// find returns what is known of a place that the ledger names. Either may be nil.
func (w *world) find(worker ledger.Worker) (place *fleet.Place, replica *fleet.Replica) {
	key := keyOf(w.App.Namespace, worker)
	places := w.view(key).Places
	if at := slices.IndexFunc(places, func(p fleet.Place) bool { return p.ID == worker.Place }); at >= 0 {
		place = &places[at]
	}
	for _, r := range w.replicasOf(key) {
		if r.ID == worker.Place {
			replica = r
		}
	}
	return place, replica
}

// Concerned returns the runners that a plan has to know about. The caller has them looked at before it
// takes the snapshot's views.
func Concerned(s *Snapshot) []fleet.Key {
	keys := []fleet.Key{s.Desired.On}
	if s.Head == nil {
		return keys
	}
	keys = append(keys, s.Ready.On)
	for _, permit := range s.Head.Permits {
		keys = append(keys, keyOf(s.App.Namespace, permit.Worker))
	}
	if s.Head.Cron != nil {
		keys = append(keys, keyOf(s.App.Namespace, s.Head.Cron.Worker))
	}
	return keys
}
