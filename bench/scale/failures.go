package main

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// The samples span the first seconds of the failures, in which retries come fastest.
const samples, sampleGap = 21, 200 * time.Millisecond

func (b benchmark) amongFailures(ctx context.Context, c *cluster) error {
	manager, err := c.runManager()
	if err != nil {
		return err
	}
	defer manager.Stop()
	idle, err := c.applySingly(ctx, 0)
	if err != nil {
		return err
	}
	err = inParallel(ctx, 0, b.failing, func(ctx context.Context, i int) error {
		return c.Client.Create(ctx, application(fmt.Sprint("failing-", i), workloads.Failing()))
	})
	if err != nil {
		return err
	}
	if err := awaitCount(ctx, c, c.failed, b.failing); err != nil {
		return err
	}
	busy, err := c.applySingly(ctx, samples)
	if err != nil {
		return err
	}
	measure.Row("One application, from apply to Ready", measure.Time(idle), "")
	measure.Row(fmt.Sprintf("The same while %d others fail and retry", b.failing), measure.Time(busy),
		measure.AtMost(busy.Seconds()/idle.Seconds(), 3))
	return nil
}

// applySingly adds applications one by one, and returns the median time that one takes to be ready.
func (c *cluster) applySingly(ctx context.Context, from int) (_ time.Duration, err error) {
	times := make([]time.Duration, samples)
	for i := range times {
		if times[i], err = c.grow(ctx, from+i, from+i+1); err != nil {
			return 0, err
		}
		if err := measure.Pause(ctx, sampleGap); err != nil {
			return 0, err
		}
	}
	return measure.Median(times), nil
}
