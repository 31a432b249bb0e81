// Package ports makes the ports of shared applications virtual, so that all of them can listen on
// 8080 in one process.
//
// Each port that an application listens on is a slot with a real port of the manager's, which
// outlives revisions. A Service and an EndpointSlice lead from the one to the other.
package ports

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxPorts keeps one revision from using up the manager's ports.
	maxPorts = 16
	// maxConnections is how many clients an application may have. More wait in the socket's backlog.
	maxConnections = 1024
)

// Options configure a Table.
type Options struct {
	// Advertise is the manager's address in the cluster. Without one, ports are bound on loopback and
	// get no Service.
	Advertise netip.Addr
}

// Port is a port that a manifest listens on, and the host:port at which that is served.
type Port struct {
	Name    string
	Port    int32
	Address string
}

// Table holds the ports of all shared applications. It is safe for concurrent use.
type Table struct {
	advertise netip.Addr

	// mu also guards every application, slot and Revision. Nothing blocks while holding it.
	mu      sync.Mutex
	numbers *numbers
	apps    map[types.NamespacedName]*application
}

type application struct {
	slots     map[uint16]*slot
	revisions []*Revision
	// current is the live revision that was last handed the ports.
	current     *Revision
	connections chan struct{}
}

// NewTable returns an empty table. Call Restore before anything listens.
func NewTable(options Options) *Table {
	// Binding every interface lets `kubectl port-forward` reach the manager's pod.
	host := ""
	if !options.Advertise.IsValid() {
		host = "127.0.0.1"
	}
	return &Table{
		advertise: options.Advertise.Unmap(),
		numbers:   newNumbers(host, usableNumbers(ephemeralRange())),
		apps:      map[types.NamespacedName]*application{},
	}
}

// Advertised returns the manager's address in the cluster, which is not valid if it has none.
func (t *Table) Advertised() netip.Addr { return t.advertise }

// Ports returns the ports that an application holds, in order. It holds one from its first listener
// until a revision without that port is ready and the others are closed, so a reboot moves nothing.
func (t *Table) Ports(key types.NamespacedName) []Port {
	var ports []Port
	for _, r := range t.routes(key) {
		ports = append(ports, Port{Name: r.name, Port: int32(r.port), Address: r.target.String()})
	}
	return ports
}

// route leads from a port of the Service to the manager.
type route struct {
	name   string
	port   uint16
	target netip.AddrPort
}

func (t *Table) routes(key types.NamespacedName) []route {
	t.mu.Lock()
	defer t.mu.Unlock()
	app := t.apps[key]
	if app == nil {
		return nil
	}
	host := t.advertise
	if !host.IsValid() {
		host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	var routes []route
	for _, port := range slices.Sorted(maps.Keys(app.slots)) {
		s := app.slots[port]
		routes = append(routes, route{name: s.name, port: port, target: netip.AddrPortFrom(host, s.number)})
	}
	return routes
}

// Release closes all that an application has, and lets its ports rest.
func (t *Table) Release(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(key)
}

// Close releases every application.
func (t *Table) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.apps {
		t.release(key)
	}
}

func (t *Table) release(key types.NamespacedName) {
	app := t.apps[key]
	if app == nil {
		return
	}
	for len(app.revisions) > 0 {
		app.revisions[0].close()
	}
	t.dropUnused(app)
	delete(t.apps, key)
}

func (t *Table) application(key types.NamespacedName) *application {
	if t.apps[key] == nil {
		t.apps[key] = &application{slots: map[uint16]*slot{}, connections: make(chan struct{}, maxConnections)}
	}
	return t.apps[key]
}

func (t *Table) dropUnused(app *application) {
	for port, s := range app.slots {
		if !slices.ContainsFunc(app.revisions, func(r *Revision) bool { return r.published[port] }) {
			t.numbers.release(s.number)
			delete(app.slots, port)
		}
	}
}

// name gives a slot the name that it wants. While an update moves a name to another port, two slots
// want it, and the one that goes without is named after its number.
func (a *application) name(port uint16, wanted string, insist bool) {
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

func numberedName(port uint16) string { return "port-" + strconv.Itoa(int(port)) }
