package main

import (
	"context"
	"fmt"
	"os"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/local"
)

func (c *command) run(ctx context.Context) error {
	with := c.newCompiler()
	defer c.reportCache(with.validators)
	a, err := c.loadOne(ctx, with, c.verbose)
	if err != nil {
		return err
	}
	report, err := c.boot(ctx, a, with)
	if err != nil {
		c.stderr.failures(failuresOf(err, report), a)
		return errReported
	}
	return nil
}

// loadOne compiles the one application that the command is about, and shows why if that fails.
func (c *command) loadOne(ctx context.Context, with compiler, showWarnings bool) (application, error) {
	applications := c.load(ctx, c.paths[0], with)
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
	app, err := c.runtime.New(a.Program, host)
	if err != nil {
		return kernel.Report{}, err
	}
	return app.Run(ctx)
}
