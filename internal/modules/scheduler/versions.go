package scheduler

import "github.com/telo-operator/telo-operator/kernel"

// What the pinned version changes. telo.yaml says from when `every` is a Telo.Duration.
var (
	// A schedule keeps its application alive, as a server does.
	holdsApplication = kernel.Since("0.9.0")
)
