// Package host is the runner: the process that compiles, boots, serves and undoes the applications of
// one namespace, as the manager tells it to. [Main] is all of `telo runner`.
//
// It has no access to the API server. What is serving goes on without the manager, and only work that
// changes the world for good needs one.
package host

import (
	"context"
	"crypto/rand"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"

	"github.com/telo-operator/telo-operator/internal/confine"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

// Options configure a Host.
type Options struct {
	Namespace string
	// Dedicated names the one application of a dedicated runner.
	Dedicated string
	Modules   []kernel.Module
	// Bind is the IP that applications listen on, or empty for all.
	Bind string
	// Memory is what the process may take, or zero.
	Memory      int64
	AllowEgress []netip.Prefix
	// Files is the folder for applications' files, and Location its name for people.
	Files, Location string
	// Keep is a folder that outlives the process, for the revisions that are ready.
	Keep string
	// HangsAfter is how long a boot may take to stop before it counts as hung.
	HangsAfter time.Duration
	Log        logr.Logger
	// Exit ends the process, when nothing less will stop some work.
	Exit func(reason string)
}

// Host runs kernels. It implements runner.Runner, and is safe for concurrent use.
//
// Its mutexes are taken in this order: the host's, an application's, that of its ports, the outbox's.
type Host struct {
	options  Options
	instance string
	confiner *confine.Confiner
	programs *programs
	manager  *manager
	permits  *permits
	keeper   keeper
	metrics  metrics.Applications
	// stage is shared by the boots that are under way, or held whole by one that runs alone.
	stage *semaphore.Weighted

	// ctx ends when the host is closed.
	ctx     context.Context //nolint:containedctx // Boots outlive the commands that start them.
	cancel  context.CancelFunc
	running sync.WaitGroup

	admitted, ending atomic.Bool
	released         chan struct{}
	release          func()
	// busiest is set while memory is short.
	busiest atomic.Pointer[string]

	mu   sync.Mutex
	apps map[string]*application
}

var _ runner.Runner = (*Host)(nil)

// New returns a host without applications. The caller closes it.
func New(options Options) (*Host, error) {
	confiner, err := confine.New(confine.Options{
		Namespace: options.Namespace, Dedicated: options.Dedicated != "", Memory: options.Memory, AllowEgress: options.AllowEgress,
		Files: options.Files, Location: options.Location, Log: options.Log,
	})
	if err != nil {
		return nil, err
	}
	h := &Host{
		options: options, instance: rand.Text(), confiner: confiner, programs: newPrograms(kernel.NewRuntime(options.Modules...)),
		manager: newManager(options.Namespace), permits: newPermits(), keeper: keeper{folder: options.Keep, log: options.Log},
		stage: semaphore.NewWeighted(wholeStage), released: make(chan struct{}), apps: map[string]*application{},
	}
	h.release = sync.OnceFunc(func() { close(h.released) })
	h.ctx, h.cancel = context.WithCancel(logr.NewContext(context.Background(), options.Log))
	h.running.Go(func() { h.permits.enforce(h.ctx, options.Exit) })
	return h, nil
}

// Close unwinds every application's process effects. Durable ones stay, and so does what is kept.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
	for _, a := range h.applications() {
		a.ports.Close()
	}
	h.programs.close()
}

func (h *Host) applications() []*application {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.apps))
}

// with changes an application, which it makes if need be, and has that reported.
func (h *Host) with(name string, change func(*application)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	if h.apps[name] == nil {
		h.apps[name] = newApplication(h, name)
	}
	a := h.apps[name]
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a)
	a.changed()
}

func (h *Host) withBoot(app, id string, change func(*boot)) {
	h.with(app, func(a *application) {
		if at := slices.IndexFunc(a.boots, func(b *boot) bool { return b.id == id }); at >= 0 {
			change(a.boots[at])
		}
	})
}

func (h *Host) Boot(app string, order runner.Boot) {
	h.with(app, func(a *application) { a.start(order, nil) })
}

func (h *Host) Retry(app, id string) { h.withBoot(app, id, (*boot).retry) }

func (h *Host) Promote(app string, promotion runner.Promotion) {
	h.withBoot(app, promotion.Boot, func(b *boot) {
		b.basis = promotion.Basis
		b.app.promote(b)
	})
}

func (h *Host) Stop(app, id string, how runner.StopMode) {
	h.withBoot(app, id, func(b *boot) { b.app.dismiss(b, how) })
	h.with(app, func(a *application) {
		if w := a.works[id]; w != nil && how >= runner.Interrupt {
			w.cancel(context.Canceled)
		}
	})
}

func (h *Host) Assign(app string, assignment runner.Assignment) {
	h.with(app, func(a *application) { a.assign(assignment) })
}

func (h *Host) Forget(app string) { h.with(app, (*application).forget) }

func (h *Host) Undo(ctx context.Context, app string, order runner.Undo) error {
	result := make(chan error, 1)
	h.with(app, func(a *application) { a.startUndo(order, func(err error) { result <- err }) })
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// report returns what the manager is to hear of an application, and drops one of which nothing is left.
func (h *Host) report(name string, resend bool) ([]*runner.Artifacts, *runner.Report) {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.apps[name]
	if a == nil {
		return nil, nil
	}
	artifacts, report := a.report(resend)
	if report.Gone {
		delete(h.apps, name)
		h.metrics.Remove(h.options.Namespace, name)
	}
	return artifacts, report
}

// isReady answers the readiness probe. A shared pod stays ready whatever becomes of one application.
func (h *Host) isReady() bool {
	if h.options.Dedicated == "" {
		return h.admitted.Load()
	}
	idle := true
	for _, a := range h.applications() {
		serves, hasBoots := a.serves()
		if serves {
			return true
		}
		idle = idle && !hasBoots
	}
	// The pod of a job that has finished has nothing to boot.
	return idle && h.admitted.Load()
}

func (h *Host) admit() {
	if !h.admitted.Swap(true) {
		h.keeper.admit()
	}
}
