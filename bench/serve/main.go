// Command serve compares `telo run` with a peer runtime and with the manager. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// The servers get one core. This program, wrk and the control plane get the other.
const serverCore, loadCore = "0", "1"

type benchmark struct {
	// ours and peer are commands that take `run FILE`. peer may be empty.
	ours, peer []string
	bare       string
	score      string
	only       *regexp.Regexp
	manager    string
	rounds     int
	round      time.Duration
	resources  int
	// dir holds manifests, logs and our cache.
	dir string
}

func main() {
	b := &benchmark{ours: []string{"bin/telo"}, only: regexp.MustCompile("")}
	flag.StringVar(&b.ours[0], "telo", b.ours[0], "our `binary`")
	flag.StringVar(&b.bare, "bare", "bin/bare", "the `binary` of bench/bare")
	flag.Func("peer", "the `command` of another runtime, to which 'run FILE' is added", func(command string) error {
		b.peer = strings.Fields(command)
		return nil
	})
	flag.StringVar(&b.score, "score", "", "the `folder` with Telo's score.yaml and score-request.json; without it they are skipped")
	flag.TextVar(b.only, "only", b.only, "a `pattern` for the rows to measure")
	flag.StringVar(&b.manager, "manager", "bin/manager", "the manager's `binary`; empty leaves it out")
	flag.IntVar(&b.rounds, "rounds", 15, "how many samples each median is taken from")
	flag.DurationVar(&b.round, "round", time.Second, "how long each sample of load lasts, in whole seconds")
	flag.IntVar(&b.resources, "resources", 5000, "how many resources to boot")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *benchmark) run(ctx context.Context) (err error) {
	if b.dir, err = os.MkdirTemp("", "telo-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := pin(ctx, os.Getpid(), loadCore); err != nil {
		return err
	}
	for _, table := range []func(context.Context) error{b.starts, b.caches, b.throughput, b.costs} {
		if err := table(ctx); err != nil {
			return err
		}
	}
	return nil
}
