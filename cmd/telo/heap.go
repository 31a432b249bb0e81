package main

import (
	"os"
	"runtime/debug"
	"time"
)

// ballast lets so much more garbage gather between collections. Most applications keep only a few MiB
// alive, and under load the collector would otherwise run all the time. Nothing touches it, so it takes
// no memory itself.
var ballast []byte //nolint:unused // It only has to be reachable.

// tuneCollector leaves the collector alone if the user has set it up.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	ballast = make([]byte, 16<<20)
	// An application that idles would keep the garbage of its boot for minutes.
	time.AfterFunc(2*time.Second, debug.FreeOSMemory)
}
