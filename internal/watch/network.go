package watch

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

// sockets keeps the application's listening sockets open from one revision to the next, as a runner does.
// Here they have the very addresses that the manifest names.
type sockets struct {
	// mu also guards every network.
	mu     sync.Mutex
	byHost map[string]*ports.Application
	// listening has the networks that have listened and are not closed.
	listening []*network
}

// network is the machine's, as one revision sees it.
type network struct {
	kernel.Network
	sockets *sockets
	// stopRevision returns once the network is closed.
	stopRevision func()

	byHost map[string]*ports.Revision
	ports  []uint16
	// serves is set once it has been handed the connections.
	serves bool
}

func (s *sockets) network(machine kernel.Network, stopRevision func()) *network {
	return &network{Network: machine, sockets: s, stopRevision: stopRevision, byHost: map[string]*ports.Revision{}}
}

// splitTCP returns the port 0 for an address that revisions cannot share.
func splitTCP(protocol, address string) (host string, port uint16) {
	host, text, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || protocol != "tcp" {
		return host, 0
	}
	return host, uint16(number)
}

func (n *network) Listen(ctx context.Context, protocol, address string) (net.Listener, error) {
	host, port := splitTCP(protocol, address)
	if port == 0 {
		return n.Network.Listen(ctx, protocol, address)
	}
	view := n.viewOf(host)
	listener, err := view.Listen(ctx, "", port)
	if errors.Is(err, syscall.EADDRINUSE) {
		// An edit may have moved the port to an address that overlaps the old one. Then one socket cannot
		// serve both, and the old revision has to go first.
		for _, older := range n.olderOn(port) {
			older.stopRevision()
		}
		listener, err = view.Listen(ctx, "", port)
	}
	if err != nil {
		return nil, err
	}
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	n.ports = append(n.ports, port)
	return listener, nil
}

func (n *network) viewOf(host string) *ports.Revision {
	s := n.sockets
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byHost == nil {
		s.byHost = map[string]*ports.Application{}
	}
	if s.byHost[host] == nil {
		asWritten := func(_ context.Context, wanted runner.PortWanted) (int32, error) { return wanted.Port, nil }
		s.byHost[host] = ports.New(ports.Options{Bind: host, Choose: asWritten, Alone: true, Changed: func() {}})
	}
	if len(n.byHost) == 0 {
		s.listening = append(s.listening, n)
	}
	if n.byHost[host] == nil {
		n.byHost[host] = s.byHost[host].Revision()
	}
	return n.byHost[host]
}

// olderOn returns the networks of earlier revisions that have a port. It returns none if n has that port
// itself, since two servers on one port are a broken edit.
func (n *network) olderOn(port uint16) (older []*network) {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	if slices.Contains(n.ports, port) {
		return nil
	}
	for _, other := range n.sockets.listening[:max(0, slices.Index(n.sockets.listening, n))] {
		if slices.Contains(other.ports, port) {
			older = append(older, other)
		}
	}
	return older
}

// Dial lets a revision that boots reach its own servers, while the sockets still lead to the old one's.
func (n *network) Dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	host, port := splitTCP(protocol, address)
	if view := n.ownServerAt(host, port); view != nil {
		return view.Dial(ctx, port)
	}
	return n.Network.Dial(ctx, protocol, address)
}

func (n *network) ownServerAt(host string, port uint16) *ports.Revision {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	for bound, view := range n.byHost {
		if !n.serves && view.Has(port) && (bound == host || isLocal(bound) && isLocal(host)) {
			return view
		}
	}
	return nil
}

func isLocal(host string) bool {
	return host == "" || ports.IsLoopback(host) || net.ParseIP(host).IsUnspecified()
}

func (n *network) listens() bool {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	return len(n.ports) > 0
}

// covers reports whether n has as many ports as another, to whose numbers an edit need not keep.
func (n *network) covers(other *network) bool {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	return len(n.ports) >= len(other.ports)
}

// handOver sends new connections to this revision from now on.
func (n *network) handOver() {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	n.serves = true
	for _, view := range n.byHost {
		view.HandOver()
	}
}

func (n *network) close() {
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	n.sockets.listening = slices.DeleteFunc(n.sockets.listening, func(other *network) bool { return other == n })
	for _, view := range n.byHost {
		view.Close()
	}
}
