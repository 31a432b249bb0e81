// Package postgres is PostgreSQL, through pgx.
package postgres

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel"
)

var (
	//go:embed telo.yaml
	manifest string
	//go:embed legacy.yaml
	legacyManifest string
)

// Module is the module "postgres".
var Module = kernel.Module{
	Name:     "postgres",
	Versions: "<0.13.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Connection": kernel.Configured(newConnection),
		"Enum":       declared.NewEnum,
		"Table":      declared.TableController(checkColumn),
		"Schema":     declared.SchemaController(func(namespace string) declared.Engine { return engine{namespace} }),
	},
	Checks: map[string]kernel.Check{"Connection": checkConnection, "Schema": declared.SchemaCheck(prepareRenamed)},
}

// Legacy is the module under its earlier name.
var Legacy = kernel.Module{Name: "sql-postgres", Versions: "<0.11.0", Manifest: legacyManifest}

type connectionConfig struct {
	Access           *kernel.Ref
	ConnectionString string
	Pool             poolConfig
}

func newConnection(_ context.Context, r *kernel.Resource, config connectionConfig) (kernel.Instance, error) {
	if !r.Config().Has("access") && !r.Config().Has("connectionString") {
		return nil, errOneAddress
	}
	at, err := addressOf(config)
	if err != nil {
		return nil, err
	}
	return sql.NewConnection(r, sql.PostgreSQL, func(ctx context.Context) (sql.Driver, error) {
		return kernel.Open(ctx, r, "PostgreSQL pool", func(ctx context.Context) (*pool, error) { return open(ctx, r, at, config.Pool) })
	}), nil
}
