// Command profile writes the CPU profile that guides the compiler in `make image`. It runs the project's own
// workloads, each for the same time. See docs/performance.md.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/google/pprof/profile"

	"github.com/telo-operator/telo-operator/bench/internal/inprocess"
	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

func main() {
	output := flag.String("output", "bench/telo.pprof", "the `file` to write")
	turn := flag.Duration("turn", 5*time.Second, "how long each request is repeated")
	flag.Parse()
	heap.AddHeadroom(16 << 20) // As telo does.
	runtime.GOMAXPROCS(1)
	recorded, err := record(context.Background(), *turn)
	if err == nil {
		err = save(recorded, *output)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func record(ctx context.Context, turn time.Duration) (*profile.Profile, error) {
	var samples bytes.Buffer
	if err := pprof.StartCPUProfile(&samples); err != nil {
		return nil, err
	}
	err := errors.Join(
		load(ctx, turn, workloads.Hello, workloads.Greet),
		load(ctx, turn, workloads.Contract(), workloads.Greet),
		load(ctx, turn, workloads.Notes, workloads.ReadNote, workloads.ListNotes, workloads.CreateNote),
		load(ctx, turn, workloads.Basket, workloads.PriceBasket(50), workloads.PriceBasket(200)),
	)
	pprof.StopCPUProfile()
	if err != nil {
		return nil, err
	}
	return profile.Parse(&samples)
}

// save leaves out the paths of this machine.
func save(recorded *profile.Profile, path string) error {
	for _, mapping := range recorded.Mapping {
		mapping.File = ""
	}
	for _, function := range recorded.Function {
		function.Filename = filepath.Base(function.Filename)
	}
	var encoded bytes.Buffer
	if err := recorded.Write(&encoded); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}

func load(ctx context.Context, turn time.Duration, manifest string, requests ...workloads.Request) error {
	server, err := inprocess.Run(ctx, manifest)
	if err != nil {
		return err
	}
	for _, request := range requests {
		if _, err := server.Load(ctx, request, turn); err != nil {
			return errors.Join(err, server.Stop())
		}
	}
	return server.Stop()
}
