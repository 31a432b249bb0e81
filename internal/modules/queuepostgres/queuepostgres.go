// Package queuepostgres keeps a queue's messages in PostgreSQL.
package queuepostgres

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/queuesql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "queue-postgres".
var Module = kernel.Module{
	Name:        "queue-postgres",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Queue": queuesql.QueueController},
}
