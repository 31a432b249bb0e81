package test

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes.
var (
	// The command line is the application's, which binds it with `arg:`.
	ignoresCommandLine = kernel.Since("0.12.0")
	// A suite that finds no test fails, unless it sets `allowEmpty`.
	refusesEmpty = kernel.Since("0.14.0")
)
