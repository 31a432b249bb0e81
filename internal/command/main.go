// Package command is the command line of `telo`.
//
// Each verb has a file with a constructor, such as newCheckCommand, which root.go lists. The verbs share
// a session, whose load method turns any PATH into a compiled application.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
)

// shutdownLimit ends a shutdown before Kubernetes, by default, kills the pod.
const shutdownLimit = 28 * time.Second

// errReported is a failure that has been explained already.
var errReported = errors.New("failed")

// Main runs `telo` with the process's arguments, the standard modules and the extra ones. It exits
// with 1 on any failure.
func Main(extra ...kernel.Module) {
	heap.AddHeadroom(16 << 20)
	go heap.ReleaseWhenIdle()
	s, err := newSession(extra)
	if err == nil {
		err = s.execute(os.Args[1:])
	}
	if err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "telo:", err)
		}
		os.Exit(1)
	}
}

// session is what all verbs share.
type session struct {
	globalFlags
	modules []kernel.Module
	runtime *kernel.Runtime
	workDir string
	env     map[string]string
	// verbs are suggested for a PATH that does not exist.
	verbs []string
	// stdout and stderr are for the command's own words. An application gets the files themselves.
	stdout, stderr printer
}

func newSession(extra []kernel.Module) (*session, error) {
	modules, err := standard.With(extra...)
	if err != nil {
		return nil, err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := &session{
		modules: modules, runtime: kernel.NewRuntime(modules...), workDir: workDir, env: map[string]string{},
		stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr),
	}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		s.env[name] = text
	}
	return s, nil
}

// interruptibly gives a verb a context that SIGINT and SIGTERM cancel. A second signal, or a shutdown
// that takes too long, ends the process.
func interruptibly(verb func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, cancel := context.WithCancelCause(command.Context())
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
		return verb(ctx, args)
	}
}
