package kernel

import (
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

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

// usage is what an application has in use, counted against its Limits. The applications that it runs as
// children share it.
type usage struct {
	// nodes counts the live resources, which bodies and scopes add to at run time.
	nodes atomic.Int64
	// inFlight counts the calls that Begin has admitted, and items the goroutines of AdmitItem.
	inFlight   atomic.Int64
	items      atomic.Int64
	processors *expr.Processors
	// memory counts the bytes of running calls, and stored those that outlive them.
	memory expr.Memory
	stored expr.Memory
}

func newUsage(limits Limits) *usage {
	u := &usage{}
	if limits.Processors > 0 {
		u.processors = expr.NewProcessors(limits.Processors)
	}
	u.memory = expr.Memory{Of: "an application's calls together", Limit: limits.BytesInFlight}
	u.stored = expr.Memory{Of: "an application's configurations and in-memory stores and databases", Limit: limits.StoreBytes}
	if pool := limits.Pool; pool != nil {
		u.memory.Within, u.memory.Assured = &pool.calls, pool.assured
		u.stored.Within, u.stored.Assured = &pool.stores, pool.assured
	}
	return u
}
