// Package sql runs statements and transactions on a database, whichever engine it has. An engine's
// module supplies a Driver, and makes a Connection of it.
package sql

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "sql".
var Module = kernel.Module{
	Name:     "sql",
	Versions: ">=0.9.2 <0.32.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Query":       kernel.Configured(newQuery),
		"Command":     kernel.Configured(newCommand),
		"Selection":   kernel.Configured(newSelection),
		"Transaction": kernel.Configured(newTransaction),
		"Migration":   newStandaloneMigration,
		"Migrations":  kernel.Configured(newMigrations),
	},
	Checks: map[string]kernel.Check{
		"Query": checkPlacement, "Command": checkPlacement, "Selection": checkPlacement,
		"Migration": checkMigrationsServed, "Migrations": checkMigrationsServed,
	},
}
