package ports

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// firstPrivatePort is where the search starts for a listener that asks for any port.
	firstPrivatePort = 49152
	// maxChoices is how many real ports may turn out to be taken before listening fails.
	maxChoices = 10
)

// errNeedsNumber is for a slot that has no real port, or one that another process has taken.
var errNeedsNumber = errors.New("the runner's port for it is in use")

// Revision is the view that one boot of an application has of the ports.
type Revision struct {
	app *Application

	declared  map[uint16]string
	listeners map[uint16]*listener
	// published has the slots that it has listened on, which it holds until it is closed.
	published map[uint16]bool
	closed    bool
}

// Revision begins a boot. The caller closes it.
func (a *Application) Revision() *Revision {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := &Revision{app: a, declared: map[uint16]string{}, listeners: map[uint16]*listener{}, published: map[uint16]bool{}}
	a.revisions = append(a.revisions, r)
	return r
}

// Declare records an entry of the manifest's `ports`.
func (r *Revision) Declare(name string, port uint16) {
	r.app.mu.Lock()
	defer r.app.mu.Unlock()
	r.declared[port] = name
}

// Listen opens a virtual listener on host:port. It is published unless, as in a pod, only the
// application could reach it: if it asks for any port, or for loopback without declaring the port.
func (r *Revision) Listen(ctx context.Context, host string, port uint16) (net.Listener, error) {
	l, taken, err := r.listen(host, port, 0)
	for try := 0; errors.Is(err, errNeedsNumber) && try < maxChoices; try++ {
		var number int32
		if number, err = r.app.options.Choose(ctx, runner.PortWanted{Port: int32(port), Taken: int32(taken)}); err == nil {
			l, taken, err = r.listen(host, port, uint16(number))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("listen on port %d: %w", port, err)
	}
	return l, nil
}

// listen uses number, unless that is zero or the port's socket is open already.
func (r *Revision) listen(host string, port, number uint16) (_ *listener, taken uint16, _ error) {
	a := r.app
	a.mu.Lock()
	defer a.mu.Unlock()
	switch crowded := len(r.listeners) >= maxPorts || len(r.published) >= maxPorts && !r.published[port]; {
	case r.closed:
		return nil, 0, net.ErrClosed
	case r.listeners[port] != nil:
		return nil, 0, syscall.EADDRINUSE
	case crowded && !a.options.Alone:
		return nil, 0, fault.Limit("a shared application may listen on %d ports", maxPorts)
	}
	_, declared := r.declared[port]
	private := IsLoopback(host) && !declared
	if port == 0 || private && !a.options.Alone {
		return r.listenInMemory(port), 0, nil
	}
	s := a.slots[port]
	if s == nil {
		s = &slot{app: a}
	}
	if s.socket == nil && private {
		s.loopback, s.number = host, port
	} else if s.socket == nil && number != 0 {
		s.number = number
	}
	if s.number == 0 {
		return nil, 0, errNeedsNumber
	}
	l := newListener(r, port)
	if err := s.add(l); errors.Is(err, syscall.EADDRINUSE) && !a.options.Alone {
		return nil, s.number, errNeedsNumber
	} else if err != nil {
		return nil, 0, err
	}
	a.slots[port], r.published[port], r.listeners[port] = s, true, l
	if s.name == "" || a.current == r {
		a.name(port, r.nameOf(port), a.current == r)
	}
	a.options.Changed()
	return l, 0, nil
}

func (r *Revision) listenInMemory(port uint16) *listener {
	if port == 0 {
		for port = firstPrivatePort; r.listeners[port] != nil; {
			port++
		}
	}
	r.listeners[port] = newListener(r, port)
	return r.listeners[port]
}

func (r *Revision) nameOf(port uint16) string { return nameOf(r.declared[port], port) }

// Has reports whether the revision declares a port or listens on it.
func (r *Revision) Has(port uint16) bool {
	r.app.mu.Lock()
	defer r.app.mu.Unlock()
	_, declared := r.declared[port]
	return declared || r.published[port] || r.listeners[port] != nil
}

// Dial connects, in memory, to the revision's own listener. Once that is closed, the requests that
// the revision is draining reach the one that took over.
func (r *Revision) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	r.app.mu.Lock()
	l := r.listeners[port]
	if l == nil && !r.closed && r.published[port] {
		l = r.app.slots[port].serving
	}
	r.app.mu.Unlock()
	if l == nil {
		return nil, refused(port)
	}
	return l.dial(ctx)
}

// HandOver sends new connections to this revision's listeners from now on.
func (r *Revision) HandOver() {
	r.app.mu.Lock()
	defer r.app.mu.Unlock()
	if r.closed {
		return
	}
	r.app.current = r
	r.app.dropUnused()
	for port := range r.published {
		r.app.slots[port].choose()
		r.app.name(port, r.nameOf(port), true)
	}
}

// Close closes the listeners that are still open, and gives up the ports that no longer serve.
func (r *Revision) Close() {
	r.app.mu.Lock()
	defer r.app.mu.Unlock()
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
	a := r.app
	a.revisions = slices.DeleteFunc(a.revisions, func(other *Revision) bool { return other == r })
	if a.current == r {
		a.current = nil
	}
	// With no ready revision the next boot gets the same ports, unless failed ones have piled them up.
	if a.current != nil || len(a.slots) > maxPorts {
		a.dropUnused()
	}
}
