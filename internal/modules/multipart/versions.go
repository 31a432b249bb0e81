package multipart

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// A body that is malformed or too large is thrown with a code, and the limits have defaults. The
	// Decoder's `maxPartBytes` bounds each part, where it bounded the whole body.
	codedRefusals = kernel.Since("0.4.0")
)
