package ports

import (
	"net"
	"slices"
	"sync"
	"time"
)

// acceptPause lets a shortage of descriptors pass.
const acceptPause = 50 * time.Millisecond

// slot is one port of an application, and the real port that stands for it.
type slot struct {
	table  *Table
	app    *application
	name   string
	number uint16

	// socket is open, and stopped is not closed, while there are listeners.
	socket    *net.TCPListener
	stopped   chan struct{}
	listeners []*listener
	serving   *listener
	// rerouted is closed when serving changes.
	rerouted chan struct{}
}

func (s *slot) add(l *listener) (err error) {
	if len(s.listeners) == 0 {
		if s.socket, s.number, err = s.table.numbers.listen(s.number); err != nil {
			return err
		}
		s.stopped = make(chan struct{})
		go s.accept(s.socket, s.stopped)
	}
	l.slot, s.listeners = s, append(s.listeners, l)
	s.choose()
	return nil
}

func (s *slot) remove(l *listener) {
	s.listeners = slices.DeleteFunc(s.listeners, func(other *listener) bool { return other == l })
	s.choose()
	if len(s.listeners) == 0 {
		close(s.stopped)
		_ = s.socket.Close() // It has nothing to flush.
	}
}

// choose lets the current revision's listener serve, or else the oldest.
func (s *slot) choose() {
	var chosen *listener
	for _, l := range s.listeners {
		if chosen == nil || l.revision == s.app.current {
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
func (s *slot) deliver(conn net.Conn) {
	for {
		s.table.mu.Lock()
		serving, rerouted := s.serving, s.rerouted
		s.table.mu.Unlock()
		if serving == nil {
			_ = conn.Close()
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
