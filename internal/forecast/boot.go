package forecast

import (
	"context"
	"io/fs"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel"
)

// boot initializes a revision with stand-ins for all that could act on the world. Its host grants no
// network, no disk and no process. The caller tears it down.
func (u *update) boot(ctx context.Context, of *resolved, c compiled, durable kernel.Durable, skipped func(*kernel.Resource, error)) (*kernel.App, error) {
	var hasUnknowns atomic.Bool
	rehearsal := &kernel.Rehearsal{Modules: []string{"kube", "effect"}, Skipped: skipped, Variable: func(name string) string {
		unknown := of.variable(name)
		hasUnknowns.CompareAndSwap(false, unknown != "")
		return unknown
	}}
	if len(of.hidden) == 0 {
		// This module does nothing but read the environment.
		rehearsal.Modules = append(rehearsal.Modules, "config")
	}
	env := map[string]string{}
	for name, data := range of.Env {
		env[name] = string(data)
	}
	durable.Reboot = func() {}
	app, err := u.runtime.New(c.program, kernel.Host{
		Args: of.Args, Env: env, SecretEnv: of.Sensitive, Validators: c.validators, Durable: durable, Rehearsal: rehearsal,
		Disk: emptyDisk{}, WorkDir: "/" + kernel.Unknown("the working folder", of.Runner, string(of.Pods)),
	})
	if err != nil && hasUnknowns.Load() {
		return nil, errUnknown("you may not read all of its environment, and without that: %v", err)
	} else if err != nil {
		return nil, err
	}
	u.secrets.ofBoots = append(u.secrets.ofBoots, app.Secrets(), &rehearsal.Derived)
	_ = app.Init(ctx) // The report tells what has failed.
	return app, nil
}

// emptyDisk passes any check of a path, as one passes that names nothing yet.
type emptyDisk struct{}

func (emptyDisk) Open(string) (fs.File, error)  { return nil, fs.ErrNotExist }
func (emptyDisk) Locate(string) (string, error) { return "", fs.ErrPermission }
