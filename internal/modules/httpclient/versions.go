package httpclient

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// `throwOnHttpError` throws ERR_HTTP_STATUS with the response, where it failed without a code.
	statusIsThrown = kernel.Since("0.22.0")
	// JSON has bytes as base64url, and NaN and infinities as text. Without a pin, the language decides.
	plainJSON = kernel.Since("0.23.0")
	// A media type that ends in +json is parsed, as application/json is.
	suffixedJSON = kernel.Since("0.23.1")
)
