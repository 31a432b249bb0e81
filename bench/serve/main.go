// Command serve compares `telo run` with a peer runtime, a runner and hand-written Go. See docs/performance.md.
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

// The servers get one core. This program, wrk, PostgreSQL and the control plane get the other.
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
	chart      string
	// postgres is the URL of a throwaway server, and databases counts those that were made on it.
	postgres  string
	databases int
	// host is nil until the manager runs.
	host *manager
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
	flag.IntVar(&b.rounds, "rounds", 9, "how many samples each median is taken from")
	flag.DurationVar(&b.round, "round", time.Second, "how long each sample of load lasts, in whole seconds")
	flag.IntVar(&b.resources, "resources", 5000, "how many resources to boot")
	flag.StringVar(&b.postgres, "postgres", os.Getenv("TELO_TEST_POSTGRES_URL"), "the `URL` of a throwaway PostgreSQL on this machine; empty leaves it out")
	flag.StringVar(&b.chart, "chart", "", "the SVG `file` to draw the rates in")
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
	if b.postgres != "" {
		if err := b.pinPostgres(ctx); err != nil {
			return err
		}
	}
	if err := each(ctx, b.starts, b.caches, b.costs); err != nil {
		return err
	}
	if b.manager != "" {
		if b.host, err = startManager(ctx, b.manager); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, b.host.stop()) }()
	}
	return each(ctx, b.idleRunner, b.throughput)
}

// each stops at the first measurement that fails.
func each(ctx context.Context, measurements ...func(context.Context) error) error {
	for _, measurement := range measurements {
		if err := measurement(ctx); err != nil {
			return err
		}
	}
	return nil
}
