package sql

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const zoneRequired = "ERR_ZONE_REQUIRED"

var errNowhere = errors.New("either 'connection' or 'transaction' must be set")

type transactionConfig struct {
	Connection, Steps *kernel.Ref
	Inputs            kernel.Template
}

type transaction struct {
	kernel.NoInit
	transactionConfig
	resource   *kernel.Resource
	connection *Connection
}

func newTransaction(_ context.Context, r *kernel.Resource, config transactionConfig) (kernel.Instance, error) {
	connection, err := kernel.As[*Connection](config.Connection)
	return &transaction{transactionConfig: config, resource: r, connection: connection}, err
}

func (t *transaction) Invoke(ctx context.Context, inputs *value.Map) (result any, _ error) {
	forwarded, err := t.Inputs.Inputs(ctx, t.resource.Scope().With("inputs", inputs))
	if err != nil {
		return nil, err
	}
	err = t.connection.Transact(ctx, func(ctx context.Context) (err error) {
		result, err = t.resource.InvokeInZone(ctx, "steps", t.Steps, forwarded)
		return err
	})
	return result, err
}

// placement holds the fields that say where a statement runs.
type placement struct{ Connection, Transaction *kernel.Ref }

// site is where a resource's statements run.
type site struct {
	resource *kernel.Resource
	// connection is nil if neither field is set. As in Telo, that fails a call and not the boot.
	connection *Connection
	// transactional is set if they must be reached through a transaction on the connection.
	transactional bool
}

func checkPlacement(declared *program.Resource) error {
	if declared.Config.At("connection") == nil && declared.Config.At("transaction") == nil {
		return errNowhere
	}
	return nil
}

func (p placement) resolve(r *kernel.Resource) (site, error) {
	switch {
	case p.Connection != nil:
		connection, err := kernel.As[*Connection](p.Connection)
		return site{resource: r, connection: connection, transactional: p.Transaction != nil}, err
	case p.Transaction != nil:
		named, err := kernel.As[*transaction](p.Transaction)
		if err != nil {
			return site{}, err
		}
		return site{resource: r, connection: named.connection, transactional: true}, nil
	}
	return site{resource: r}, nil
}

func (s site) execute(ctx context.Context, statement Statement) (Result, error) {
	if s.transactional {
		if err := s.connection.RequireTransaction(ctx, s.resource); err != nil {
			return Result{}, err
		}
	}
	return s.connection.Execute(ctx, statement)
}

// read is execute for a caller that counts the rows that come back, not those that changed.
func (s site) read(ctx context.Context, statement Statement) (Result, error) {
	result, err := s.execute(ctx, statement)
	result.Count = int64(len(result.Rows))
	return result, err
}
