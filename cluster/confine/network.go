package confine

import (
	"context"
	"fmt"
	"net"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/ports"
)

// Restricted returns why the shared applications of a namespace may neither listen nor dial, or nil
// if they may. It reads the manager's cache of NetworkPolicies' metadata.
func (c *Confiner) Restricted(ctx context.Context, namespace string) error {
	if c.options.IgnoreNetworkPolicies {
		return nil
	}
	policies := &metav1.PartialObjectMetadataList{}
	policies.SetGroupVersionKind(networkingv1.SchemeGroupVersion.WithKind("NetworkPolicyList"))
	if err := c.clients.Cached.List(ctx, policies, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return fmt.Errorf("cannot tell whether the namespace has a NetworkPolicy: %w", err)
	}
	if len(policies.Items) == 0 {
		return nil
	}
	return refusal("the namespace has a NetworkPolicy, which cannot apply to a shared application, so it may neither listen nor dial; " +
		useDedicated + ", or start the manager with --ignore-network-policies")
}

// network is the kernel.Network of one boot.
type network struct {
	dialer
	ports *ports.Revision
}

func (n *network) Listen(ctx context.Context, network, address string) (net.Listener, error) {
	host, port, err := splitTCP(network, address)
	if err != nil {
		return nil, err
	}
	if err := n.confiner.Restricted(ctx, n.namespace); err != nil {
		return nil, err
	}
	listener, err := n.ports.Listen(host, port)
	if err != nil {
		return nil, err
	}
	return guardedListener{Listener: listener, network: n}, nil
}

func (n *network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, err := splitTCP(network, address); err == nil && isSelf(host) && n.ports.Has(port) {
		return n.ports.Dial(ctx, port)
	}
	return n.dial(ctx, network, address)
}

func isSelf(host string) bool {
	return ports.IsLocal(host) || host == "" || net.ParseIP(host).IsUnspecified()
}

// guardedListener turns clients away while the namespace has a NetworkPolicy that came after Listen.
type guardedListener struct {
	net.Listener
	network *network
}

func (l guardedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.network.confiner.Restricted(context.Background(), l.network.namespace) == nil {
			return conn, err
		}
		_ = conn.Close()
	}
}
