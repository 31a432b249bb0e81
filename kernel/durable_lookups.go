package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Lookups reads a cluster's objects with the application's identity. It changes and owns none.
type Lookups interface {
	// Find returns what matches now. After an error nothing is known, not even that nothing matches.
	Find(ctx context.Context, query effects.Query) (Found, error)
	// Follow reports what matches, and again each time that may have changed, until ctx is done.
	Follow(ctx context.Context, query effects.Query, report func(Found, error))
}

// Found is the answer to a query at one moment.
type Found struct {
	// Description names what was asked for, for people.
	Description string
	// Objects are in the order of their names.
	Objects []*value.Map
}
