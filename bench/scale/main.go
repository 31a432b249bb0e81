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
	manager                     string
	applications, most, failing int
	quiet                       time.Duration
}

func main() {
	var b benchmark
	flag.StringVar(&b.manager, "manager", "bin/manager", "the manager's `binary`, with telo beside it")
	flag.IntVar(&b.applications, "applications", 1000, "how many applications to apply at once, and to restart with")
	flag.IntVar(&b.most, "most", 5000, "how many applications to read the memory with at last")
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
	measure.Header("Measure", "Result", "Against its target")
	if b.failing > 0 {
		if err := b.withCluster(ctx, b.amongFailures); err != nil {
			return err
		}
	}
	fleet := &fleet{benchmark: b}
	if err := b.withCluster(ctx, fleet.run); err != nil {
		return err
	}
	return b.withCluster(ctx, fleet.compareWithBareClient)
}
