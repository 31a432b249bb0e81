package confine

import (
	"context"
	"net"

	"github.com/telo-operator/telo-operator/internal/ports"
)

// network is the kernel.Network of one boot of a shared application.
type network struct {
	dialer
	ports *ports.Revision
}

func (n *network) Listen(ctx context.Context, network, address string) (net.Listener, error) {
	host, port, err := splitTCP(network, address)
	if err != nil {
		return nil, err
	}
	return n.ports.Listen(ctx, host, port)
}

func (n *network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, err := splitTCP(network, address); err == nil && isSelf(host) && n.ports.Has(port) {
		return n.ports.Dial(ctx, port)
	}
	return n.dial(ctx, network, address)
}

func isSelf(host string) bool {
	return ports.IsLoopback(host) || host == "" || net.ParseIP(host).IsUnspecified()
}
