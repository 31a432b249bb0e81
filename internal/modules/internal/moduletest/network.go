package moduletest

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// Outage is a network that a test can cut.
type Outage struct {
	kernel.Network

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// Outage puts a network that can be cut in the host's place. It comes before Boot.
func (a *App) Outage() *Outage {
	outage := &Outage{Network: a.Host.Network}
	a.Host.Network = outage
	return outage
}

// Set closes all connections and refuses new ones, or lets them through again.
func (o *Outage) Set(down bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, conn := range o.conns {
		_ = conn.Close()
	}
	o.down, o.conns = down, nil
}

func (o *Outage) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.down {
		return nil, errors.New("the network is cut")
	}
	conn, err := o.Network.Dial(ctx, network, address)
	if err == nil {
		o.conns = append(o.conns, conn)
	}
	return conn, err
}
