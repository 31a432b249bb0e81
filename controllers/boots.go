package controllers

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// boot is a boot or an undo whose requests the manager answers.
type boot struct {
	id string
	// replica is the one process that they may come from.
	replica  fleet.Replica
	settings *revision.Settings
	account  objects.Account
	// purpose is empty for an undo.
	purpose runner.Purpose

	// objects is made for its first request about one.
	objects *objects.Client
	connect sync.Once

	// planned is set once a plan has said whether it may write. The mutex of boots guards it.
	planned bool

	// These belong to the pass.
	passes int
	// wasBooting is set once a pass has seen it on its way, and marked once its files are noted.
	wasBooting, marked bool

	mu       sync.Mutex
	revision *revision.Revision
	// completed is set once revision has the imports that the boot has fetched.
	completed bool
}

func newBoot(on fleet.Replica, id string, purpose runner.Purpose, of *revision.Revision) *boot {
	return &boot{
		id: id, replica: fleet.Replica{Place: on.Place, Runner: on.Runner, Instance: on.Instance}, purpose: purpose,
		settings: &of.Settings, account: objects.Account{Name: of.ServiceAccount}, revision: of, completed: purpose == runner.Resume || purpose == "",
	}
}

// complete returns the boot's revision as it is to be stored.
func (b *boot) complete(a *application) (*revision.Revision, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.completed {
		return b.revision, nil
	}
	artifacts, sent := a.r.fleet.Artifacts(b.replica, a.key.Name, b.id)
	if !sent {
		return nil, errNotCompiled
	}
	if imports := fleet.Bytes(artifacts.Imports); imports != nil {
		a.r.heavy.Lock()
		defer a.r.heavy.Unlock()
		complete, err := b.revision.WithImports(imports)
		if err != nil {
			return nil, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
		}
		b.revision = complete
	}
	b.completed = true
	return b.revision, nil
}

var errNotCompiled = retryable(v1alpha1.RunnerUnavailableReason, "its runner has not said what the revision imports")

// measure adds what is new in a report to the application's metrics.
func (b *boot) measure(of *metrics.Application, report *runner.BootReport, times fleet.Times) {
	of.Passed(max(report.Passes-b.passes, 0))
	b.passes = max(report.Passes, b.passes)
	if b.wasBooting && report.Phase == runner.Ready {
		of.Booted(max(times.Changed.Sub(times.Born), time.Microsecond))
	}
	b.wasBooting = report.Phase != runner.Ready
}

// boots are those of one application. It is safe for concurrent use.
type boots struct {
	mu   sync.Mutex
	byID map[string]*boot
	// settled is closed each time that a pass has gone through all that the runners report.
	settled chan struct{}
	// hasLedger is set if that pass could tell which boots are the application's.
	hasLedger bool
}

func (all *boots) add(b *boot) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID == nil {
		all.byID = map[string]*boot{}
	}
	all.byID[b.id] = b
}

func (all *boots) get(id string) *boot {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byID[id]
}

func (all *boots) remove(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, id)
}

// settle drops the boots that no runner reports any more.
func (all *boots) settle(views []fleet.View, hasLedger bool) {
	reported := map[string]bool{}
	for _, view := range views {
		for _, replica := range view.Replicas {
			for i := range replica.Report.Boots {
				reported[replica.Report.Boots[i].ID] = true
			}
		}
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.byID, func(id string, b *boot) bool { return b.purpose != "" && !reported[id] })
	for _, b := range all.byID {
		b.planned = true
	}
	all.hasLedger = hasLedger
	if all.settled != nil {
		close(all.settled)
		all.settled = nil
	}
}

var errNoLedger = errors.New("the manager cannot read the application's ledger")

// await returns the boot that a request comes from. A new manager may not have had a pass since it
// connected, so before it refuses, it has two: the first may have begun too early.
func (all *boots) await(ctx context.Context, from fleet.Caller, anyBoot bool, wake func()) (*boot, error) {
	for passes := 0; ; passes++ {
		all.mu.Lock()
		found, hasLedger := all.find(from, anyBoot), all.hasLedger
		if all.settled == nil {
			all.settled = make(chan struct{})
		}
		settled := all.settled
		all.mu.Unlock()
		switch {
		case found != nil:
			return found, nil
		case passes == 2 && !hasLedger:
			return nil, errNoLedger
		case passes == 2:
			return nil, fleet.Refusal("it has not placed this boot of the application %s there", from.App.Name)
		}
		wake()
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (all *boots) find(from fleet.Caller, anyBoot bool) *boot {
	for id, b := range all.byID {
		if b.planned && (anyBoot || id == from.Boot) && b.replica.Runner == from.Runner && b.replica.ID == from.Place && b.replica.Instance == from.Instance {
			return b
		}
	}
	return nil
}
