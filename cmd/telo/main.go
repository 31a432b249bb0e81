// Command telo runs, checks, packs and publishes Telo manifests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/runner/host"
	"github.com/telo-operator/telo-operator/kernel"
)

// shutdownLimit ends a shutdown before Kubernetes, by default, kills the pod.
const shutdownLimit = 28 * time.Second

// errReported is a failure that has been explained already.
var errReported = errors.New("failed")

func main() {
	heap.AddHeadroom(16 << 20)
	// An application that idles would keep the garbage of its boot for minutes.
	time.AfterFunc(2*time.Second, debug.FreeOSMemory)
	var err error
	if len(os.Args) > 1 && os.Args[1] == "runner" {
		err = host.Main(os.Args[2:], standard.Modules())
	} else {
		err = execute(interruptible(), os.Args[1:])
	}
	if err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "telo:", err)
		}
		os.Exit(1)
	}
}

// command is one use of telo.
type command struct {
	options
	runtime *kernel.Runtime
	workDir string
	env     map[string]string
	// stdout and stderr are for the command's own words. An application gets the files themselves.
	stdout, stderr printer
}

func execute(ctx context.Context, args []string) error {
	workDir, err := os.Getwd()
	if err != nil {
		return err
	}
	c := &command{
		runtime: kernel.NewRuntime(standard.Modules()...), workDir: workDir, env: map[string]string{},
		stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr),
	}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		c.env[name] = text
	}
	if c.options, err = parseOptions(args); err != nil {
		return fmt.Errorf("%w\nSee 'telo --help'", err)
	}
	return c.verb(c, ctx)
}

// interruptible returns a context that SIGINT and SIGTERM cancel. A second signal, or a shutdown that
// takes too long, ends the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cancel(fmt.Errorf("the process got the signal '%s'", <-signals))
		select {
		case second := <-signals:
			number, _ := second.(syscall.Signal)
			os.Exit(128 + int(number))
		case <-time.After(shutdownLimit):
			fmt.Fprintln(os.Stderr, "telo: gave up on shutting down after", shutdownLimit)
			os.Exit(1)
		}
	}()
	return ctx
}
