// Package queuesqlite keeps a queue's messages in SQLite.
package queuesqlite

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/queuesql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "queue-sqlite".
var Module = kernel.Module{
	Name:        "queue-sqlite",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Queue": queuesql.QueueController},
}
