package host

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	// firstMeasurement leaves a boot's targets a moment to create their tables.
	firstMeasurement   = time.Second
	measureEvery       = 5 * time.Second
	measurementTimeout = 30 * time.Second
	// A large backlog takes long to count. The pause grows with that, so that counting takes a fiftieth of
	// the store's time, but it stays short enough for an alert to go by.
	pausePerMeasurement = 50
	longestMeasurePause = time.Minute
)

// watchBacklog measures in the background, so that no scrape waits for a tenant's database.
func (a *application) watchBacklog(resource string, measure kernel.MeasureBacklog) (stop func()) {
	gauge := a.metrics.Backlogs.Add(resource)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer gauge.Remove()
		pause := firstMeasurement
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			began := time.Now()
			gauge.Set(measureOnce(ctx, measure))
			pause = min(max(measureEvery, pausePerMeasurement*time.Since(began)), longestMeasurePause)
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// measureOnce returns nil if the store does not answer: no figure is better than an old one.
func measureOnce(ctx context.Context, measure kernel.MeasureBacklog) *runner.Backlog {
	ctx, cancel := context.WithTimeout(ctx, measurementTimeout)
	defer cancel()
	b, err := measure(ctx)
	if err != nil {
		return nil
	}
	return &runner.Backlog{
		Kind: string(b.Kind), Pending: b.Pending, Waiting: b.Waiting, Running: b.Running, Stuck: b.Stuck, OldestPending: b.OldestPending,
	}
}

// backlogs returns those of as many applications as fit in a pulse.
func (h *Host) backlogs() map[string]runner.Backlogs {
	room := 10_000
	found := map[string]runner.Backlogs{}
	for _, a := range h.applications() {
		current := a.metrics.Backlogs.Current()
		if len(current) > 0 && len(current) <= room {
			found[a.name] = current
			room -= len(current)
		}
	}
	return found
}
