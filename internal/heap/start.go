package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// startPercent puts the first collection at 36 MiB, nine times Go's 4. That is where telo's headroom puts the later ones.
const startPercent = 900

// pace is held while the ballast or the collector's percentage is used.
var pace sync.Mutex

// Go would collect while other packages initialize, and again when the headroom is added. That would be a seventh of
// telo's start. So the pace is slow until the first collection, whose cleanup sets it back.
func init() { //nolint:gochecknoinits // The first collection would come before main.
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(startPercent)
	runtime.AddCleanup(new(*int), func(percent int) {
		pace.Lock()
		defer pace.Unlock()
		debug.SetGCPercent(percent)
	}, usual)
}
