package fs

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. telo.yaml says from when `cwd` is a Telo.HostPath.
var (
	// Results gained `sha256`, `size` and `missing`, and a recursive listing is sorted by whole paths.
	richerResults = kernel.Since("0.12.0")
)
