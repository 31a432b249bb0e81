package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

// besideCrowd edits one application again and again, while another namespace gets many new ones.
func (b benchmark) besideCrowd(ctx context.Context, c *cluster) error {
	manager, err := c.runManager()
	if err != nil {
		return err
	}
	defer manager.Stop()
	if err := c.addNamespace(ctx, "crowd"); err != nil {
		return err
	}
	if _, err := c.grow(ctx, 0, 1); err != nil {
		return err
	}
	arriving, arrived := context.WithCancel(ctx)
	var crowd errgroup.Group
	crowd.Go(func() error {
		defer arrived()
		_, err := c.growIn(ctx, []string{"crowd"}, 1, 1+b.applications)
		return err
	})
	var times []time.Duration
	for edited := hello(0); len(times) == 0 || measure.Pause(arriving, sampleGap) == nil; {
		began := time.Now()
		if err := c.edit(ctx, edited); err != nil {
			return err
		}
		if err := c.awaitReady(ctx, edited); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	measure.Row(fmt.Sprintf("An edit, until Ready, while another namespace gets %d: the median of %d, and the slowest", b.applications, len(times)),
		measure.Time(measure.Median(times))+" and "+measure.Time(slices.Max(times)), "")
	return crowd.Wait()
}
