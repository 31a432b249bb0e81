package ports

import (
	"context"
	"net"
	"syscall"
)

// listener is what a revision gets in place of a socket.
type listener struct {
	revision *Revision
	port     uint16
	// slot is nil if the listener is private.
	slot   *slot
	conns  chan net.Conn
	closed chan struct{}
}

func newListener(r *Revision, port uint16) *listener {
	return &listener{revision: r, port: port, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Addr has the port that the manifest asked for.
func (l *listener) Addr() net.Addr { return loopback(l.port) }

func (l *listener) Close() error {
	l.revision.app.mu.Lock()
	defer l.revision.app.mu.Unlock()
	l.close()
	return nil
}

func (l *listener) close() {
	if l.revision.listeners[l.port] != l {
		return
	}
	delete(l.revision.listeners, l.port)
	if l.slot != nil {
		l.slot.remove(l)
	}
	close(l.closed)
}

func (l *listener) dial(ctx context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- pipe{Conn: far, local: l.Addr(), remote: loopback(0)}:
		return pipe{Conn: near, local: loopback(0), remote: l.Addr()}, nil
	case <-l.closed:
		return nil, refused(l.port)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// pipe is a connection in memory that looks like one over loopback.
type pipe struct {
	net.Conn
	local, remote net.Addr
}

func (p pipe) LocalAddr() net.Addr  { return p.local }
func (p pipe) RemoteAddr() net.Addr { return p.remote }

func loopback(port uint16) net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)} }

func refused(port uint16) error {
	return &net.OpError{Op: "dial", Net: "tcp", Addr: loopback(port), Err: syscall.ECONNREFUSED}
}
