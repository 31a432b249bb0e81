package javascript

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
)

// WithPatience returns the module with a shorter limit on a turn that keeps others waiting.
func WithPatience(patience time.Duration) kernel.Module {
	module := Module
	module.Controllers = map[string]kernel.Controller{"Script": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		kernel.Shared(r, func() *loop { return newLoop(r.Host()) }).watchdog.patience = patience
		return Module.Controllers["Script"](ctx, r)
	}}
	return module
}
