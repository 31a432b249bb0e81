// Package children runs runners as child processes, one for each namespace, for a manager that is
// outside a cluster.
//
// Each has a folder on this machine with its certificate and a lock file. The process holds the lock for
// as long as it lives, and the file has its address. So the next leader on this machine finds it and
// takes it over, and knows for certain when it has ended. A second lock, which that leader holds, tells
// the process that it is no orphan.
package children

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/telo-operator/telo-operator/internal/fleet"
)

// Options configure the children.
type Options struct {
	// Command is a program, with any first arguments, that takes those of `telo runner` after them.
	Command []string
	// Arguments returns more of those, for the runner of a namespace.
	Arguments func(ctx context.Context, namespace string) ([]string, error)
	// Outlast is how long children wait for another manager once this one is gone. If it is zero they end with it.
	Outlast time.Duration
	// Leading reports whether the manager holds its lease. If not, the children may be another's by now.
	Leading func() bool
	// Output gets their logs.
	Output *os.File
	Log    logr.Logger
}

// FindTelo returns the command `telo runner`, from beside this program or from the PATH.
func FindTelo() []string {
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "telo")); err == nil {
			return []string{beside, "runner"}
		}
	}
	return []string{"telo", "runner"}
}

// Provider is a fleet.Provider.
type Provider struct {
	options Options
	fleet   *fleet.Fleet
	ctx     context.Context //nolint:containedctx // Supervisors outlive the calls that start them.
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu          sync.Mutex
	supervisors map[fleet.Key]*supervisor
}

// New returns a provider for a fleet. The caller closes it.
func New(options Options, f *fleet.Fleet) *Provider {
	p := &Provider{options: options, fleet: f, supervisors: map[fleet.Key]*supervisor{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Close ends the children and waits for them, unless they are to outlast the manager.
func (p *Provider) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Provider) Changed(key fleet.Key) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	s := p.supervisors[key]
	if s == nil {
		s = &supervisor{Provider: p, key: key, changed: make(chan struct{}, 1), replace: make(chan struct{}, 1)}
		p.supervisors[key] = s
		p.running.Go(func() { s.run(p.ctx) })
	}
	signal(s.changed)
}

func (p *Provider) Replace(key fleet.Key, _ string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.supervisors[key]; s != nil {
		signal(s.replace)
	}
}

// retire ends a supervisor that has nothing to do, unless the demand has changed meanwhile.
func (p *Provider) retire(s *supervisor) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(s.changed) > 0 {
		return false
	}
	delete(p.supervisors, s.key)
	return true
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

func describeStart(err error) string {
	if errors.Is(err, exec.ErrNotFound) {
		return "its runner cannot be started: put `telo` beside the manager, or on its PATH"
	}
	return fmt.Sprintf("its runner cannot be started: %v", err)
}
