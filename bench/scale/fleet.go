package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// afterReady leaves time for the Events, which are written in the background.
const afterReady = 3 * time.Second

// fleet measures many applications in one manager and one runner.
type fleet struct {
	benchmark
	manager *testenv.Manager
	// empty is the memory of a manager without applications.
	empty measure.Memory
	// applied is how long the first applications took, and replay is what was written for each.
	applied time.Duration
	replay  replay
}

func (f *fleet) run(ctx context.Context, c *cluster) (err error) {
	if f.manager, err = c.runManager(); err != nil {
		return err
	}
	defer func() { f.manager.Stop() }()
	for _, step := range []func(context.Context, *cluster) error{f.idle, f.apply, f.settle, f.restart, f.grow} {
		if err := step(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) idle(ctx context.Context, _ *cluster) (err error) {
	if err := measure.Pause(ctx, afterReady); err != nil {
		return err
	}
	f.empty, err = measure.MemoryOf(f.manager.PID())
	measure.Row("Resident memory without applications", measure.MiB(f.empty.Resident), "")
	return err
}

func (f *fleet) apply(ctx context.Context, c *cluster) error {
	written, err := c.writesDuring(ctx, func() (err error) {
		if f.applied, err = c.grow(ctx, 0, f.applications); err != nil {
			return err
		}
		return measure.Pause(ctx, afterReady)
	})
	if err != nil {
		return err
	}
	each := written.each(f.applications)
	measure.Row(fmt.Sprintf("%d applications, from apply to all Ready", f.applications), measure.Time(f.applied), "")
	measure.Row("API writes for each, the apply included", each.String(), measure.AtMost(each.total(), 12))
	f.replay, err = c.record(ctx, each)
	return err
}

func (f *fleet) settle(ctx context.Context, c *cluster) error {
	written, err := c.writesDuring(ctx, func() error { return measure.Pause(ctx, f.quiet) })
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("API writes in %s, once settled", f.quiet), written.String(), measure.AtMost(written.total(), 0))
	return f.memory(c, f.applications)
}

func (f *fleet) memory(c *cluster, count int) error {
	manager, err := measure.MemoryOf(f.manager.PID())
	if err != nil {
		return err
	}
	runner, err := measure.MemoryOf(c.Runners()[metav1.NamespaceDefault])
	measure.Row(fmt.Sprintf("Resident memory of the manager and the runner with %d; KiB for each", count),
		measure.MiB(manager.Resident)+" and "+measure.MiB(runner.Resident),
		measure.AtMost((manager.Resident+runner.Resident-f.empty.Resident)/float64(count)/1024, 300))
	return err
}

func (f *fleet) restart(ctx context.Context, c *cluster) error {
	c.mu.Lock()
	addresses := slices.Collect(maps.Values(c.addresses))
	c.mu.Unlock()
	var took time.Duration
	written, err := c.writesDuring(ctx, func() error {
		began := time.Now()
		f.manager.Stop()
		next, err := c.runManager()
		if err != nil {
			return err
		}
		f.manager = next
		for _, address := range addresses {
			if err := awaitHello(ctx, address); err != nil {
				return err
			}
		}
		took = time.Since(began)
		return measure.Pause(ctx, afterReady)
	})
	if err != nil {
		return err
	}
	measure.Row("A restart, until all answer again; ÷ their apply", measure.Time(took), measure.AtMost(took.Seconds()/f.applied.Seconds(), 0.5))
	measure.Row("API writes for each in that restart", written.each(f.applications).String(), "")
	return nil
}

func awaitHello(ctx context.Context, address string) error {
	return measure.Await(ctx, 20*time.Millisecond, func() error {
		_, err := testenv.Get(ctx, "http://"+address+workloads.HelloPath)
		return err
	})
}

func (f *fleet) grow(ctx context.Context, c *cluster) error {
	if f.most <= f.applications {
		return nil
	}
	took, err := c.grow(ctx, f.applications, f.most)
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("%d more applications, from apply to all Ready", f.most-f.applications), measure.Time(took), "")
	if err := measure.Pause(ctx, f.quiet); err != nil {
		return err
	}
	return f.memory(c, f.most)
}

func (f *fleet) compareWithBareClient(ctx context.Context, c *cluster) error {
	var took time.Duration
	written, err := c.writesDuring(ctx, func() error {
		began := time.Now()
		err := inParallel(ctx, 0, f.applications, func(ctx context.Context, i int) error { return f.replay.write(ctx, c, i) })
		took = time.Since(began)
		return err
	})
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprintf("A bare client's %.1f writes for each of %d; the manager ÷ that", written.each(f.applications).total(), f.applications),
		measure.Time(took), measure.AtMost(f.applied.Seconds()/took.Seconds(), 2))
	return nil
}
