package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// fleet measures many applications under one manager: first in one runner, and then in many.
type fleet struct {
	benchmark
	manager *testenv.Manager
	// held is what the manager and its runners held when they were last measured, with so many applications.
	held    footprint
	running int
}

// footprint is memory without the pages of files, which the processes share.
type footprint struct {
	manager, runners float64
	// count is that of the runners.
	count int
}

func (f *fleet) run(ctx context.Context, c *cluster) (err error) {
	if f.manager, err = c.runManager(); err != nil {
		return err
	}
	defer func() { f.manager.Stop() }()
	for _, step := range []func(context.Context, *cluster) error{f.applyOne, f.apply, f.settle, f.changeLeader, f.killRunner, f.spread} {
		if err := step(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) applyOne(ctx context.Context, c *cluster) error {
	if _, err := c.grow(ctx, 0, 1); err != nil {
		return err
	}
	if err := measure.Pause(ctx, f.quiet); err != nil {
		return err
	}
	return f.memory(c, 1)
}

func (f *fleet) apply(ctx context.Context, c *cluster) error {
	_, each, err := f.applyAll(ctx, c)
	if err == nil {
		measure.Row(fmt.Sprintf("API writes for each of %d, the apply included", f.applications), each.String(), measure.AtMost(each.total(), 12))
	}
	return err
}

func (f *fleet) settle(ctx context.Context, c *cluster) error {
	written, err := c.writesDuring(ctx, func() error { return measure.Pause(ctx, f.quiet) })
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("API writes in %s, once settled", f.quiet), written.String(), measure.AtMost(written.total(), 0))
	return f.memory(c, 1+f.applications)
}

// memory also tells what each application has added since it was last called, unless runners were added too.
func (f *fleet) memory(c *cluster, running int) error {
	manager, err := measure.MemoryOf(f.manager.PID())
	if err != nil {
		return err
	}
	held := footprint{manager: manager.Own, count: len(c.Runners())}
	for _, pid := range c.Runners() {
		runner, err := measure.MemoryOf(pid)
		if err != nil {
			return err
		}
		held.runners += runner.Own
	}
	each := ""
	if f.running > 0 && held.count == f.held.count {
		each = measure.AtMost((held.manager+held.runners-f.held.manager-f.held.runners)/float64(running-f.running)/1024, 200)
	}
	measure.Row(fmt.Sprintf("Memory of the manager and the runners (%d) with %d; KiB for one more", held.count, running),
		measure.MiB(held.manager)+" and "+measure.MiB(held.runners), each)
	f.held, f.running = held, running
	return nil
}

func (f *fleet) killRunner(ctx context.Context, c *cluster) error {
	began := time.Now()
	if err := c.killRunner(ctx); err != nil {
		return err
	}
	if err := c.awaitAnswers(ctx); err != nil {
		return err
	}
	measure.Row("A runner that is killed, until all answer again", measure.Time(time.Since(began)), "")
	return nil
}

// killRunner returns once the runner of the default namespace is gone.
func (c *cluster) killRunner(ctx context.Context) error {
	pid := c.Runners()[metav1.NamespaceDefault]
	if pid == 0 {
		return errors.New("there is no runner to kill")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return err
	}
	return measure.Await(ctx, time.Millisecond, func() error {
		if c.Runners()[metav1.NamespaceDefault] == pid {
			return errors.New("the runner has not ended")
		}
		return nil
	})
}

// awaitAnswers waits until every application that has been ready answers a request.
func (c *cluster) awaitAnswers(ctx context.Context) error {
	c.mu.Lock()
	addresses := slices.Collect(maps.Values(c.addresses))
	c.mu.Unlock()
	return inParallel(ctx, 0, len(addresses), func(ctx context.Context, i int) error { return awaitHello(ctx, addresses[i]) })
}

func awaitHello(ctx context.Context, address string) error {
	return measure.Await(ctx, 20*time.Millisecond, func() error {
		_, err := testenv.Get(ctx, "http://"+address+workloads.HelloPath)
		return err
	})
}

// spread adds the rest of the applications, in other namespaces.
func (f *fleet) spread(ctx context.Context, c *cluster) error {
	if f.most < f.running+f.namespaces {
		return nil
	}
	namespaces := make([]string, f.namespaces-1)
	for i := range namespaces {
		namespaces[i] = fmt.Sprint("team-", i)
		if err := c.addNamespace(ctx, namespaces[i]); err != nil {
			return err
		}
	}
	// The first application of a namespace brings a runner, which is not the cost of one more application.
	if _, err := c.growIn(ctx, namespaces, f.running, f.running+len(namespaces)); err != nil {
		return err
	}
	if err := measure.Pause(ctx, f.quiet); err != nil {
		return err
	}
	if err := f.memory(c, f.running+len(namespaces)); err != nil {
		return err
	}
	took, err := c.growIn(ctx, namespaces, f.running, f.most)
	if err != nil {
		return err
	}
	if err := c.awaitAnswers(ctx); err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("Growing to %d in %d namespaces, until all are Ready; each then answered", f.most, len(c.Runners())), measure.Time(took), "")
	if err := measure.Pause(ctx, f.quiet); err != nil {
		return err
	}
	return f.memory(c, f.most)
}
