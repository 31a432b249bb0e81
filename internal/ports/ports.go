// Package ports makes an application's ports virtual, so that all applications of a runner can listen
// on 8080, and two revisions of one can do so at once.
//
// Each port that an application listens on is a slot with a real port of the runner's, which outlives
// revisions. The application's Service leads from the one to the other.
package ports

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// maxPorts keeps one revision from using up the runner's ports.
	maxPorts = 16
	// maxConnections is how many clients an application may have. More wait in the socket's backlog.
	maxConnections = 1024
)

// Options configure an application's ports.
type Options struct {
	// Bind is the IP that sockets listen on, or empty for all.
	Bind string
	// Choose returns the real port for one of the application's. It may block.
	Choose func(context.Context, runner.PortWanted) (int32, error)
	// Alone is for an application that has the machine to itself. It has no limits, and its listeners
	// on loopback are real, for the programs that it starts.
	Alone bool
	// Changed is called when List may have changed. It must not block.
	Changed func()
}

// Application holds the ports of one application. It is safe for concurrent use.
type Application struct {
	options Options
	// connections is nil if they are not limited.
	connections chan struct{}

	// mu also guards every slot and Revision. Nothing blocks while holding it.
	mu        sync.Mutex
	slots     map[uint16]*slot
	revisions []*Revision
	// current is the live revision that was last handed the ports.
	current *Revision
	peers   []string
}

// New returns the ports of an application that has none yet.
func New(options Options) *Application {
	a := &Application{options: options, slots: map[uint16]*slot{}}
	if !options.Alone {
		a.connections = make(chan struct{}, maxConnections)
	}
	return a
}

// List returns the ports that the application holds, in order. It holds one from its first listener
// until a revision without that port is ready and the others are closed, so a reboot moves nothing.
func (a *Application) List() (ports []runner.Port) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(a.slots)) {
		if s := a.slots[port]; s.loopback == "" && s.name != "" {
			ports = append(ports, runner.Port{Name: s.name, Port: int32(port), Target: int32(s.number), Forwarded: s.forwards && !a.isPublished(port)})
		}
	}
	return ports
}

// Hold takes up ports that were chosen earlier, so that listening on them needs no manager.
func (a *Application) Hold(ports []runner.Port) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hold(ports)
}

func (a *Application) hold(ports []runner.Port) {
	for _, port := range ports {
		if a.slots[uint16(port.Port)] == nil {
			a.slots[uint16(port.Port)] = &slot{app: a, number: uint16(port.Target)}
			a.name(uint16(port.Port), port.Name, false)
		}
	}
}

// Forward has connections to the given ports passed on to peers, whenever no ready revision listens
// here. Without peers, none are.
func (a *Application) Forward(peers []string, ports []runner.Port) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.peers = peers
	a.hold(ports)
	for number, s := range a.slots {
		s.forwards = len(peers) > 0 && slices.ContainsFunc(ports, func(p runner.Port) bool { return p.Port == int32(number) })
		// If the port is taken, those clients are refused, as they would be without peers.
		_ = s.adjust()
	}
	if a.current != nil {
		a.dropUnused()
	}
}

// Close closes all that the application has.
func (a *Application) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.revisions) > 0 {
		a.revisions[0].close()
	}
	for _, s := range a.slots {
		s.forwards = false
		_ = s.adjust() // It only closes.
	}
	a.dropUnused()
}

func (a *Application) dropUnused() {
	maps.DeleteFunc(a.slots, func(port uint16, s *slot) bool {
		return !s.forwards && !a.isPublished(port)
	})
	a.options.Changed()
}

func (a *Application) isPublished(port uint16) bool {
	return slices.ContainsFunc(a.revisions, func(r *Revision) bool { return r.published[port] })
}

// name gives a slot the name that it wants. While an update moves a name to another port, two slots
// want it, and the one that goes without is named after its number.
func (a *Application) name(port uint16, wanted string, insist bool) {
	defer a.options.Changed()
	for other, s := range a.slots {
		if other == port || s.name != wanted {
			continue
		}
		if !insist {
			a.slots[port].name = numberedName(port)
			return
		}
		s.name = numberedName(other)
	}
	a.slots[port].name = wanted
}

var (
	wordStart    = lazy.Regexp(`([a-z0-9])([A-Z])`)
	numberedForm = lazy.Regexp(`^port-\d+$`)
	labelForm    = lazy.Regexp(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
)

// nameOf spells a declared name as a Service needs it: adminApi becomes admin-api. A port without
// one is named after its number.
func nameOf(declared string, port uint16) string {
	name := strings.ToLower(wordStart().ReplaceAllString(strings.ReplaceAll(declared, "_", "-"), "$1-$2"))
	if !labelForm().MatchString(name) || numberedForm().MatchString(name) {
		return numberedName(port)
	}
	return name
}

func numberedName(port uint16) string { return "port-" + strconv.Itoa(int(port)) }

// IsLoopback reports whether a host, as a manifest writes it, means the machine's loopback.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
