package host

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/confine"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// setup is all that a kernel is made from, for a boot or for an undo.
type setup struct {
	source *source
	// env goes over the revision's environment, and sensitive names its secrets.
	env       map[string][]byte
	sensitive []string
	files     runner.Files
	caller    caller
	// validators is nil to ask the manager for them.
	validators map[string][]byte
	durable    kernel.Durable

	changed, wake func()
	compiled      func(*compiled)
	wrote         func(location string)
	// served is nil for an undo.
	served func(status int)
}

// instance is a kernel that has not been initialized. Its maker tears it down, and closes its sandbox.
type instance struct {
	app     *kernel.App
	sandbox *confine.Sandbox
}

// invalidEnvironment is the problem of a revision that compiles, and cannot start with its variables.
type invalidEnvironment struct{ *runner.Problem }

func (e invalidEnvironment) Unwrap() error { return e.Problem }

// newKernel is the one place where a kernel is set up.
func (a *application) newKernel(ctx context.Context, s setup) (*instance, error) {
	sandbox, err := a.openSandbox(ctx, s)
	if err != nil {
		return nil, retryable(runner.InitFailed, "%s", fault.Describe(err))
	}
	host := sandbox.Host()
	result, err := a.host.programs.compile(ctx, s.source, host, s.caller, func() map[string][]byte { return s.loadValidators(ctx) })
	if err != nil {
		sandbox.Close()
		return nil, err
	}
	s.compiled(result)
	host.Args = s.source.contents.Args
	host.SecretEnv = slices.Concat(s.source.contents.Sensitive, s.sensitive)
	host.Validators, host.Durable, host.Changed, host.Wake = result.validators, s.durable, s.changed, s.wake
	host.ClaimTick, host.OwnsCron, host.Served = a.ticks.claim, a.ticks.ownsCron, a.metrics.Served
	if served := s.served; served != nil {
		host.WatchBacklog = a.watchBacklog
		host.Served = func(status int, elapsed time.Duration) {
			a.metrics.Served(status, elapsed)
			served(status)
		}
	}
	var app *kernel.App
	variant, err := a.host.programs.runtime.SelectVariant(result.program, s.asRecorded(host))
	if err == nil {
		app, err = a.host.programs.runtime.New(variant, host)
	}
	if err != nil {
		sandbox.Close()
		return nil, invalidEnvironment{final(runner.InvalidSpec, "%s", fault.Describe(err))}
	}
	sandbox.Attach(app)
	return &instance{app: app, sandbox: sandbox}, nil
}

// asRecorded returns the host with the revision's own environment. That is what selects a configuration, so
// that an undo finds the effect where it was declared, whatever the present environment would choose.
func (s setup) asRecorded(host kernel.Host) kernel.Host {
	if s.env == nil {
		return host
	}
	host.Env = maps.Clone(host.Env)
	for name := range s.env {
		delete(host.Env, name)
		if recorded, wasSet := s.source.contents.Env[name]; wasSet {
			host.Env[name] = string(recorded)
		}
	}
	return host
}

func (a *application) openSandbox(ctx context.Context, s setup) (*confine.Sandbox, error) {
	if folder, location := a.host.confiner.Folder(a.name); s.files.Import && folder != "" && a.host.options.Dedicated == "" {
		if err := importFiles(ctx, s.caller, folder); err != nil {
			return nil, fault.New(confine.StateMissing, "cannot copy the application's files from the manager's volume: %w", err)
		}
		s.wrote(location)
	}
	working, err := fs.Sub(s.source.files, path.Dir(s.source.contents.Entry))
	if err != nil {
		return nil, err
	}
	variables := map[string][]byte{}
	maps.Copy(variables, s.source.contents.Env)
	maps.Copy(variables, s.env)
	env := make(map[string]string, len(variables))
	for name, data := range variables {
		env[name] = string(data)
	}
	return a.host.confiner.Open(confine.Boot{App: a.name, Bundle: working, Env: env, Ports: a.ports, FilesAt: s.files.Location, Wrote: s.wrote})
}

// loadValidators does without them rather than wait for a manager that is away.
func (s setup) loadValidators(ctx context.Context) map[string][]byte {
	if s.validators != nil {
		return s.validators
	}
	ctx, cancel := context.WithTimeout(ctx, 5*runner.PulseEvery)
	defer cancel()
	stored, _ := ask(ctx, s.caller, runner.LoadValidators, runner.Nothing{})
	return stored
}
