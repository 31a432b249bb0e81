package postgres

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. The compiler applies one more, which telo.yaml marks with x-telo-since:
// a key is never null to those who use a table from 0.6.0.
var (
	// `beforeMigrations` is called `prepare`, and gives a warning.
	prepareRenamed = kernel.Since("0.4.0")
)
