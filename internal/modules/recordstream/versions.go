package recordstream

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// A journal must name its store. Telo has asked for one since 0.16, which is served without one too.
	storeRequired = kernel.Since("0.17.0")
)
