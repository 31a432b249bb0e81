package run

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// From this on, a sequence keeps `with` until the streams in its result end, as Telo.Sequence does.
	scopeOutlivesCall = kernel.Since("0.34.0")
)
