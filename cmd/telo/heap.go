package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// headroom is how much garbage may always gather between collections. Most applications keep only a
// few MiB alive, and under load the collector would otherwise run all the time.
const headroom = 16 << 20

// tuneCollector leaves the collector alone if the user has set it up.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	keepHeadroom(struct{}{})
	// An application that idles would keep the garbage of its boot for minutes.
	time.AfterFunc(2*time.Second, debug.FreeOSMemory)
}

// keepHeadroom sets the collector's percentage, now and after each collection. A large heap gets Go's
// default. The runtime applies the percentage to 4 MiB at least.
func keepHeadroom(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*headroom/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new(*byte), keepHeadroom, struct{}{})
}
