package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// process is a program that runs in the background.
type process struct {
	command *exec.Cmd
	exited  chan struct{}
}

func startProcess(output io.Writer, command *exec.Cmd) (*process, error) {
	p := &process{command: command, exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = output, output
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // ProcessState has the outcome.
	}()
	return p, nil
}

// await tries ready until it succeeds, and gives up if the process exits.
func (p *process) await(ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended: %s", p.command.Path, p.command.ProcessState)
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// PID returns the process's id.
func (p *process) PID() int { return p.command.Process.Pid }

// Stop asks the process to end, and waits until it has.
func (p *process) Stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
}

// Kill ends the process with SIGKILL.
func (p *process) Kill() {
	_ = p.command.Process.Signal(os.Kill) // It may have ended already.
	<-p.exited
}
