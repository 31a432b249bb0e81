package sqlite

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. The compiler applies three more, which telo.yaml marks with x-telo-since:
// `file` is a host path from 0.6.0, a table's key is never null from 0.8.0, and `reclaim.afterDuration` is
// a duration from 0.14.0.
var (
	// `beforeMigrations` is called `prepare`, and gives a warning.
	prepareRenamed = kernel.Since("0.4.0")
)
