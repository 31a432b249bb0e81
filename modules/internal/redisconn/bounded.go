package redisconn

import (
	"net"
	"strconv"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Limits on the answer to one command, which is at most a value in its envelope, or a short list.
const (
	maxReplyBytes = value.MaxBytes + 64<<10
	maxReplyItems = 1024
	maxLineBytes  = 4 << 10
)

// bounded follows the framing of the server's replies, and refuses one that is too large. The client
// library allocates whatever length a reply announces, and a manifest may name any server.
type bounded struct {
	net.Conn
	line []byte
	// content is how much of a string is still to come.
	content int64
	// bytes and items are what has been announced since the last command.
	bytes, items int64
}

// probeable lets the pool go on seeing whether an idle socket has been closed.
type probeable struct {
	*bounded
	syscall.Conn
}

func bound(conn net.Conn) net.Conn {
	if socket, isSocket := conn.(syscall.Conn); isSocket {
		return probeable{bounded: &bounded{Conn: conn}, Conn: socket}
	}
	return &bounded{Conn: conn}
}

func (b *bounded) Write(p []byte) (int, error) {
	b.bytes, b.items = 0, 0
	return b.Conn.Write(p)
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Conn.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		if skipped := min(b.content, int64(len(rest))); skipped > 0 {
			rest, b.content = rest[skipped:], b.content-skipped
			continue
		}
		b.line, rest = append(b.line, rest[0]), rest[1:]
		if len(b.line) > maxLineBytes || (b.line[len(b.line)-1] == '\n' && !b.acceptLine()) {
			return 0, fault.Limit("a reply from Redis may take %d MiB", value.MaxBytes>>20)
		}
	}
	return n, err
}

func (b *bounded) acceptLine() bool {
	line := b.line
	b.line = b.line[:0]
	if len(line) < len("+\r\n") {
		return false
	}
	length, err := strconv.ParseInt(string(line[1:len(line)-2]), 10, 32)
	switch line[0] {
	case '+', '-', ':':
		err = nil
	case '$':
		if length >= 0 {
			b.bytes, b.content = b.bytes+length, length+2
		}
	case '*':
		b.items += max(length, 0)
	default:
		// Version 2 of the protocol has nothing else.
		return false
	}
	return err == nil && b.bytes <= maxReplyBytes && b.items <= maxReplyItems
}
