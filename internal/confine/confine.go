// Package confine builds the host that a runner gives to one boot of an application.
//
// The applications of a shared runner live in one process. The pod keeps them from other namespaces;
// the budgets and the limits on dialling here keep them from each other. A dedicated application has
// its pod to itself, and gets neither.
package confine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os/exec"
	"path/filepath"

	"github.com/go-logr/logr"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// assumedMemory stands in for a runner that has no limit.
	assumedMemory = 512 << 20
	// Each application is assured of this part of the memory even when the pool is full, so it must be small.
	assuredPart = 512
)

// stateDir holds the folders of an application's durable directories, among its other files. Users' data
// lies under this name, and a static server hides it.
const stateDir = ".telo"

const useDedicated = "give the application a pod of its own with spec.dedicated"

var errProcesses = errors.New("a shared application may not start programs; " + useDedicated)

// Options describe the runner.
type Options struct {
	Namespace string
	// Dedicated lifts the confinement.
	Dedicated bool
	// Memory is what the process may take, or zero.
	Memory int64
	// AllowEgress lists addresses that may be dialled although they are refused by default.
	AllowEgress []netip.Prefix
	// Files is the absolute folder for applications' files, or empty if they may write none. Location
	// names it for people.
	Files, Location string
	// Log gets applications' output.
	Log logr.Logger
}

// Confiner makes sandboxes. It is safe for concurrent use.
type Confiner struct {
	options Options
	egress  egressPolicy
	limits  kernel.Limits
}

// New returns a confiner.
func New(options Options) (*Confiner, error) {
	own, err := ownAddresses()
	if err != nil {
		return nil, fmt.Errorf("cannot list the runner's addresses: %w", err)
	}
	if options.Memory == 0 {
		options.Memory = assumedMemory
	}
	return &Confiner{options: options, egress: egressPolicy{own: own, allowed: options.AllowEgress}, limits: kernel.Limits{
		CallWork:      50_000_000,
		CallBytes:     32 << 20,
		BytesInFlight: 48 << 20,
		CallsInFlight: 256,
		StoreBytes:    32 << 20,
		// A quarter of the memory is for all calls, and a quarter for all stores.
		Pool: kernel.NewPool(options.Memory/4, max(options.Memory, assumedMemory)/assuredPart),
	}}, nil
}

// Boot is what one boot brings to its sandbox.
type Boot struct {
	App string
	// Bundle is the working folder among the files of the spec.
	Bundle fs.FS
	Env    map[string]string
	Ports  *ports.Application
	// FilesAt is where the application's files were last seen, and empty if it has none.
	FilesAt string
	// Wrote is told that place when an application that had no files writes one. It must not block.
	Wrote func(location string)
}

// Sandbox is what one boot of an application can reach.
type Sandbox struct {
	host   kernel.Host
	ports  *ports.Revision
	output *output
}

// Open returns a sandbox for one boot, which the caller closes. It fails with the code StateMissing
// if the application has written files that are not there.
func (c *Confiner) Open(boot Boot) (*Sandbox, error) {
	state, err := c.openState(boot)
	if err != nil {
		return nil, err
	}
	log := c.options.Log.WithValues("namespace", c.options.Namespace, "application", boot.App)
	s := &Sandbox{ports: boot.Ports.Revision(), output: newOutput(log, !c.options.Dedicated)}
	if c.options.Dedicated {
		s.host = local.Host(filepath.Join("/", c.options.Files), boot.Env)
		s.host.Network = openNetwork{Network: s.host.Network, ports: s.ports, namespace: c.options.Namespace}
		s.host.Disk = openDisk{bundle: boot.Bundle, state: state}
	} else {
		s.host = kernel.Host{
			Env: boot.Env, Network: &network{dialer: dialer{confiner: c}, ports: s.ports},
			Disk: disk{bundle: boot.Bundle, state: state}, Processes: noProcesses{}, Limits: c.limits,
		}
	}
	s.host.WorkDir = state.workDir()
	if state != nil {
		s.host.StateDir = stateDir
	}
	s.host.Place = kernel.Place{Namespace: c.options.Namespace, Application: boot.App}
	s.host.Stdout, s.host.Stderr, s.host.Log = &s.output.stdout, &s.output.stderr, s.output.handler()
	return s, nil
}

// Host returns the confined host. The caller adds the validators, the fetcher and the ledger.
func (s *Sandbox) Host() kernel.Host { return s.host }

// Attach tells the sandbox the ports and the secrets of its application. Call it before Init.
func (s *Sandbox) Attach(app *kernel.App) {
	s.output.secrets.Store(app.Secrets())
	for name, number := range app.Ports().All() {
		text, _ := value.Text(number)
		if port, err := parsePort(text); err == nil {
			s.ports.Declare(name, port)
		}
	}
}

// HandOver sends new connections to this boot. Call it before tearing the previous one down.
func (s *Sandbox) HandOver() { s.ports.HandOver() }

// Close gives up the boot's ports, and logs what is left of its output.
func (s *Sandbox) Close() {
	s.ports.Close()
	s.output.flush()
}

type noProcesses struct{}

func (noProcesses) Command(context.Context, string, ...string) (*exec.Cmd, error) {
	return nil, errProcesses
}
