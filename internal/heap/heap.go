// Package heap sets the pace of the garbage collector. At Go's default pace, a process that keeps little
// alive would collect all the time under load, and one that idles would keep its garbage for minutes.
package heap

import (
	"os"
	"runtime/debug"
	"slices"
)

// The runtime clears a piece only if it overlaps memory that was in use, so small ones stay untouched.
const pieceBytes = 256 << 10

// ballast counts as alive, and takes no memory because nothing touches it. A higher GOGC would not do:
// it multiplies the peak of a heap that suddenly grows.
var ballast [][]byte

// AddHeadroom lets so many more bytes of garbage gather between collections, or an eighth of
// GOMEMLIMIT if that is less. It does nothing if GOGC is set.
func AddHeadroom(bytes int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	pace.Lock()
	defer pace.Unlock()
	// Growing the heap would otherwise start a collection at each doubling.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for range piecesWithinLimit(bytes) {
		ballast = append(ballast, make([]byte, pieceBytes))
	}
}

// SetLimit is GOMEMLIMIT for a process that learns its limit after it has added the headroom.
func SetLimit(bytes int64) {
	debug.SetMemoryLimit(bytes)
	pace.Lock()
	ballast = slices.Delete(ballast, piecesWithinLimit(int64(len(ballast))*pieceBytes), len(ballast))
	pace.Unlock()
	debug.FreeOSMemory()
}

func piecesWithinLimit(bytes int64) int {
	return int(min(bytes, debug.SetMemoryLimit(-1)/8) / pieceBytes)
}

func ballastBytes() int64 {
	pace.Lock()
	defer pace.Unlock()
	return int64(len(ballast)) * pieceBytes
}
