package heap

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lookEvery = 2 * time.Second
	// negligible is so little that no heap, however small, is collected for it.
	negligible = 1 << 20
)

// ReleaseWhenIdle gives garbage back to the system whenever the process has gone from busy to idle. It
// never returns. Go would keep as much garbage as there is live data, so a process that has booted many
// applications would hold twice what they need for as long as it idles.
func ReleaseWhenIdle() {
	var watch idleWatch
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for range time.Tick(lookEvery) {
		metrics.Read(samples)
		allocated, live := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
		if watch.isDue(allocated, live-ballastBytes()) {
			debug.FreeOSMemory()
		}
	}
}

// idleWatch holds the count of all bytes ever allocated, as it was at two moments.
type idleWatch struct{ atLastLook, atLastRelease int64 }

// isDue goes by shares of the live heap, since that is what a collection costs. So a process that
// allocates in a trickle collects at most once in sixteen looks, unless its heap is tiny.
func (w *idleWatch) isDue(allocated, live int64) bool {
	isIdle := allocated-w.atLastLook < max(negligible/4, live/64)
	hasGarbage := allocated-w.atLastRelease > max(negligible, live/4)
	w.atLastLook = allocated
	if !isIdle || !hasGarbage {
		return false
	}
	w.atLastRelease = allocated
	return true
}
