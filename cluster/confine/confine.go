// Package confine builds the host of a shared application. Such an application runs in the manager's
// process, and must get no more than a pod in its namespace would.
package confine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// assumedMemory stands in for GOMEMLIMIT, which the Deployment sets to the same.
	assumedMemory = 512 << 20
	assuredBytes  = 4 << 20
)

// newPool gives a quarter of the manager's memory to calls, and a quarter to stores.
func newPool() *kernel.Pool {
	memory := debug.SetMemoryLimit(-1)
	if memory == math.MaxInt64 {
		memory = assumedMemory
	}
	return kernel.NewPool(memory/4, assuredBytes)
}

func (c *Confiner) limits() kernel.Limits {
	return kernel.Limits{
		CallWork:      50_000_000,
		CallBytes:     32 << 20,
		BytesInFlight: 48 << 20,
		CallsInFlight: 256,
		StoreBytes:    32 << 20,
		Pool:          c.pool,
	}
}

const useDedicated = "give the application a pod of its own with spec.dedicated"

var (
	errScripts = errors.New("a shared application may not run scripts, because their memory cannot be bounded; " +
		useDedicated + ", or start the manager with --allow-scripts")
	errProcesses = errors.New("a shared application may not start programs; " + useDedicated)
)

// Confiner makes sandboxes. It is safe for concurrent use.
type Confiner struct {
	options Options
	clients owned.Clients
	table   *ports.Table
	log     logr.Logger
	egress  egressPolicy
	pool    *kernel.Pool
}

// New returns a confiner. Applications' output goes to log.
func New(options Options, clients owned.Clients, table *ports.Table, log logr.Logger) (*Confiner, error) {
	own, err := ownAddresses()
	if err != nil {
		return nil, fmt.Errorf("cannot list the manager's addresses: %w", err)
	}
	if options.StateDir != "" {
		if options.StateDir, err = filepath.Abs(options.StateDir); err == nil {
			err = os.MkdirAll(filepath.Join(options.StateDir, stateFormat), 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use --state-dir: %w", err)
		}
	}
	egress := egressPolicy{own: append(own, table.Advertised()), allowed: options.AllowEgress}
	return &Confiner{options: options, clients: clients, table: table, log: log, egress: egress, pool: newPool()}, nil
}

// Sandbox is what one boot of a shared application can reach.
type Sandbox struct {
	host   kernel.Host
	ports  *ports.Revision
	output *output
}

// Open returns a sandbox for one boot, which the caller closes. It fails with the code StateMissing
// if the application has written files that are not there.
func (c *Confiner) Open(ctx context.Context, app client.Object, bundle fs.FS, env map[string]string) (*Sandbox, error) {
	state, err := c.openState(ctx, app)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		ports:  c.table.Revision(client.ObjectKeyFromObject(app)),
		output: newOutput(c.log.WithValues("namespace", app.GetNamespace(), "application", app.GetName())),
	}
	s.host = kernel.Host{
		Env:    env,
		Stdout: &s.output.stdout, Stderr: &s.output.stderr, Log: s.output.handler(),
		Network:   &network{dialer: dialer{confiner: c, namespace: app.GetNamespace()}, ports: s.ports},
		Disk:      disk{bundle: bundle, state: state},
		Processes: noProcesses{},
		Limits:    c.limits(),
	}
	if !c.options.AllowScripts {
		s.host.Scripts = errScripts
	}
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
