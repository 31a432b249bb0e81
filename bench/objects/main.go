// Command objects times the manager as it applies and deletes Kubernetes objects, beside kubectl and,
// if it is given, kro. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// shape is a workload: some applications, each with so many ConfigMaps.
type shape struct {
	applications, objects int
	// chained has each ConfigMap hold the UID of the one before.
	chained bool
}

var (
	wide   = shape{applications: 1, objects: 200}
	chains = shape{applications: 100, objects: 5, chained: true}
	small  = shape{applications: 1, objects: 100}
	large  = shape{applications: 1, objects: 1000}
	// resident stays in each namespace, so that nothing is timed while it starts for the first time.
	resident = shape{applications: 1, objects: 1}
)

func (s shape) name() string { return fmt.Sprintf("a%dx%d", s.applications, s.objects) }

type benchmark struct {
	manager, kro, kroCRDs string
	rounds                int
	quiet                 time.Duration
}

func main() {
	var b benchmark
	flag.StringVar(&b.manager, "manager", "bin/manager", "the manager's `binary`")
	flag.StringVar(&b.kro, "kro", "", "the `binary` of kro's controller, to compare with")
	flag.StringVar(&b.kroCRDs, "kro-crds", "", "the `folder` of kro's CRDs")
	flag.IntVar(&b.rounds, "rounds", 3, "how many times to measure each figure, of which the median counts")
	flag.DurationVar(&b.quiet, "quiet", 5*time.Second, "how long to watch a settled application for writes")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run lets the sides take turns on one control plane. Each operator runs only in its own turn.
func (b benchmark) run(ctx context.Context) (err error) {
	if b.rounds < 1 || (b.kro == "") != (b.kroCRDs == "") {
		return errors.New("it takes at least one round, and --kro and --kro-crds go together")
	}
	started, err := testenv.Start(testenv.Options{Manager: b.manager})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, started.Stop()) }()
	c := &cluster{Cluster: started, rounds: b.rounds}
	alone, err := c.measureKubectl(ctx)
	if err != nil {
		return fmt.Errorf("kubectl: %w", err)
	}
	ours, settled, err := c.measureManager(ctx, b.quiet)
	if err != nil {
		return fmt.Errorf("the manager: %w", err)
	}
	var peer results
	if b.kro != "" {
		if peer, err = c.measureKro(ctx, b.kro, b.kroCRDs); err != nil {
			return fmt.Errorf("kro: %w", err)
		}
	}
	report(ours, peer, alone, settled)
	return nil
}

func report(ours, peer, alone results, settled cost) {
	ratio := func(of, to cost, target float64) string {
		if to.time == 0 {
			return "needs kro"
		}
		return measure.AtMost(of.time.Seconds()/to.time.Seconds(), target)
	}
	measure.Header("Measure", "Ours", "kro", "kubectl", "Against its target")
	row := func(name string, s shape, verdict string) {
		measure.Row(name, ours[s].apply.String(), peer[s].apply.String(), alone[s].apply.String(), verdict)
	}
	row("200 objects, to Ready", wide, ratio(ours[wide].apply, alone[wide].apply, 2)+" of kubectl; writes "+measure.AtMost(ours[wide].apply.writes, 260))
	measure.Row("Their deletion", ours[wide].remove.String(), peer[wide].remove.String(), "", ratio(ours[wide].remove, peer[wide].remove, 1))
	row("100 applications, each a chain of 5, to Ready", chains, ratio(ours[chains].apply, peer[chains].apply, 0.5))
	row("100 objects, to Ready", small, "")
	row("1,000 objects, to Ready", large, ratio(ours[large].apply, ours[small].apply, 12)+" of 100")
	measure.Row("Their deletion", ours[large].remove.String(), "", "", "")
	measure.Row("200 objects, settled", settled.String(), "", "", "writes "+measure.AtMost(settled.writes, 0))
}
