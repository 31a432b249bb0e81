package postgres

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. The compiler applies two more, which telo.yaml marks with x-telo-since:
// a table's key is never null from 0.6.0, and `reclaim.afterDuration` is a duration from 0.12.0.
var (
	// `beforeMigrations` is called `prepare`, and gives a warning.
	prepareRenamed = kernel.Since("0.4.0")
	// A connection must have `access`, and `connectionString` is refused.
	accessRequired = kernel.Since("0.9.0")
)
