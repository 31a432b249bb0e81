package host

import (
	"context"
	"encoding/json"
	"time"

	"github.com/telo-operator/telo-operator/internal/confine"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

// boot is the part of a boot that commands and reports see. The application's mutex guards it, and
// its methods expect that to be held unless they say otherwise.
type boot struct {
	app      *application
	id       string
	revision string
	purpose  runner.Purpose
	began    time.Time
	ledger   *ledger
	objects  *objects
	lookups  *lookups
	requests requestHealth
	// cancel ends the boot, and giveUp the retries of its inverses.
	cancel, giveUp context.CancelFunc
	// poked cuts a pause short.
	poked chan struct{}
	// settled is closed when the boot is first ready, or has failed.
	settled chan struct{}

	basis    string
	progress runner.Progress
	// kernel is set while its report is worth showing. In a retry that would only flicker.
	kernel *kernel.App
	// initialized is the kernel from the end of its init until it is unwound.
	initialized *kernel.App
	// follows and outputs are what its init has come to.
	follows  bool
	outputs  map[string]json.RawMessage
	sandbox  *confine.Sandbox
	compiled *compiled
	// unsent is set while the manager has not had the artifacts, of which kept is one.
	unsent bool
	kept   []byte

	promoted, paused, woken, stale bool
	tries, passes                  int
	wroteFiles                     string

	stop runner.StopMode
	// acting is set while the `do` of an action runs.
	acting bool
	// cancelledAt is when the stop took effect, or when its inverses last refused.
	cancelledAt time.Time
	stuck       bool
}

func (b *boot) report() runner.BootReport {
	report := runner.BootReport{
		ID: b.id, Revision: b.revision, Purpose: b.purpose, Basis: b.basis, Progress: b.progress,
		Promoted: b.promoted, Paused: b.paused, Woken: b.woken, Tries: b.tries, Passes: b.passes, Stale: b.stale, Ailments: b.ailments(),
		HasCron: b.compiled != nil && b.compiled.hasCron, WroteFiles: b.wroteFiles, Stop: b.stop, Stuck: b.stuck,
		Hung: !b.cancelledAt.IsZero() && !b.stuck && time.Since(b.cancelledAt) >= b.app.host.options.HangsAfter,
	}
	if b.kernel != nil {
		describe(&report.Progress, b.kernel.Report())
	}
	if report.Phase == runner.Ready {
		report.Follows, report.Outputs = b.follows, b.outputs
	}
	if b.stuck || report.IsAttempt() && report.Phase == runner.Ready {
		report.Declared = b.ledger.declarations()
	}
	return report
}

func (b *boot) artifacts() *runner.Artifacts {
	artifacts := &runner.Artifacts{App: b.app.name, Boot: b.id, Validators: b.compiled.store.used(), Kept: b.kept}
	if !b.promoted {
		artifacts.Imports = b.compiled.imports
	}
	return artifacts
}

func (b *boot) retry() {
	b.paused, b.woken = false, false
	b.poke()
}

// poke needs no lock.
func (b *boot) poke() {
	select {
	case b.poked <- struct{}{}:
	default:
	}
}

// isDriven reports whether the manager decides when the boot tries again.
func (b *boot) isDriven() bool { return b.purpose != runner.Resume && !b.promoted }

// halt stops the boot, as far as how insists.
func (b *boot) halt(how runner.StopMode) {
	b.stop = max(b.stop, how)
	if b.stop == 0 || b.stop == runner.Drain && b.acting {
		return
	}
	if b.cancelledAt.IsZero() {
		b.cancel()
		b.expectStop()
	}
	if b.stop == runner.Abandon {
		b.giveUp()
	}
}

// expectStop starts the time after which the boot counts as hung.
func (b *boot) expectStop() {
	b.cancelledAt = time.Now()
	time.AfterFunc(b.app.host.options.HangsAfter, b.app.changed)
}

// advance takes the lock, changes the boot, and has that reported.
func (b *boot) advance(change func()) {
	b.app.mu.Lock()
	defer b.app.mu.Unlock()
	change()
	if phase := b.progress.Phase; b.paused || phase == runner.Ready || phase == runner.Failed || phase == runner.Invalid {
		b.settle()
	}
	b.app.changed()
}

func (b *boot) settle() {
	select {
	case <-b.settled:
	default:
		close(b.settled)
	}
}

// wake takes the lock. It is for a resource whose wait may be over.
func (b *boot) wake() {
	b.advance(func() {
		if b.isDriven() {
			b.woken = true
		} else {
			b.poke()
		}
	})
}

// reboot takes the lock. It is for a boot that rests on something that has changed.
func (b *boot) reboot() {
	b.advance(func() {
		if !b.stale {
			b.stale, b.woken = true, b.isDriven()
		}
	})
}
