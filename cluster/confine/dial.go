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

	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxDialled keeps one application from using up the manager's descriptors.
const maxDialled = 512

// dialer dials for an application in a namespace.
type dialer struct {
	confiner  *Confiner
	namespace string
	open      atomic.Int32
}

// Dialer returns how an application in a namespace may dial before it boots, to fetch its imports.
func (c *Confiner) Dialer(namespace string) func(ctx context.Context, network, address string) (net.Conn, error) {
	return (&dialer{confiner: c, namespace: namespace}).dial
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := splitTCP(network, address)
	if err != nil {
		return nil, err
	}
	if err := d.confiner.Restricted(ctx, d.namespace); err != nil {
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

func (d *dialer) connect(ctx context.Context, network, host string, port uint16) (conn net.Conn, err error) {
	// Control sees each address just before it is connected to, so no DNS answer gets around it.
	checked := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return d.confiner.egress.check(resolved.Addr())
	}}
	for _, name := range searchNames(host, d.namespace) {
		var failure error
		if conn, failure = checked.DialContext(ctx, network, net.JoinHostPort(name, strconv.Itoa(int(port)))); !isUnknownHost(failure) {
			return conn, failure
		}
		if err == nil {
			err = failure
		}
	}
	return nil, err
}

// searchNames returns the names to try for a host. The manager's resolver completes a short name
// with the manager's namespace, where a pod's would use the application's.
func searchNames(host, namespace string) []string {
	if _, err := netip.ParseAddr(host); err == nil || host == "" || ports.IsLocal(host) || strings.HasSuffix(host, ".") {
		return []string{host}
	}
	inNamespace := host + "." + namespace + ".svc"
	switch strings.Count(host, ".") {
	case 0:
		return []string{inNamespace}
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
