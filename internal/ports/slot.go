package ports

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"
)

// acceptPause lets a shortage of descriptors pass.
const acceptPause = 50 * time.Millisecond

// slot is one port of an application, and the real port that stands for it.
type slot struct {
	app    *Application
	name   string
	number uint16
	// loopback is the host of a real listener that is not published.
	loopback string
	// forwards is set while peers serve this port.
	forwards bool

	// socket is open, and stopped is not closed, while the slot has listeners or forwards.
	socket    *net.TCPListener
	stopped   chan struct{}
	listeners []*listener
	serving   *listener
	// rerouted is closed when serving changes.
	rerouted chan struct{}
}

func (s *slot) add(l *listener) error {
	l.slot, s.listeners = s, append(s.listeners, l)
	err := s.adjust()
	if err != nil {
		s.remove(l)
	}
	return err
}

func (s *slot) remove(l *listener) {
	s.listeners = slices.DeleteFunc(s.listeners, func(other *listener) bool { return other == l })
	_ = s.adjust() // Nothing more can be done for the clients of a slot that only forwards.
}

// adjust opens or closes the socket, as the slot needs it now.
func (s *slot) adjust() error {
	s.choose()
	switch wanted := len(s.listeners) > 0 || s.forwards; {
	case wanted && s.socket == nil:
		address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(s.loopback, s.app.options.Bind), strconv.Itoa(int(s.number))))
		if err != nil {
			return err
		}
		socket, err := net.ListenTCP("tcp", address)
		if err != nil {
			return err
		}
		s.socket, s.stopped = socket, make(chan struct{})
		go s.accept(s.socket, s.stopped)
	case !wanted && s.socket != nil:
		close(s.stopped)
		_ = s.socket.Close() // It has nothing to flush.
		s.socket = nil
	}
	return nil
}

// choose lets the current revision's listener serve. Without one the peers do, or else the oldest listener.
func (s *slot) choose() {
	var chosen *listener
	for _, l := range s.listeners {
		if chosen == nil && !s.forwards || l.revision == s.app.current {
			chosen = l
		}
	}
	if chosen == s.serving {
		return
	}
	if s.rerouted != nil {
		close(s.rerouted)
	}
	s.serving, s.rerouted = chosen, make(chan struct{})
}

// accept runs until the socket is closed.
func (s *slot) accept(socket *net.TCPListener, stopped <-chan struct{}) {
	for {
		conn, err := socket.AcceptTCP()
		if err != nil {
			select {
			case <-stopped:
				return
			case <-time.After(acceptPause):
				continue
			}
		}
		if s.app.connections == nil {
			s.deliver(&countedConn{TCPConn: conn, release: func() {}})
			continue
		}
		select {
		case s.app.connections <- struct{}{}:
			s.deliver(&countedConn{TCPConn: conn, release: sync.OnceFunc(func() { <-s.app.connections })})
		case <-stopped:
			_ = conn.Close()
		}
	}
}

// deliver holds a connection until some listener's Accept takes it. No listener has a queue, so
// closing one loses nothing.
func (s *slot) deliver(conn *countedConn) {
	for {
		s.app.mu.Lock()
		serving, rerouted, peers, number := s.serving, s.rerouted, s.app.peers, s.number
		s.app.mu.Unlock()
		if serving == nil {
			go forward(conn, s.app.options.Bind, peers, number)
			return
		}
		select {
		case serving.conns <- conn:
			return
		case <-rerouted:
		}
	}
}

// countedConn embeds the concrete type, so that servers still find CloseWrite and ReadFrom.
type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
