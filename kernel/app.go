package kernel

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// App is one boot of a program.
//
// Init, RunTargets, Recover, Undo and Teardown block, and must be called one at a time. The other
// methods may be called at any time. Every error that they return is free of secrets.
type App struct {
	runtime *Runtime
	// program is the compiled program. If the manifests make choices, it is the variant that the inputs
	// selected.
	program *program.Program
	host    Host
	// root is the container of the application's own module.
	root   *container
	inputs *inputResolver
	// showsDisplay is set if a caught error has the field `displayMessage`.
	showsDisplay bool

	// parent is the application that runs this one, if any does.
	parent *App
	// usage and secrets are shared with the parent, if there is one.
	*usage

	secrets *Redactor
	logs    *logging.Router
	tracer  tracing.Tracer
	events  eventBus
	// holds counts what keeps the application alive after its targets have returned. See Resource.Hold.
	holds effects.Counter
	// shared holds at most one value of each type. See Shared.
	shared sync.Map

	// stoppers run before any resource is torn down. See Resource.StopFirst.
	stoppers stoppers
	// undoing is set for good once unwinding has begun.
	undoing atomic.Bool
	// failed is cancelled, with the error as its cause, when the first service fails while it serves.
	failed context.Context //nolint:containedctx // It is a signal with a cause.
	fail   context.CancelCauseFunc

	// mu guards the outcome and the incarnation of every node.
	mu sync.Mutex
}

// New prepares a boot of a compiled application, and reads its inputs from the host's command line and
// environment. Nothing has started when it returns.
//
// It fails if the program has errors or an input is missing or invalid, and with [ErrHelpShown] if the
// command line has --help.
func (rt *Runtime) New(compiled *program.Program, host Host) (*App, error) {
	return rt.newApp(compiled, host, nil)
}

// newApp is New for an application that may run inside a parent.
func (rt *Runtime) newApp(compiled *program.Program, host Host, parent *App) (*App, error) {
	if problems := compiled.Diagnostics.Errors(); len(problems) > 0 {
		return nil, &fault.Error{Code: fault.ManifestInvalid, Message: problems[0].Message, Resource: problems[0].Resource, At: problems[0].At}
	}
	root := compiled.Root
	if !root.IsApplication {
		notRunnable := fault.New(fault.ManifestInvalid, "a Telo.Library cannot be run; import it from a Telo.Application")
		return nil, fault.Locate(notRunnable, root.Name, root.Document.At)
	}
	app := &App{runtime: rt, program: compiled, host: host.withDefaults(), parent: parent}
	app.host.Disk = withShippedFiles(app.host.Disk, compiled)
	if parent != nil {
		app.usage, app.secrets = parent.usage, parent.secrets
	} else {
		app.usage, app.secrets = newUsage(app.host.Limits), rt.newRedactor(compiled)
	}
	app.events.secrets = app.secrets
	app.failed, app.fail = context.WithCancelCause(context.Background())
	var err error
	app.inputs, err = newInputResolver(compiled, &app.host, app.secrets)
	if err != nil {
		return nil, err
	}
	app.program = app.inputs.program
	app.showsDisplay = app.program.ReadsDisplayMessages || root.Speaks(program.DisplayMessages)
	inputs, err := app.inputs.readEnvironment()
	if err != nil {
		return nil, app.secrets.Error(err)
	}
	app.root = app.newModuleContainer(app.program.Root, inputs, nil)
	if err := app.startLogging(); err != nil {
		return nil, app.secrets.Error(err)
	}
	app.warnOfOrphans()
	return app, nil
}

// Init creates and initializes resources in passes, until a pass makes no progress. If some are left,
// it returns an error that leads with the root cause; Report has them all, and calling Init again
// retries only those.
func (a *App) Init(ctx context.Context) error {
	if a.undoing.Load() {
		return fault.New(fault.EffectScopeClosed, "the application is being unwound")
	}
	defer a.host.Changed()
	if err := a.root.boot(ctx); err != nil {
		return a.initFailure(err)
	}
	a.events.emit("Kernel.Initialized", nil)
	return nil
}

// IsFatal reports whether an error of Init ended the boot, so that retrying is of no use.
func IsFatal(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.Fatal || code == fault.VisibilityDenied
}

// initFailure returns the error of Init. That is the first root cause in the report, because the boot's own
// error may be that of a resource which merely waits for it.
func (a *App) initFailure(err error) error {
	causes := a.Report().RootCauses()
	if IsFatal(err) || fault.CodeOf(err) == fault.Cancelled || len(causes) == 0 {
		return a.userError(err, fault.InitializationFailed)
	}
	first := causes[0]
	if first.Code != fault.InitializationFailed {
		first.Message = first.Code + ": " + first.Message
	}
	return &fault.Error{Code: fault.InitializationFailed, Resource: first.Name, At: first.At, Message: first.Message}
}

// userError returns err as users see it, without secrets. An error that has no code of its own gets stageCode,
// which names the stage that failed. Its default code, INTERNAL_ERROR, would read as a fault of the kernel.
func (a *App) userError(err error, stageCode string) *fault.Error {
	failure := a.secrets.Error(err)
	if failure.Code == fault.Internal && !failure.Thrown {
		failure.Code = stageCode
	}
	return failure
}

// Held reports whether something, such as a listening server, keeps the application alive.
func (a *App) Held() bool { return a.holds.Count() > 0 }

// Idle returns a channel that is closed once nothing holds the application.
func (a *App) Idle() <-chan struct{} { return a.holds.Idle() }

// Calls counts the requests, ticks and detached tasks that are running. A call that cannot be
// interrupted still counts after a teardown.
func (a *App) Calls() int64 { return a.inFlight.Load() }

// Ports returns the declared ports: their numbers, by name.
func (a *App) Ports() *value.Map { return a.inputs.ports }

// Secrets returns what removes the application's secrets from text.
func (a *App) Secrets() *Redactor { return a.secrets }

// Run takes an application through its whole life: it initializes it, runs its targets, waits until
// nothing holds it, a service fails or ctx is cancelled, and tears it down. The report is the one
// before the teardown.
func (a *App) Run(ctx context.Context) (Report, error) {
	err := a.Serve(ctx, func() {})
	report := a.Report()
	return report, errors.Join(err, a.Teardown(context.WithoutCancel(ctx)))
}

// Serve is Run without the teardown. It calls started once all the targets have run.
func (a *App) Serve(ctx context.Context, started func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.failed, cancel)() //nolint:contextcheck // A failure ends the run too.
	err := a.Init(ctx)
	if err == nil {
		err = a.RunTargets(ctx)
	}
	if err == nil {
		started()
		select {
		case <-a.Idle():
		case <-ctx.Done():
		}
	}
	return cmp.Or(a.Failure(), err)
}
