package sql

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// RequireTransaction refuses a call of a resource that does not come through a transaction on the connection.
func (c *Connection) RequireTransaction(ctx context.Context, called *kernel.Resource) error {
	if c.zoneOf(ctx) != nil {
		return nil
	}
	return fault.Throw(zoneRequired, "%s '%s': no SQL.Transaction zone open on %s '%s': it would run outside any transaction",
		called.Declaration().Kind.QualifiedName(), called.Name(), c.resource.Declaration().Kind.QualifiedName(), c.resource.Name())
}
