package main

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

// afterReady leaves time for the Events, which are written in the background.
const afterReady = 3 * time.Second

// raceBareClient has the manager and a bare client take turns, each time on a new control plane. The speed
// of a shared machine changes too much within a minute for one pair to tell.
func (b benchmark) raceBareClient(ctx context.Context) error {
	if b.turns == 0 {
		return nil
	}
	var managed, bare []time.Duration
	var ratios []float64
	for range b.turns {
		var ours, theirs time.Duration
		var written replay
		err := b.withCluster(ctx, func(ctx context.Context, c *cluster) (err error) {
			ours, written, err = b.timeManager(ctx, c)
			return err
		})
		if err != nil {
			return err
		}
		err = b.withCluster(ctx, func(ctx context.Context, c *cluster) (err error) {
			theirs, err = b.timeBareClient(ctx, c, written)
			return err
		})
		if err != nil {
			return err
		}
		managed, bare, ratios = append(managed, ours), append(bare, theirs), append(ratios, ours.Seconds()/theirs.Seconds())
	}
	measure.Row(fmt.Sprintf("%d applications, from apply to all Ready", b.applications), measure.Time(measure.Median(managed)), "")
	measure.Row(fmt.Sprintf("A bare client's writes; the manager ÷ that, of %.2f", ratios), measure.Time(measure.Median(bare)), measure.AtMost(measure.Median(ratios), 1.2))
	return nil
}

// timeManager starts the clock once the namespace's runner is up.
func (b benchmark) timeManager(ctx context.Context, c *cluster) (time.Duration, replay, error) {
	manager, err := c.runManager()
	if err != nil {
		return 0, replay{}, err
	}
	defer manager.Stop()
	if _, err := c.grow(ctx, 0, 1); err != nil {
		return 0, replay{}, err
	}
	took, each, err := b.applyAll(ctx, c)
	if err != nil {
		return 0, replay{}, err
	}
	written, err := c.record(ctx, each)
	return took, written, err
}

// applyAll adds the applications to the first, and returns the writes for each.
func (b benchmark) applyAll(ctx context.Context, c *cluster) (took time.Duration, each writes, _ error) {
	written, err := c.writesDuring(ctx, func() (err error) {
		if took, err = c.grow(ctx, 1, 1+b.applications); err != nil {
			return err
		}
		return measure.Pause(ctx, afterReady)
	})
	return took, written.each(b.applications), err
}

// timeBareClient also begins with one application, which has the API server set up what the kind needs.
func (b benchmark) timeBareClient(ctx context.Context, c *cluster, written replay) (time.Duration, error) {
	if err := written.write(ctx, c, 0); err != nil {
		return 0, err
	}
	began := time.Now()
	err := inParallel(ctx, 1, 1+b.applications, func(ctx context.Context, i int) error { return written.write(ctx, c, i) })
	return time.Since(began), err
}
