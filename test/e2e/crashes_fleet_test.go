//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

// crashFleet runs the telo.yaml in a folder as several processes, which are numbered from 1.
type crashFleet struct {
	t           *testing.T
	binary, dir string

	mu      sync.Mutex
	members []*crashProcess
	closed  bool
}

type crashProcess struct {
	testenv.Process
	// killed is set before the test ends the process.
	killed atomic.Bool
}

func (f *crashFleet) command(ctx context.Context, manifest string) *exec.Cmd {
	command := exec.CommandContext(ctx, f.binary, "run", manifest)
	command.Dir, command.Env = f.dir, append(os.Environ(), "TELO_CACHE_DIR="+filepath.Join(f.dir, "cache"))
	return command
}

// start adds a process, and does not wait for it to boot.
func (f *crashFleet) start() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	log, err := os.OpenFile(filepath.Join(f.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if !assert.NoError(f.t, err) {
		return
	}
	defer log.Close()
	command := f.command(f.t.Context(), "telo.yaml")
	command.Env = append(command.Env, fmt.Sprint("PROCESS=", len(f.members)+1))
	process, err := testenv.StartProcess(log, command)
	if assert.NoError(f.t, err) {
		f.members = append(f.members, &crashProcess{Process: process})
	}
}

func (f *crashFleet) member(number int) *crashProcess {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members[number-1]
}

// replace ends a process with SIGKILL, and starts another.
func (f *crashFleet) replace(number int) {
	victim := f.member(number)
	victim.killed.Store(true)
	victim.Kill()
	f.start()
}

// check fails if a process has ended by itself.
func (f *crashFleet) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, member := range f.members {
		select {
		case <-member.Exited():
			if !member.killed.Load() {
				return fmt.Errorf("process %d has ended by itself", i+1)
			}
		default:
		}
	}
	return nil
}

// close kills all processes, and shows the end of their log if the test has failed.
func (f *crashFleet) close() {
	const logTail = 8 << 10
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	f.closed = true
	for _, member := range f.members {
		member.Kill()
	}
	f.t.Cleanup(func() {
		if log, _ := os.ReadFile(filepath.Join(f.dir, "log")); f.t.Failed() {
			f.t.Logf("the end of the processes' log:\n%s", log[max(0, len(log)-logTail):])
		}
	})
}
