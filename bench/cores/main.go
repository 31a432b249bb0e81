// Command cores measures what a second core gains hello, against what it gains a bare handler. The clients
// are in the process, so that no network and no other program takes a core. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/handwritten"
	"github.com/telo-operator/telo-operator/bench/internal/inprocess"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

const (
	turn   = 300 * time.Millisecond
	target = 0.9
)

func main() {
	rounds := flag.Int("rounds", 21, "how many samples each median is taken from")
	flag.Parse()
	heap.AddHeadroom(16 << 20) // As telo does.
	if err := run(context.Background(), *rounds); err != nil {
		log.Fatal(err)
	}
}

// side holds a server's rates on one core and on two, and their ratios.
type side struct {
	*inprocess.Server
	one, two, gains []float64
}

func run(ctx context.Context, rounds int) (err error) {
	ours, bare := &side{}, &side{Server: inprocess.Handle(handwritten.Hello())}
	if ours.Server, err = inprocess.Run(ctx, workloads.Hello); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.Stop(), bare.Stop()) }()
	for range rounds {
		if err := errors.Join(ours.sample(ctx), bare.sample(ctx)); err != nil {
			return err
		}
	}
	measure.Header("Requests a second, in one process", "One core", "Two cores", "Gain", "÷ the bare handler's gain")
	bare.print("A bare handler", "")
	ours.print("hello", measure.Ratios(ours.gains, bare.gains, target))
	return nil
}

func (s *side) sample(ctx context.Context) error {
	runtime.GOMAXPROCS(1)
	one, oneErr := s.Load(ctx, workloads.Greet, turn)
	runtime.GOMAXPROCS(2)
	two, twoErr := s.Load(ctx, workloads.Greet, turn)
	s.one, s.two, s.gains = append(s.one, one), append(s.two, two), append(s.gains, two/one)
	return errors.Join(oneErr, twoErr)
}

func (s *side) print(name, verdict string) {
	measure.Row(name, measure.Rate(s.one), measure.Rate(s.two), fmt.Sprintf("%.2f", measure.Median(s.gains)), verdict)
}
