package ports

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// firstPrivatePort is where the search starts for a listener that asks for any port.
const firstPrivatePort = 49152

// Revision is the view that one boot of an application has of the ports.
type Revision struct {
	table *Table
	app   *application

	declared  map[uint16]string
	listeners map[uint16]*listener
	// published has the slots that it has listened on, which it holds until it is closed.
	published map[uint16]bool
	closed    bool
}

// Revision begins a boot of an application. The caller closes it.
func (t *Table) Revision(key types.NamespacedName) *Revision {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &Revision{
		table: t, app: t.application(key),
		declared: map[uint16]string{}, listeners: map[uint16]*listener{}, published: map[uint16]bool{},
	}
	r.app.revisions = append(r.app.revisions, r)
	return r
}

// Declare records an entry of the manifest's `ports`.
func (r *Revision) Declare(name string, port uint16) {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	r.declared[port] = name
}

// Listen opens a virtual listener on host:port. It is published unless, as in a pod, only the
// application could reach it: if it asks for any port, or for loopback without declaring the port.
func (r *Revision) Listen(host string, port uint16) (net.Listener, error) {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	switch {
	case r.closed:
		return nil, net.ErrClosed
	case r.listeners[port] != nil:
		return nil, fmt.Errorf("listen on port %d: %w", port, syscall.EADDRINUSE)
	case len(r.listeners) >= maxPorts || len(r.published) >= maxPorts && !r.published[port]:
		return nil, fault.Limit("a shared application may listen on %d ports", maxPorts)
	}
	_, declared := r.declared[port]
	private := port == 0 || IsLocal(host) && !declared
	if port == 0 {
		for port = firstPrivatePort; r.listeners[port] != nil; {
			port++
		}
	}
	l := newListener(r, port)
	if !private {
		if err := r.publish(l); err != nil {
			return nil, err
		}
	}
	r.listeners[port] = l
	return l, nil
}

func (r *Revision) publish(l *listener) error {
	s := r.app.slots[l.port]
	if s == nil {
		s = &slot{table: r.table, app: r.app}
	}
	if err := s.add(l); err != nil {
		return fmt.Errorf("listen on port %d: %w", l.port, err)
	}
	r.app.slots[l.port], r.published[l.port] = s, true
	if s.name == "" || r.app.current == r {
		r.app.name(l.port, r.nameOf(l.port), r.app.current == r)
	}
	return nil
}

var (
	wordStart   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	numberedOne = regexp.MustCompile(`^port-\d+$`)
)

func (r *Revision) nameOf(port uint16) string { return NameOf(r.declared[port], port) }

// NameOf spells a declared name as a Service needs it: adminApi becomes admin-api. A port without
// one is named after its number.
func NameOf(declared string, port uint16) string {
	name := strings.ToLower(wordStart.ReplaceAllString(strings.ReplaceAll(declared, "_", "-"), "$1-$2"))
	if validation.IsDNS1123Label(name) != nil || numberedOne.MatchString(name) {
		return numberedName(port)
	}
	return name
}

// IsLocal reports whether a host, as a manifest writes it, means the machine's loopback.
func IsLocal(host string) bool { return pod.IsLoopback(host) }

// Has reports whether the revision declares a port or listens on it.
func (r *Revision) Has(port uint16) bool {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	_, declared := r.declared[port]
	return declared || r.published[port] || r.listeners[port] != nil
}

// Dial connects, in memory, to the revision's own listener. Once that is closed, the requests that
// the revision is draining reach the one that took over.
func (r *Revision) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	r.table.mu.Lock()
	l := r.listeners[port]
	if l == nil && !r.closed && r.published[port] {
		l = r.app.slots[port].serving
	}
	r.table.mu.Unlock()
	if l == nil {
		return nil, refused(port)
	}
	return l.dial(ctx)
}

// HandOver sends new connections to this revision's listeners from now on.
func (r *Revision) HandOver() {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	if r.closed {
		return
	}
	r.app.current = r
	r.table.dropUnused(r.app)
	for port := range r.published {
		r.app.slots[port].choose()
		r.app.name(port, r.nameOf(port), true)
	}
}

// Close closes the listeners that are still open, and gives up the ports that no longer serve.
func (r *Revision) Close() {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	r.close()
}

func (r *Revision) close() {
	if r.closed {
		return
	}
	r.closed = true
	for _, l := range r.listeners {
		l.close()
	}
	r.app.revisions = slices.DeleteFunc(r.app.revisions, func(other *Revision) bool { return other == r })
	if r.app.current == r {
		r.app.current = nil
	}
	// With no ready revision the next boot gets the same ports, unless failed ones have piled them up.
	if r.app.current != nil || len(r.app.slots) > maxPorts {
		r.table.dropUnused(r.app)
	}
}
