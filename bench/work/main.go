// Command work measures workflows and queues on PostgreSQL, beside bare inserts. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

const (
	// connections is the size of an application's pool, unless it sets one.
	connections = 10
	// stepsPerRun is the length of the runs that go on at once.
	stepsPerRun = 20
)

type benchmark struct {
	telo, server            string
	rounds, count, sleepers int
}

func main() {
	var b benchmark
	flag.StringVar(&b.telo, "telo", "bin/telo", "our `binary`")
	flag.StringVar(&b.server, "postgres", "", "the `URL` of a server on which to make databases, in place of the one of hack/with-databases")
	flag.IntVar(&b.rounds, "rounds", 3, "how many samples each median is taken from")
	flag.IntVar(&b.count, "count", 10000, "how many inserts, steps or jobs a sample has")
	flag.IntVar(&b.sleepers, "sleepers", 10000, "how many runs to put to sleep")
	flag.Parse()
	if b.server == "" {
		b.server = os.Getenv("TELO_TEST_POSTGRES_URL")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *benchmark) run(ctx context.Context) error {
	if b.server == "" {
		return errors.New("run it under hack/with-databases, or name a server with --postgres")
	}
	if err := b.rates(ctx); err != nil {
		return err
	}
	measure.Header("Runs asleep", "Goroutines")
	for _, runs := range []int{100, b.sleepers} {
		if err := b.withDatabase(ctx, func(db *database) error { return b.sleep(ctx, db, runs) }); err != nil {
			return err
		}
	}
	return nil
}

// sleep looks at a process once all the runs that it has started are asleep.
func (b *benchmark) sleep(ctx context.Context, db *database, runs int) error {
	app, err := b.start(ctx, db, fmt.Sprint("RUNS=", runs), "SLEEP=true")
	if err != nil {
		return err
	}
	defer app.stop()
	if err := app.await(ctx, "SELECT count(*) FROM telo_durable_runs WHERE status = 'parked'", runs); err != nil {
		return err
	}
	goroutines, err := app.countGoroutines()
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprint(runs), fmt.Sprint(goroutines))
	return nil
}
