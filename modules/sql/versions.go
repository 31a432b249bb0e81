package sql

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. An import without a pin has this change.
var (
	// The Schema of each engine replaced Migration and Migrations.
	schemasMigrate = kernel.Since("0.22.0")
)
