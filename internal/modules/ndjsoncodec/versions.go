package ndjsoncodec

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// Values are written in the forms that value types read back, so bytes are base64url.
	plainJSON = kernel.Since("0.10.0")
)
