package host

import (
	"context"
	"fmt"
	"maps"
	"runtime/pprof"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"

	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// applicationLabel is the profiler's label on every goroutine that works for an application.
const applicationLabel = "application"

// application is what the host has of one TeloApplication.
type application struct {
	host    *Host
	name    string
	log     logr.Logger
	ports   *ports.Application
	metrics *metrics.Application
	ticks   ticks

	// mu also guards every boot of the application.
	mu    sync.Mutex
	boots []*boot
	// works is the work that has a permit, or is asking for one.
	works      map[string]*work
	assignment runner.Assignment
	// seen is the number of the last command.
	seen      uint64
	forgotten bool
}

func newApplication(h *Host, name string) *application {
	a := &application{
		host: h, name: name, log: h.options.Log.WithValues("namespace", h.options.Namespace, "application", name),
		metrics: h.metrics.Add(h.options.Namespace, name), works: map[string]*work{},
	}
	a.ports = ports.New(ports.Options{Bind: h.options.Bind, Choose: a.choosePort, Alone: h.options.Dedicated != "", Changed: a.changed})
	return a
}

// changed has the application reported. It takes none of its locks.
func (a *application) changed() { a.host.manager.outbox.touch(a.name) }

func (a *application) choosePort(ctx context.Context, wanted runner.PortWanted) (int32, error) {
	const shift = 10_000
	switch {
	case a.host.options.Dedicated == "":
		return ask(ctx, caller{a.host.manager, a.name, runner.AnyBoot}, runner.ChoosePort, wanted)
	case wanted.Taken != 0:
		return 0, fmt.Errorf("port %d: %w", wanted.Taken, syscall.EADDRINUSE)
	case wanted.Port == runner.ProbePort || wanted.Port == runner.ControlPort:
		return wanted.Port + shift, nil
	}
	return wanted.Port, nil
}

// spawn runs work in a goroutine that the host waits for, and that the profiler knows as the application's.
func (a *application) spawn(work func()) {
	a.host.running.Go(func() {
		pprof.Do(context.Background(), pprof.Labels(applicationLabel, a.name), func(context.Context) { work() })
	})
}

// start adds a boot. One that is restored brings what it would otherwise ask the manager for.
func (a *application) start(order runner.Boot, restored *kept) *boot {
	a.forgotten = false
	run := newBootRun(a, order, restored)
	a.boots = append(a.boots, run.boot)
	a.spawn(func() {
		run.run()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.boots = slices.DeleteFunc(a.boots, func(b *boot) bool { return b == run.boot })
		a.changed()
	})
	return run.boot
}

// promote gives a boot the clients, and stops every other that has had them or would take them.
func (a *application) promote(b *boot) {
	if b.stop != 0 {
		return
	}
	b.promoted = true
	if b.sandbox != nil {
		b.sandbox.HandOver()
	}
	for _, other := range a.boots {
		if other != b && (other.promoted || other.purpose == runner.Resume && b.purpose != runner.Resume) {
			other.halt(runner.Drain)
		}
	}
	b.poke()
	a.keep(b)
}

// dismiss stops a boot that the manager no longer wants, so it must not come back after a restart either.
func (a *application) dismiss(b *boot, how runner.StopMode) {
	isServed := slices.ContainsFunc(a.boots, func(other *boot) bool { return other != b && other.promoted && other.stop == 0 })
	if !isServed && (b.promoted || b.purpose == runner.Resume) {
		a.host.keeper.remove(a.name)
	}
	b.halt(how)
}

func (a *application) assign(assignment runner.Assignment) {
	a.forgotten = false
	assignment.Cron = a.ticks.setDuty(assignment.Cron)
	a.assignment = assignment
	a.ports.Forward(assignment.Peers, assignment.Ports)
	a.host.keeper.saveAssignment(a.name, assignment)
}

func (a *application) forget() {
	a.assign(runner.Assignment{})
	a.forgotten = true
	for _, b := range a.boots {
		b.halt(runner.Abandon)
	}
	for _, w := range a.works {
		w.cancel(context.Canceled)
	}
	a.host.keeper.remove(a.name)
}

func (a *application) files() runner.Files {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.assignment.Files
}

func (a *application) serves() (serves, hasBoots bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.boots, func(b *boot) bool {
		return b.promoted && b.stop == 0 && b.progress.Phase == runner.Ready && b.progress.Problem == nil
	}), len(a.boots) > 0
}

// report returns the artifacts that have not been sent, or all of them at the start of a session.
func (a *application) report(resend bool) (artifacts []*runner.Artifacts, _ *runner.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if resend {
		a.seen = 0
	}
	idle := len(a.boots) == 0 && len(a.works) == 0
	if idle && a.forgotten {
		a.ports.Close()
	}
	report := &runner.Report{App: a.name, Seen: a.seen, Working: slices.Sorted(maps.Keys(a.works)), Ports: a.ports.List(), Assignment: a.assignment, Forgotten: a.forgotten}
	report.Gone = idle && len(report.Ports) == 0 && a.assignment.Cron == runner.CronDuty{} && a.assignment.Files == runner.Files{} && len(a.assignment.Peers) == 0
	for _, b := range a.boots {
		report.Boots = append(report.Boots, b.report())
		if b.compiled != nil && (resend || b.unsent) {
			b.unsent = false
			artifacts = append(artifacts, b.artifacts())
		}
	}
	return artifacts, report
}

// ticks lets each tick of a schedule fire once, however many revisions and replicas are alive.
type ticks struct {
	mu   sync.Mutex
	last map[string]time.Time
	duty runner.CronDuty
	// lastCron is when the last tick was due that this replica has taken as its own.
	lastCron time.Time
}

// claim decides between the revisions in this process.
func (t *ticks) claim(schedule string, due time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !due.After(t.last[schedule]) {
		return false
	}
	if t.last == nil {
		t.last = map[string]time.Time{}
	}
	t.last[schedule] = due
	return true
}

// ownsCron decides between replicas.
func (t *ticks) ownsCron(due time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.duty.From.IsZero() || due.Before(t.duty.From) || !t.duty.Until.IsZero() && !due.Before(t.duty.Until) {
		return false
	}
	if due.After(t.lastCron) {
		t.lastCron = due
	}
	return true
}

// setDuty returns the duty as it holds: one that ends does so after the last tick that has been fired.
func (t *ticks) setDuty(duty runner.CronDuty) runner.CronDuty {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !duty.Until.IsZero() && !duty.Until.After(t.lastCron) {
		duty.Until = t.lastCron.Add(time.Millisecond)
	}
	t.duty = duty
	return duty
}
