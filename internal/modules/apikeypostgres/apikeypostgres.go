// Package apikeypostgres keeps API keys in PostgreSQL.
package apikeypostgres

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/apikeysql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "api-key-postgres".
var Module = kernel.Module{
	Name:        "api-key-postgres",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": apikeysql.StoreController},
}
