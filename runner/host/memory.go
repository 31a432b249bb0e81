package host

import (
	"bytes"
	"context"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

const (
	watchEvery = 50 * time.Millisecond
	// shortageTime is how long after memory last grew the busiest application is still suspected.
	shortageTime = 10 * time.Second
	// fading lets the last few samples count the most.
	fading = 0.7
)

// WatchMemory runs until ctx is done. If enforce is set, it ends the process past its memory limit, as
// a pod's cgroup would.
//
// Go has no heap for each application, and budgets do not see what a script allocates. So while memory
// is short and growing, this looks at whose goroutines are at work, and tells the manager before the
// process is killed. The collector makes a goroutine that allocates do its share of marking, so the one
// that fills the heap is also the busiest.
func (h *Host) WatchMemory(ctx context.Context, enforce bool) {
	limit := uint64(h.options.Memory)
	scores := map[string]float64{}
	var sampledAt time.Time
	var sampled uint64
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		used := memoryInUse()
		sampled = min(sampled, used)
		if used > limit/2 && used > sampled+limit/50 {
			sampled, sampledAt = used, time.Now()
			h.suspect(busiestOf(scores))
		} else if len(scores) > 0 && time.Since(sampledAt) > shortageTime {
			clear(scores)
			h.suspect("")
		}
		if enforce && used > limit {
			h.manager.outbox.flush(ctx)
			// The frame has only reached a buffer.
			time.Sleep(watchEvery)
			h.options.Exit("it has run out of memory")
		}
	}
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

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// busiestOf adds a look at the goroutines to the scores, and returns the application with the highest.
func busiestOf(scores map[string]float64) (busiest string) {
	for app := range scores {
		scores[app] *= fading
	}
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 0) // A buffer does not fail.
	if goroutines, err := profile.Parse(&dump); err == nil {
		for _, sample := range goroutines.Sample {
			if apps := sample.Label[applicationLabel]; len(apps) > 0 {
				scores[apps[0]] += float64(sample.Value[0]) * weightOf(sample)
			}
		}
	}
	for app, score := range scores {
		if score > scores[busiest] {
			busiest = app
		}
	}
	return busiest
}

// weightOf is zero for goroutines that wait. Those of the network's plumbing count little: under a
// shortage they queue up in applications that merely have clients.
func weightOf(sample *profile.Sample) float64 {
	var functions []string
	for _, location := range sample.Location {
		for _, line := range location.Line {
			functions = append(functions, line.Function.Name)
		}
	}
	waits := slices.Contains(functions, "runtime.gopark") && !slices.Contains(functions, "runtime.gcAssistAlloc")
	switch {
	case waits || slices.Contains(functions, "syscall.Syscall") || slices.Contains(functions, "syscall.Syscall6"):
		return 0
	case slices.ContainsFunc(functions, isManifestsWork):
		return 1
	}
	return 0.1
}

// isManifestsWork tells the kernel's and the modules' code from that of net/http and the runtime.
func isManifestsWork(function string) bool {
	return strings.Contains(function, "/kernel") || strings.Contains(function, "/modules/") || strings.Contains(function, "goja")
}
