package host

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	watchEvery = 50 * time.Millisecond
	// shortageTime is how long after memory last grew an application is still suspected.
	shortageTime = 10 * time.Second
	// growthSteps divides the limit. Each step of growth gets a look, and less than a step is no hoard.
	growthSteps = 50
)

// WatchMemory runs until ctx is done. If enforce is set, it ends the process past its memory limit, as
// a pod's cgroup would.
//
// Budgets do not see what a script allocates, and a process that is killed has no last words. So while
// memory is short and growing, this looks for the application that fills it, and tells the manager ahead.
func (h *Host) WatchMemory(ctx context.Context, enforce bool) {
	limit := h.options.Memory
	step := limit / growthSteps
	found := hoarders{}
	var lookedAt time.Time
	var lowest int64
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		used := memoryInUse()
		lowest = min(lowest, used)
		// The collector does not know of SQLite's databases, which lie outside its heap.
		outside := max(0, residentMemory()-used)
		debug.SetMemoryLimit(max(limit/5*4-outside, limit/2))
		switch {
		case enforce && used > limit:
			h.endForMemory(ctx, found)
		case used > limit/2 && used > lowest+step:
			found.look(step)
			lowest, lookedAt = used, time.Now()
			h.suspect(found.likeliest())
		case len(found) > 0 && time.Since(lookedAt) > shortageTime:
			clear(found)
			h.suspect("")
		}
	}
}

func (h *Host) endForMemory(ctx context.Context, found hoarders) {
	step := h.options.Memory / growthSteps
	found.look(step)
	if len(found) == 0 {
		// One huge allocation is in no profile until a collection has seen it.
		runtime.GC()
		found.look(step)
	}
	app := found.likeliest()
	h.suspect(app)
	h.manager.outbox.flush(ctx)
	// The frame has only reached a buffer.
	time.Sleep(watchEvery)
	reason := fmt.Sprintf("it has passed its memory limit of %d MiB", h.options.Memory>>20)
	if app != "" {
		reason += ", which the application " + app + " was filling"
	}
	h.options.Exit(reason)
}

func (h *Host) suspect(app string) {
	was := h.busiest.Swap(&app)
	if was != nil && *was == app {
		return
	}
	h.pulseNow()
	if was != nil && *was != "" {
		h.keeper.acquit(*was)
	}
	if app != "" {
		h.keeper.suspect(app)
	}
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// residentMemory is zero on a system without /proc.
func residentMemory() int64 {
	var size, pages int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	return pages * int64(os.Getpagesize())
}
