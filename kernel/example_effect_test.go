package kernel_test

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const linkLibrary = `
kind: Telo.Library
metadata: { name: Link, version: 1.0.0 }
exports: { kinds: [Connection] }
---
kind: Telo.Definition
metadata: { name: Connection }
capability: Telo.Provider
schema:
  type: object
  required: [address]
  properties:
    address: { type: string }
`

type linkConfig struct{ Address string }

// linkConnection stands for anything that has to be closed.
type linkConnection struct {
	r       *kernel.Resource
	address string
}

func newLinkConnection(_ context.Context, r *kernel.Resource, config linkConfig) (kernel.Instance, error) {
	return &linkConnection{r: r, address: config.Address}, nil
}

// Init connects, and records how to disconnect.
func (c *linkConnection) Init(ctx context.Context) error {
	out := c.r.Host().Stdout
	_, err := c.r.Effect(ctx, "connect", func(context.Context) (effects.Inverse, error) {
		_, err := fmt.Fprintln(out, "connect to", c.address)
		return func(context.Context) error {
			_, err := fmt.Fprintln(out, "disconnect from", c.address)
			return err
		}, err
	})
	return err
}

// Snapshot lets expressions read resources.<name>.address.
func (c *linkConnection) Snapshot() (*value.Map, error) {
	return value.MapOf("address", c.address), nil
}

// The resource that is written first reads the other. So it is initialized last, and undone first.
func ExampleResource_Effect() {
	runApplication(`
kind: Telo.Application
metadata: { name: Shop }
imports: { Link: builtin:link }
---
kind: Link.Connection
metadata: { name: database }
address: !cel resources.tunnel.address + '/orders'
---
kind: Link.Connection
metadata: { name: tunnel }
address: bastion
`, kernel.Module{
		Name:        "link",
		Manifest:    linkLibrary,
		Controllers: map[string]kernel.Controller{"Connection": kernel.Configured(newLinkConnection)},
	})
	// Output:
	// connect to bastion
	// connect to bastion/orders
	// disconnect from bastion/orders
	// disconnect from bastion
}
