// Package sqlite is SQLite, in memory or in a file of the host's disk.
//
// It uses ncruces/go-sqlite3, in which each connection has a memory of its own that can be capped,
// and all files are reached through Go.
package sqlite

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

// Module is the module "sqlite".
var Module = kernel.Module{
	Name:     "sqlite",
	Versions: "<0.15.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Connection": kernel.Configured(newConnection),
		"Enum":       declared.NewEnum,
		"Table":      declared.TableController(checkColumn),
		"Schema":     declared.SchemaController(func(string) declared.Engine { return engine{} }),
	},
	Checks: map[string]kernel.Check{"Schema": declared.SchemaCheck(prepareRenamed)},
}

// Legacy is the module under its earlier name.
var Legacy = kernel.Module{Name: "sql-sqlite", Versions: "<0.9.0", Manifest: legacyManifest}

func newConnection(_ context.Context, r *kernel.Resource, config struct{ File string }) (kernel.Instance, error) {
	return sql.NewConnection(r, sql.SQLite, func(ctx context.Context) (sql.Driver, error) {
		return kernel.Open(ctx, r, "SQLite database", func(ctx context.Context) (*database, error) { return open(ctx, r, config.File) })
	}), nil
}
