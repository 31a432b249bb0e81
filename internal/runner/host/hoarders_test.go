package host

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// serve stands for the code that all applications share.
func serve(ctx context.Context, app string, handler func()) {
	pprof.Do(ctx, pprof.Labels(applicationLabel, app), func(context.Context) { handler() })
}

func TestTheApplicationThatHoldsMemoryIsNamedBesideABusierOne(t *testing.T) {
	const hoarded = 64 << 20
	ctx, stop := context.WithCancel(t.Context())
	var started, running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for range 8 {
		started.Add(1)
		running.Go(func() {
			serve(ctx, "busy", func() {
				started.Done()
				for ctx.Err() == nil {
					runtime.Gosched()
				}
			})
		})
	}
	started.Wait()
	// Like the collector's headroom, this is no application's.
	started.Add(1)
	running.Go(func() { keep(ctx, hoarded/2, started.Done) })
	started.Wait()
	runtime.GC()
	found := hoarders{}
	found.look(hoarded / 4)
	assert.Empty(t, found.likeliest(), "work alone is no evidence")

	started.Add(1)
	running.Go(func() {
		serve(ctx, "hoarder", func() { keep(ctx, hoarded, started.Done) })
	})
	started.Wait()
	runtime.GC()
	found.look(hoarded / 4)
	assert.Equal(t, "hoarder", found.likeliest())
}

func keep(ctx context.Context, size int, kept func()) {
	hoard := make([]byte, size)
	kept()
	<-ctx.Done()
	runtime.KeepAlive(hoard)
}
