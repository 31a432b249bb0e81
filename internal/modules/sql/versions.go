package sql

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. An import without a pin has this change. `check` applies one more, which
// telo.yaml marks with x-telo-since: from 0.26.1, what a transaction's steps throw must be caught.
var (
	// The Schema of each engine replaced Migration and Migrations.
	schemasMigrate = kernel.Since("0.22.0")
)
