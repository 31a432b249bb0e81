// Package apikeysql is a store of API keys in a SQL table. Each engine's module declares the table.
package apikeysql

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/modules/apikey"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sql/declared"
)

//go:embed telo.yaml
var manifest string

// Module is the module "api-key-sql".
var Module = kernel.Module{Name: "api-key-sql", Versions: "<0.3.0", Manifest: manifest}

// StoreController is the controller of an engine's Store kind.
var StoreController = kernel.Configured(newStore)

type config struct {
	apikey.Settings
	Connection, Schema, Table *kernel.Ref
	Name                      string
	Retention                 time.Duration
}

func newStore(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	connection, err := kernel.As[*sql.Connection](config.Connection)
	if err != nil {
		return nil, err
	}
	table, err := kernel.As[*declared.Table](config.Table)
	if err != nil {
		return nil, err
	}
	// The table has its namespace once the schema is there.
	if _, err := config.Schema.Resource(); err != nil {
		return nil, err
	}
	identifier := table.Identifier(connection)
	if owner := connection.Claim("API keys "+config.Name+" in "+identifier, r.Identity()); owner != r.Identity() {
		return nil, fault.New("ERR_API_KEY_STORE_NAME_DUPLICATE", "the store '%s' has the name '%s' in the table %s too; give each its own", owner, config.Name, identifier)
	}
	return &store{resource: r, settings: config.Settings, connection: connection, table: identifier, name: config.Name, retention: config.Retention}, nil
}
