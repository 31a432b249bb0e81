package controllers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/confine"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
)

// purpose is why a revision is booted. Only an update runs a job's targets.
type purpose int

const (
	updating purpose = iota
	// resuming is for the ready revision after a restart. It goes by the ledger, and changes nothing.
	resuming
	// rollingBack applies the ready revision again, over what a failed one has changed.
	rollingBack
)

type phase int

const (
	compiling phase = iota
	initializing
	runningTargets
	ready
	// failed is for a job, and invalid for a revision that cannot boot. Neither is tried again.
	failed
	invalid
)

// boot takes one revision to readiness, keeps it there, and unwinds it when it is cancelled. A shared
// one runs a kernel in the manager's process; a dedicated one stands for its pods.
type boot struct {
	task
	app     *application
	purpose purpose
	id      string
	journal *ledger.Journal
	began   time.Time
	// intent is that of the last spec that asked for this boot. It belongs to the pass.
	intent string
	// stuckSince is when a pass first saw it refuse to unwind.
	stuckSince time.Time

	// stale is set when the boot rests on something that has changed.
	stale     atomic.Bool
	suspended atomic.Bool
	// serves is set once the boot is ready.
	serves atomic.Bool
	// giveUp ends the retries of process effects that refuse to unwind.
	giveUp context.CancelFunc
	// stuck is set while they refuse.
	stuck atomic.Bool

	mu        sync.Mutex
	reached   progress
	placement placement
	sandbox   *confine.Sandbox
	kernel    *kernel.App
	// live is set while the kernel's report is worth showing. In a retry it would only flicker.
	live bool
}

// progress is how far a boot has come. It holds no secrets.
type progress struct {
	phase phase
	// problem is what the last try ended with.
	problem *problem
	// valid is set once the manifests are known to compile.
	valid       bool
	initialized bool
	// job is set once its targets have run to their end.
	job       bool
	resources []v1alpha1.ResourceStatus
	// refusals are those of process effects, and those that keep a resource withheld.
	refusals []kernel.RefusalReport
}

// cause returns why a boot that is not ready is not.
func (p progress) cause() *problem {
	switch {
	case p.problem != nil:
		return p.problem
	case p.phase == runningTargets:
		return interim("running its targets" + runningNames(p.resources))
	case p.phase == compiling:
		return interim("compiling its manifests")
	}
	return interim("initializing its resources")
}

func (p *pass) newBoot(purpose purpose, id string) *boot {
	b := &boot{app: p.application, purpose: purpose, id: id, began: time.Now()}
	run := &bootRun{boot: b}
	if p.desired != nil && p.desired.ID == id {
		run.revision = p.desired
		b.learnPlacement(p.desired)
	}
	b.journal = p.ledger.Journal(purpose == resuming, func(_ context.Context, record effects.Record) error { return run.undo(record) })
	if purpose != resuming {
		p.ledger.Grant(b.journal, true)
	}
	run.patience, b.giveUp = context.WithCancel(p.r.tasks.ctx)
	p.start(&b.task, run.run)
	return b
}

func (b *boot) progress() progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	reached := b.reached
	if b.live {
		reached.take(b.kernel)
	}
	return reached
}

func (p *progress) take(app *kernel.App) {
	report := app.Report()
	p.resources, p.refusals = resourceStatuses(report), report.Refusals
}

// advance changes what the boot shows, and wakes the reconciler.
func (b *boot) advance(change func(*progress)) {
	b.mu.Lock()
	was := b.reached.phase
	if change(&b.reached); was != ready && b.reached.phase == ready {
		b.app.metrics.Booted(time.Since(b.began))
	}
	b.mu.Unlock()
	b.app.wake()
}

// handOver sends new connections to this boot.
func (b *boot) handOver() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sandbox != nil {
		b.sandbox.HandOver()
	}
}

func (b *boot) suspend(suspended bool) {
	if b.suspended.Swap(suspended) && !suspended {
		b.poke()
	}
}

// stopped reports whether a retired boot does nothing any more but retry inverses.
func (b *boot) stopped() bool { return b.ended() || b.stuck.Load() }
