package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// pin moves all the threads of a process to one core.
func pin(ctx context.Context, pid int, core string) error {
	output, err := exec.CommandContext(ctx, "taskset", "--all-tasks", "--cpu-list", "--pid", core, strconv.Itoa(pid)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("taskset: %w\n%s", err, output)
	}
	return nil
}

// program is a command for the servers' core. It can be run many times.
type program struct {
	words []string
	// address is where it listens, if it does.
	address string
	// log takes its output. Both runtimes log every request, as they do by default.
	log   string
	cache string
}

// prepare writes a manifest with a free port into a folder of its own.
func (b *benchmark) prepare(runtime []string, manifest string) (program, error) {
	p, err := b.newProgram()
	if err != nil {
		return p, err
	}
	_, port, _ := net.SplitHostPort(p.address)
	file := filepath.Join(filepath.Dir(p.log), "telo.yaml")
	p.words = slices.Concat(runtime, []string{"run", file})
	// A generated manifest has no server, and its numbers are no ports.
	if strings.Contains(manifest, "Http.Server") {
		manifest = strings.ReplaceAll(manifest, workloads.Port, port)
	}
	return p, os.WriteFile(file, []byte(manifest), 0o600)
}

func (b *benchmark) newProgram() (p program, err error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return p, err
	}
	p.log, p.cache = filepath.Join(dir, "log"), filepath.Join(dir, "cache")
	p.address, err = measure.FreeAddress()
	return p, err
}

func (p program) start(ctx context.Context) (*exec.Cmd, error) {
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, "taskset", slices.Concat([]string{"--cpu-list", serverCore}, p.words)...)
	command.Env = append(command.Environ(), "TELO_CACHE_DIR="+p.cache)
	command.Stdout, command.Stderr = log, log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 5 * time.Second
	return command, command.Start()
}

func (p program) failure(err error) error {
	log, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s: %w\n%s", strings.Join(p.words, " "), err, log[max(0, len(log)-4000):])
}

// cpuTime runs a program to its end, and returns the time that it had on the core.
func (p program) cpuTime(ctx context.Context) (time.Duration, error) {
	command, err := p.start(ctx)
	if err == nil {
		err = command.Wait()
	}
	if err != nil {
		return 0, p.failure(err)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), nil
}

// server is something that answers requests.
type server struct {
	address string
	pid     int
	stop    func()
}

// serve starts a program, and returns as soon as it accepts a connection.
func (p program) serve(ctx context.Context) (server, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	command, err := p.start(ctx)
	if err != nil {
		cancel(err)
		return server{}, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait() // ProcessState has the outcome.
		cancel(fmt.Errorf("it ended: %s", command.ProcessState))
	}()
	s := server{address: p.address, pid: command.Process.Pid, stop: func() { cancel(nil); <-exited }}
	err = measure.Await(ctx, 500*time.Microsecond, func() error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	if err != nil {
		s.stop()
		return server{}, p.failure(err)
	}
	return s, nil
}
