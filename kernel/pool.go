package kernel

import "github.com/telo-operator/telo-operator/kernel/expr"

// Pool bounds the memory that the applications of one process take together. Calls and stores are
// counted apart, so that full stores cannot starve calls.
type Pool struct {
	calls, stores expr.Memory
	assured       int64
}

// NewPool returns a pool with so many bytes for calls in flight, and as many for in-memory stores. An
// application that holds at most assured bytes of either is never refused for what the others hold.
func NewPool(bytes, assured int64) *Pool {
	return &Pool{
		calls:   expr.Memory{Of: "all shared applications' calls", Limit: bytes},
		stores:  expr.Memory{Of: "all shared applications' stores and databases", Limit: bytes},
		assured: assured,
	}
}

func (a *App) limit(limits Limits) {
	if limits.Processors > 0 {
		a.processors = expr.NewProcessors(limits.Processors)
	}
	a.memory = expr.Memory{Of: "an application's calls together", Limit: limits.BytesInFlight}
	a.stored = expr.Memory{Of: "an application's configurations and in-memory stores and databases", Limit: limits.StoreBytes}
	if pool := limits.Pool; pool != nil {
		a.memory.Within, a.memory.Assured = &pool.calls, pool.assured
		a.stored.Within, a.stored.Assured = &pool.stores, pool.assured
	}
}
