// Command scale drives the real manager against a real API server. See docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

type benchmark struct {
	manager                                 string
	applications, most, namespaces, failing int
	rounds, turns                           int
	quiet, soak                             time.Duration
}

func main() {
	var b benchmark
	flag.StringVar(&b.manager, "manager", "bin/manager", "the manager's `binary`, with telo beside it")
	flag.IntVar(&b.applications, "applications", 1000, "how many applications to apply at once, and to change the leader with; 0 skips those and --most")
	flag.IntVar(&b.most, "most", 10000, "how many applications to run at last")
	flag.IntVar(&b.namespaces, "namespaces", 50, "how many namespaces those are in; at least 2")
	flag.IntVar(&b.rounds, "rounds", 5, "how often to time requests alone and beside a busy job; 0 skips that")
	flag.IntVar(&b.turns, "turns", 5, "how often to time the applications and a bare client's writes; 0 skips that")
	flag.DurationVar(&b.soak, "soak", 0, "measure nothing else, and look for leaks for so long")
	flag.IntVar(&b.failing, "failing", 200, "how many applications fail while one is applied; 0 skips that")
	flag.DurationVar(&b.quiet, "quiet", 15*time.Second, "how long to watch settled applications for writes, before reading the memory")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run gives each part a control plane of its own, so that none pays for the objects of another.
func (b benchmark) run(ctx context.Context) error {
	if b.soak > 0 {
		return b.lookForLeaks(ctx)
	}
	measure.Header("Measure", "Result", "Against its target")
	if b.failing > 0 {
		if err := b.withCluster(ctx, b.amongFailures); err != nil {
			return err
		}
	}
	if b.rounds > 0 {
		if err := b.withCluster(ctx, b.besideBusyJob); err != nil {
			return err
		}
	}
	if b.applications == 0 {
		return nil
	}
	if err := b.withCluster(ctx, b.besideCrowd); err != nil {
		return err
	}
	if err := b.raceBareClient(ctx); err != nil {
		return err
	}
	return b.withCluster(ctx, (&fleet{benchmark: b}).run)
}
