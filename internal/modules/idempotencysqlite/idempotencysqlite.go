// Package idempotencysqlite keeps idempotency keys in SQLite.
package idempotencysqlite

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/idempotencysql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "idempotency-sqlite".
var Module = kernel.Module{
	Name:        "idempotency-sqlite",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Ledger": idempotencysql.LedgerController},
}
