package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/kernel"
)

func (c *command) run(ctx context.Context) error {
	// Whose the switches after the path are is known only once the application is compiled. Not to write
	// the cache does no harm meanwhile.
	unbound := c.options
	unbound.verb = nil
	unbound.ownSwitches()
	c.noCacheWrite = unbound.noCacheWrite
	with := c.newCompiler()
	applications := c.load(ctx, c.paths[0], with)
	if root := applications[0].Root; root == nil || !root.OwnsCommandLine() {
		c.options = unbound
		if c.verb != nil {
			return c.verb(c, ctx)
		}
	}
	defer c.reportCache(with.validators)
	a, err := c.theOne(applications, c.verbose)
	if err != nil {
		return err
	}
	report, err := c.boot(ctx, a, with)
	if err != nil && !errors.Is(err, kernel.ErrHelpShown) {
		c.stderr.failures(failuresOf(err, report), a)
		return errReported
	}
	return nil
}

// loadOne compiles the one application that the command is about, and shows why if that fails.
func (c *command) loadOne(ctx context.Context, with compiler, showWarnings bool) (application, error) {
	return c.theOne(c.load(ctx, c.paths[0], with), showWarnings)
}

func (c *command) theOne(applications []application, showWarnings bool) (application, error) {
	a := applications[0]
	if len(applications) > 1 {
		return a, fmt.Errorf("%s holds %d applications, and this command takes one", c.paths[0], len(applications))
	}
	found := findingsOf(a)
	if !found.OK || showWarnings && len(found.Diagnostics) > 0 {
		c.stderr.findings(found)
	}
	if !found.OK {
		return a, errReported
	}
	return a, nil
}

// boot takes an application through its whole life.
func (c *command) boot(ctx context.Context, a application, with compiler) (kernel.Report, error) {
	env, err := c.environment(a)
	if err != nil {
		return kernel.Report{}, err
	}
	host := local.Host(c.workDir, env)
	host.Validators, host.Fetcher, host.Args = with.validators, with.fetcher, c.args
	host.Stdin, host.Stdout, host.Stderr, host.Terminal = os.Stdin, os.Stdout, os.Stderr, c.stdout.colours
	host.Browse = c.browse()
	if a.object != nil {
		host.Disk = objectDisk{Disk: host.Disk, bundle: a.object.entry.Bundle, workDir: c.workDir}
	}
	if a.object != nil && len(c.args) == 0 {
		if host.Args, err = a.object.arguments(); err != nil {
			return kernel.Report{}, err
		}
	}
	app, err := c.runtime.New(a.Program, host)
	if err != nil {
		return kernel.Report{}, err
	}
	return app.Run(ctx)
}
