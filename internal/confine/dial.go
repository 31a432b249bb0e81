package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxDialled keeps one application from using up the runner's descriptors.
const maxDialled = 512

// dialer dials for one boot of a shared application.
type dialer struct {
	confiner *Confiner
	open     atomic.Int32
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := splitTCP(network, address)
	if err != nil {
		return nil, err
	}
	release := sync.OnceFunc(func() { d.open.Add(-1) })
	if d.open.Add(1) > maxDialled {
		release()
		return nil, fault.Limit("a shared application may have %d outgoing connections", maxDialled)
	}
	conn, err := d.connect(ctx, network, host, port)
	if err != nil {
		release()
		return nil, err
	}
	return &dialledConn{Conn: conn, release: release}, nil
}

func (d *dialer) connect(ctx context.Context, network, host string, port uint16) (net.Conn, error) {
	// Control sees each address just before it is connected to, so no DNS answer gets around it.
	checked := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return d.confiner.egress.check(resolved.Addr())
	}}
	return search(host, port, d.confiner.options.Namespace, func(address string) (net.Conn, error) { return checked.DialContext(ctx, network, address) })
}

// search dials the first name for a host that is known.
func search(host string, port uint16, namespace string, dial func(address string) (net.Conn, error)) (_ net.Conn, err error) {
	for _, name := range searchNames(host, namespace) {
		conn, failure := dial(net.JoinHostPort(name, strconv.Itoa(int(port))))
		if !isUnknownHost(failure) {
			return conn, failure
		}
		if err == nil {
			err = failure
		}
	}
	return nil, err
}

// searchNames returns the names to try for a host. A short one is a Service in the application's
// namespace, even in a runner that stands in for it from another.
func searchNames(host, namespace string) []string {
	if _, err := netip.ParseAddr(host); err == nil || host == "" || ports.IsLoopback(host) || strings.HasSuffix(host, ".") {
		return []string{host}
	}
	inNamespace := host + "." + namespace + ".svc"
	switch strings.Count(host, ".") {
	case 0:
		return []string{inNamespace, host}
	case 1: // A domain, a Service in another namespace, or a pod of a headless Service in this one.
		return []string{host, inNamespace}
	}
	return []string{host}
}

func isUnknownHost(err error) bool {
	failure, isDNS := errors.AsType[*net.DNSError](err)
	return isDNS && failure.IsNotFound
}

func splitTCP(network, address string) (string, uint16, error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return "", 0, refusal(fmt.Sprintf("a shared application may use only TCP, not %s; %s", network, useDedicated))
	}
	host, text, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	port, err := parsePort(text)
	return host, port, err
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%q is not a port number", text)
	}
	return uint16(port), nil
}

type dialledConn struct {
	net.Conn
	release func()
}

// NetConn lets a pool of connections see whether the socket has been closed.
func (c *dialledConn) NetConn() net.Conn { return c.Conn }

func (c *dialledConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
