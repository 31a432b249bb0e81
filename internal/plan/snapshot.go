package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Snapshot is all that a plan is made from. Nothing in it is changed.
type Snapshot struct {
	Now time.Time
	// Nonce is random. The ids of new boots are made from it.
	Nonce string
	// Permit is how long a runner may work after it last heard from a manager.
	Permit time.Duration

	App *v1alpha1.TeloApplication
	// Intent stands for the spec without its replicas. An autoscaler makes new generations, and must
	// neither put a timeout off nor retry what was rolled back.
	Intent string
	// Desired is what the spec asks for. If its sources cannot be resolved, Unresolved says why, and
	// it has no id.
	Desired    Placed
	Unresolved *runner.Problem
	// Dependency is why spec.dependsOn holds a new revision back.
	Dependency *runner.Problem
	// Dependents are those that are being deleted too, and so go first.
	Dependents []string
	// Orphaning is set for a deletion with --cascade=orphan.
	Orphaning bool
	// NamespaceLeaving is set while the namespace is being deleted. StandIn is set too if its runners
	// are pods, which it then can have no more.
	NamespaceLeaving, StandIn bool
	Files                     runner.Files

	// Head is nil if the ledger cannot be read.
	Head *ledger.Head
	// LedgerFailed is set if the last plan's change could not be written.
	LedgerFailed bool
	// Ready is the revision that the head names. If it cannot be had, Unreadable says why, and the
	// desired one's runner stands in for its own.
	Ready      Placed
	Unreadable *runner.Problem
	// Journaled has the revisions of the boots whose requests the manager answers, by the boots' ids.
	Journaled map[string]*revision.Settings

	// Views are read after the head. So a permit in the head is older than what they report.
	Views []fleet.View
	// Crashes have not been acted on yet.
	Crashes []fleet.Crash
	// Sweeping is set while a round of inverses is under way, and Swept is how the last one ended.
	Sweeping *Policy
	Swept    Swept
	// Routed is where the Service was last made to lead.
	Routed Routed
	// WriteLoop describes the objects that each boot writes anew, if there are any. That stands
	// until WriteLoopEnds, unless they are written again.
	WriteLoop     string
	WriteLoopEnds time.Time

	Memory Memory
}

// Placed is a revision, with the runner that it runs on.
type Placed struct {
	revision.Settings
	On fleet.Key
}

// PodsDigest stands for what the pods of a dedicated revision are made from. It is empty for a shared one.
func (p Placed) PodsDigest() string {
	if p.Pods == nil {
		return ""
	}
	digest := sha256.Sum256([]byte(p.ServiceAccount + "/" + string(p.Pods)))
	return hex.EncodeToString(digest[:8])
}

// Policy holds what a deletion changes about undoing.
type Policy struct {
	// Orphan only removes the marks from objects, as far as it can.
	Orphan bool
	// NamespaceLeaving counts the objects of the application's own namespace as gone.
	NamespaceLeaving bool
}

// Swept is the end of a round of inverses.
type Swept struct {
	At time.Time
	// Complete is set if it was a round of the deletion, in which every inverse had its try.
	Complete bool
	// Trouble is the ledger's own error.
	Trouble *runner.Problem
}

// Routed is where a Service leads.
type Routed struct {
	To    fleet.Key
	Since time.Time
}

// Memory is what one plan leaves to the next. A new manager starts without it, which costs only time:
// timeouts and backoffs begin again. The zero value is that of a new manager.
type Memory struct {
	Clock Clock
	// Request is the last value of the annotation that asks for a retry, once there has been a plan.
	Request *string
	// Intent is that of the last spec that resolved.
	Intent string
	// Withheld counts the failed actions whose inverses refuse.
	Withheld int

	// UnreadySince is set while an object of the ready revision is no longer ready.
	UnreadySince time.Time

	// Reboots spaces out the boots that replace one that is stale or has failed.
	Reboots Backoff
	// Sweeps counts the rounds that have had the same work, which SweepWork stands for.
	Sweeps    int
	SweepWork string
	Suspicion Suspicion
	// Missing has, for each process that holds a permit and is out of touch, since when it is.
	Missing map[string]time.Time

	// DeletionSeen is when this manager first saw the deletion. Unwinding is set once that has begun to
	// stop things, and Leaving once it has given up.
	DeletionSeen       time.Time
	Unwinding, Leaving bool
}

// Clock times the way of one spec and revision to readiness.
type Clock struct {
	Intent, Revision, Request string
	// Started is zero while the application is ready. Its next trouble gets a whole timeout.
	Started time.Time
	// Free is set once nothing but its runner keeps the revision from booting.
	Free bool
	// Carried is set if the timeout had passed before the manager started.
	Carried bool
	// Provisional is set for a new manager's first clock, if that began before the files had been fetched.
	Provisional bool
}

// Suspicion is held against an application that may have ended its runner.
type Suspicion struct {
	// Booting is the revision that it was booting. If that is empty, it holds for all that the application runs.
	Booting string
	Message string
	Backoff
}

// Backoff is a delay that grows while something keeps happening.
type Backoff struct {
	Count int
	// Until is when the last delay ends.
	Until time.Time
}

// Whatever fails is tried again after a delay that doubles from the first to the last.
const (
	FirstDelay = 250 * time.Millisecond
	LastDelay  = 30 * time.Second
)

// doubling returns the delay after so many failures.
func doubling(first, last time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures-1, 0), 16), last)
}

// Next starts the next delay, which is the first again after a long quiet.
func (b Backoff) Next(now time.Time) Backoff { return b.next(now, FirstDelay, LastDelay) }

func (b Backoff) next(now time.Time, first, last time.Duration) Backoff {
	if now.Sub(b.Until) > 4*last {
		b.Count = 0
	}
	return Backoff{Count: b.Count + 1, Until: now.Add(doubling(first, last, b.Count+1))}
}
