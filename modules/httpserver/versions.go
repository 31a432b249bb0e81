package httpserver

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// Before this, `openapi` alone served the reference page.
	referenceIsAMount = kernel.Since("0.27.0")
	// `host` and `port` moved under `listen`, and a field that the server does not have is refused.
	listenBlock = kernel.Since("0.38.0")
)
