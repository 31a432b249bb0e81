// Package idempotencypostgres keeps idempotency keys in PostgreSQL.
package idempotencypostgres

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/idempotencysql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "idempotency-postgres".
var Module = kernel.Module{
	Name:        "idempotency-postgres",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Ledger": idempotencysql.LedgerController},
}
