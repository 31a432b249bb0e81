package crud

import "github.com/telo-operator/telo-operator/kernel"

// servedVersions leaves out those whose Resource took a Crud.Model, a form that Telo has given up.
const servedVersions = ">=0.3.0 <0.24.0 || >=0.33.0 <0.39.0"

// What the pinned version changes.
var (
	// Collection and Api replaced Resource. An import without a pin has all three.
	resourceRemoved = kernel.Since("0.33.0")
	// A write that the database refuses is a 400 or a 409, where it was a 500. An import without a pin has this change.
	refusalsAreAnswered = kernel.Since("0.33.0")
	// In OpenAPI, PATCH is the operation `update` and PUT is `replace`. Before, PUT was `update`. An import
	// without a pin has this change.
	patchIsUpdate = kernel.Since("0.38.0")
)
