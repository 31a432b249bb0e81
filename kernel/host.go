package kernel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Host is all that an application can reach outside itself. The zero Host grants nothing: it has no
// environment, network, files or processes, its output is discarded, and it tells the real time.
type Host struct {
	// Env is the application's whole environment.
	Env map[string]string
	// SecretEnv names the variables of Env that are secrets, however the manifest reads them.
	SecretEnv []string
	// Args are the command-line arguments after the manifest's path.
	Args []string
	// Supplied are the inputs that a parent application gives by name.
	Supplied Supplied
	// StateDir is the folder for the needs of type Telo.DurableDirectory, unless Env names one. It is
	// empty on a host that keeps no files.
	StateDir string
	// WorkDir is the absolute name of the working folder. Disk takes a path inside it as it takes the
	// relative one. It need not exist outside Disk.
	WorkDir string

	// Place names the application in a cluster, for the records and spans that it exports.
	Place Place

	Stdin io.Reader
	// Stdout and Stderr must be safe for concurrent use.
	Stdout, Stderr io.Writer
	// Terminal is set when Stdout shows colours.
	Terminal bool
	// Log receives the application's records, with its secrets removed, unless it lists sinks of its
	// own. Without Log they go to Stderr.
	Log slog.Handler

	// Clock is the system's if it is nil. A nil Network, Disk or Processes refuses everything.
	Clock     Clock
	Network   Network
	Disk      Disk
	Processes Processes

	// Browse offers a web address to the person who runs the application, and must not block. Without
	// it, Telo.OpenUrl only logs.
	Browse func(url string)

	// Fetcher gets the libraries that are imported by URL.
	Fetcher manifest.Fetcher
	// Validators is the cache that compiling bakes into and booting reads.
	Validators *schema.Cache
	Limits     Limits

	// Durable is what effects that outlive the process need.
	Durable Durable
	// Rehearsal, unless it is nil, makes the boot one that only finds out what a real one would declare.
	Rehearsal *Rehearsal
	// ClaimTick reports whether this boot may fire a schedule's tick. While two revisions of an
	// application are alive, it lets only one of them fire each. Nil grants every tick.
	ClaimTick func(schedule string, due time.Time) bool
	// OwnsCron reports whether the cron ticks that are due at a time are this replica's. Nil grants all.
	OwnsCron func(due time.Time) bool
	// Served, unless it is nil, is told of each request that a server has answered. It must not block.
	Served func(status int, elapsed time.Duration)
	// WatchBacklog, unless it is nil, measures a resource's backlog now and then, until stop has returned.
	WatchBacklog func(resource string, measure MeasureBacklog) (stop func())

	// Changed is called when the application's Report may have changed, and Wake when a resource that
	// is Waiting wants another Init. Neither may block.
	Changed, Wake func()

	// ancestors counts the applications that this one runs inside.
	ancestors int
}

// Child returns the host for an application that this one starts, such as a test. The child reaches the
// same machine under the same limits. It does not get its parent's command line, standard input, browser,
// log, status, ledger or schedules. Nor does it get the state directory, the seed and the addresses from
// which the parent's needs are fulfilled.
func (h Host) Child() Host {
	h.ancestors++
	h.Args, h.Stdin, h.Browse, h.Log, h.Changed = nil, nil, nil, nil, nil
	h.Durable, h.ClaimTick, h.OwnsCron = Durable{}, nil, nil
	h.Supplied, h.StateDir, h.Env = Supplied{}, "", maps.Clone(h.Env)
	maps.DeleteFunc(h.Env, func(name, _ string) bool { return strings.HasPrefix(name, hostValuePrefix) })
	return h
}

// Place is the namespace and the name of a TeloApplication. Outside a cluster it is zero.
type Place struct {
	Namespace, Application string
}

// Clock tells and passes the time.
type Clock interface {
	Now() time.Time
	// Sleep waits for the duration, or returns the cause of the context's cancellation.
	Sleep(ctx context.Context, duration time.Duration) error
}

// Network opens connections. Addresses are as the manifest wrote them; the host may map them.
type Network interface {
	Listen(ctx context.Context, network, address string) (net.Listener, error)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}

// Disk reaches the files that an application names at run time. A relative name starts from its
// working folder.
type Disk interface {
	// Open opens a file or a folder for reading.
	Open(name string) (fs.File, error)
	// Locate returns the real path at which name may be written, or refuses.
	Locate(name string) (string, error)
}

// Processes starts other programs.
type Processes interface {
	// Command prepares a program with the application's working folder and environment.
	Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error)
}

// Limits bound an application. A zero field sets no bound, unless it names a default.
type Limits struct {
	// CallWork and CallBytes are the budget of one call: an init, a target, a request or a detached task. A
	// call earns CallWork again each minute, so one that mostly waits can run for ever. Bytes are counted
	// as they are allocated, and loops give back what they no longer hold.
	CallWork, CallBytes int64
	// BytesInFlight is the budget of all running calls together.
	BytesInFlight int64
	// CallsInFlight caps the requests and detached tasks that run at once.
	CallsInFlight int
	// ItemsInFlight caps the items of concurrent iterations, however they nest. Past it, an iteration
	// runs its items one by one. The default is eight for each of CallsInFlight.
	ItemsInFlight int
	// Processors caps the calls that compute at the same time, among those that have already done much
	// work. The others wait for their turn. If CallWork is set, the default is half of the process's
	// processors.
	Processors int
	// StoreBytes caps what the application keeps between calls: its in-memory stores and databases, and
	// the values that were computed for its resources' configurations and snapshots.
	StoreBytes int64
	// Pool, unless it is nil, bounds BytesInFlight and StoreBytes across applications.
	Pool *Pool
	// Grace is how long a shutdown waits for each of: `finally` steps, requests in flight, and a
	// resource's detached work. The default is 10 seconds.
	Grace time.Duration
}

// withDefaults fills in what the host left nil, so that the kernel and modules need not check.
func (h Host) withDefaults() Host {
	h.Stdin = cmp.Or[io.Reader](h.Stdin, strings.NewReader(""))
	h.Stdout, h.Stderr = cmp.Or(h.Stdout, io.Discard), cmp.Or(h.Stderr, io.Discard)
	h.WorkDir = cmp.Or(h.WorkDir, "/")
	h.Limits.Grace = cmp.Or(h.Limits.Grace, 10*time.Second)
	h.Limits.ItemsInFlight = cmp.Or(h.Limits.ItemsInFlight, 8*h.Limits.CallsInFlight)
	if h.Limits.CallWork > 0 {
		h.Limits.Processors = cmp.Or(h.Limits.Processors, max(1, runtime.GOMAXPROCS(0)/2))
	}
	if h.Clock == nil {
		h.Clock = systemClock{}
	}
	if h.Network == nil {
		h.Network = denyAll{}
	}
	if h.Disk == nil {
		h.Disk = denyAll{}
	}
	if h.Processes == nil {
		h.Processes = denyAll{}
	}
	if h.Validators == nil {
		h.Validators = schema.NewCache(schema.CacheOptions{})
	}
	if h.ClaimTick == nil {
		h.ClaimTick = func(string, time.Time) bool { return true }
	}
	if h.OwnsCron == nil {
		h.OwnsCron = func(time.Time) bool { return true }
	}
	if h.Changed == nil {
		h.Changed = func() {}
	}
	if h.Wake == nil {
		h.Wake = func() {}
	}
	return h
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// denyAll is the Network, Disk and Processes of a host that grants none.
type denyAll struct{}

var errNotGranted = errors.New("this host does not allow it")

func (denyAll) Listen(context.Context, string, string) (net.Listener, error) {
	return nil, errNotGranted
}
func (denyAll) Dial(context.Context, string, string) (net.Conn, error) { return nil, errNotGranted }
func (denyAll) Open(string) (fs.File, error)                           { return nil, errNotGranted }
func (denyAll) Locate(string) (string, error)                          { return "", errNotGranted }
func (denyAll) Command(context.Context, string, ...string) (*exec.Cmd, error) {
	return nil, errNotGranted
}
