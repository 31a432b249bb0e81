// Package sql runs statements and transactions on a database, whichever engine it has. An engine's
// module supplies a Driver, and makes a Connection of it.
package sql

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

var (
	//go:embed telo.yaml
	manifest string
	//go:embed legacy.yaml
	legacyManifest string
)

// Module is the module "sql".
var Module = kernel.Module{
	Name:     "sql",
	Versions: ">=0.22.0 <0.32.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Query":       kernel.Configured(newQuery),
		"Command":     kernel.Configured(newCommand),
		"Selection":   kernel.Configured(newSelection),
		"Transaction": kernel.Configured(newTransaction),
	},
	Checks: map[string]kernel.Check{"Query": checkPlacement, "Command": checkPlacement, "Selection": checkPlacement},
}

// Legacy is the module "sql" from before declared schemas. It shares the kinds that both have.
var Legacy = kernel.Module{
	Name:     "sql",
	Versions: ">=0.9.2 <0.22.0",
	Manifest: legacyManifest,
	Controllers: map[string]kernel.Controller{
		"Migration":  newStandaloneMigration,
		"Migrations": kernel.Configured(newMigrations),
	},
}
