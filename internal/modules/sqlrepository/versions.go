package sqlrepository

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. An import without a pin has this change.
var (
	// `table` is a reference to a declared table. Before, it was a name.
	tableIsDeclared = kernel.Since("0.11.0")
)
