// Package session keeps users' sign-ins in a key-value store.
//
// Each session has a record, and each user a roster of ids. A session counts only while both are there. Its
// record is written first, so the write to the roster alone decides that it starts, is replaced or ends. A use
// writes only the record, and so cannot bring back what the roster has dropped.
package session

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "session".
var Module = kernel.Module{
	Name:     "session",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Sessions": kernel.Configured(newSessions),
		"Verifier": kernel.Configured(newVerifier),
		"Start":    operation((*sessions).start),
		"Rotate":   operation((*sessions).rotate),
		"End":      operation((*sessions).end),
		"EndAll":   operation((*sessions).endAll),
		"List":     operation((*sessions).list),
	},
}

type operationConfig struct {
	Sessions *kernel.Ref
}

// operation returns the controller of a kind that calls one method of its sessions.
func operation[In any](method func(*sessions, context.Context, In) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, _ *kernel.Resource, config operationConfig) (kernel.Instance, error) {
		set, err := kernel.As[*sessions](config.Sessions)
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) { return method(set, ctx, inputs) }), err
	})
}
