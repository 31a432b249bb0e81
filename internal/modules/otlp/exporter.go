package otlp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// After a failure that may pass, a batch is sent again after a pause, which doubles each time.
	firstPause = 250 * time.Millisecond
	maxTries   = 5
	// lastFlush is how long a collector may hold up the application's end.
	lastFlush = 3 * time.Second
	// reportEvery spaces the warnings about lost items.
	reportEvery = time.Minute
)

var (
	errBufferFull = errors.New("the buffer was full")
	errEnded      = errors.New("the application ended before the collector answered")
)

// exporter sends a queue to a collector, in one goroutine that no call ever waits for.
type exporter[T any] struct {
	r         *kernel.Resource
	queue     *queue[T]
	collector *collector
	encode    func(batch []T) ([]byte, error)

	// lost counts the items since the last warning, and cause is why the last of them were lost.
	lost     int
	cause    error
	reported time.Time
}

func startExporter[T any](ctx context.Context, r *kernel.Resource, config config, encode func(*value.Map, []T) ([]byte, error)) (*exporter[T], error) {
	destination, err := newCollector(ctx, r, config)
	if err != nil {
		return nil, err
	}
	origin := originOf(r, config.ResourceAttributes)
	e := &exporter[T]{
		r: r, collector: destination,
		encode: func(batch []T) ([]byte, error) { return encode(origin, batch) },
		queue: &queue[T]{
			limit: cmp.Or(config.Buffer, defaultBuffer), dropOld: config.OnFull == "drop_old",
			reserve: r.Reserve, filled: make(chan struct{}, 1),
		},
	}
	_, err = r.Effect(ctx, "OTLP export", func(context.Context) (effects.Inverse, error) {
		// The resource's own context ends before the records of its shutdown are written.
		sending, abort := context.WithCancel(context.Background())
		closing, done := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			e.run(sending, closing, max(cmp.Or(config.FlushInterval, time.Second), time.Millisecond))
		}()
		return func(context.Context) error {
			defer abort()
			defer time.AfterFunc(min(lastFlush, r.Host().Limits.Grace), abort).Stop()
			close(closing)
			<-done
			return nil
		}, nil
	})
	return e, err
}

func (e *exporter[T]) run(ctx context.Context, closing <-chan struct{}, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-e.queue.filled:
		case <-closing:
			e.flush(ctx, closing)
			e.queue.close()
			if ctx.Err() != nil {
				e.cause = errEnded
			}
			e.report()
			return
		}
		e.flush(ctx, closing)
	}
}

func (e *exporter[T]) flush(ctx context.Context, closing <-chan struct{}) {
	for ctx.Err() == nil {
		batch := e.queue.take()
		if len(batch) == 0 {
			return
		}
		if err := e.export(ctx, closing, batch); err != nil {
			e.lost += len(batch)
			e.cause = err
		}
		if ctx.Err() == nil && time.Since(e.reported) >= reportEvery {
			e.report()
		}
		// What came meanwhile waits for the next tick, or each item would be a batch of its own.
		if !isClosed(closing) && len(e.queue.filled) == 0 && len(batch) < batchItems {
			return
		}
	}
}

func (e *exporter[T]) export(ctx context.Context, closing <-chan struct{}, batch []T) error {
	body, err := e.encode(batch)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		mayPass, err := e.collector.post(ctx, body)
		if err == nil || !mayPass || try == maxTries || isClosed(closing) {
			return err
		}
		select {
		case <-time.After(firstPause << (try - 1)):
		case <-closing:
		}
	}
}

// report writes to the host's log. The application's may lead only to the collector that is failing.
func (e *exporter[T]) report() {
	if lost := e.lost + e.queue.takeDropped(); lost > 0 {
		e.r.HostLogger().Warn("Could not export everything to the collector", "lost", lost, "error", cmp.Or(e.cause, errBufferFull).Error())
		e.lost, e.cause, e.reported = 0, nil, time.Now()
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
