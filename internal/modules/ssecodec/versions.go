package ssecodec

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// JSON has bytes as base64url, and NaN and infinities as text. Without a pin, the language decides.
	plainJSON = kernel.Since("0.12.0")
	// The encoder takes only Frame records, where it made an event of any record or text. Its last event
	// for a failure has the error's code.
	framesOnly = kernel.Since("0.15.0")
)
