package expr

import (
	"math"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Memory counts bytes against a limit. Memories nest: a call's lies within its application's, which lies
// within the pool of the process. Bytes count in each, and are refused if they pass the limit of any. It is
// safe for concurrent use.
type Memory struct {
	// Of says whose memory it is, in errors.
	Of string
	// Limit is the most that it may hold. Zero means no limit.
	Limit int64
	// Within is the next memory outwards, or nil.
	Within *Memory
	// Assured is an amount that it may always hold, even when the memory that it lies within is full.
	Assured int64

	used atomic.Int64
	// released is set once the bytes no longer count in the outer memories.
	released atomic.Bool
}

// Reserve counts bytes, or gives them back if they are negative. Past a limit it fails, and counts nothing.
func (m *Memory) Reserve(bytes int64) error {
	if exceeded := m.add(bytes); exceeded != nil {
		m.give(bytes)
		return exceeded
	}
	return nil
}

// Room returns how many more bytes would fit now.
func (m *Memory) Room() int64 {
	used, room := m.used.Load(), int64(math.MaxInt64)
	if m.Limit > 0 {
		room = m.Limit - used
	}
	if m.Within != nil {
		room = min(room, max(m.Within.Room(), m.Assured-used))
	}
	return max(room, 0)
}

// Release gives all its bytes back to the outer memories. Bytes that are counted afterwards no longer reach
// those.
func (m *Memory) Release() {
	if !m.released.Swap(true) {
		m.Within.give(m.used.Load())
	}
}

// add counts the bytes here and in every outer memory, even past a limit. It returns the error of the
// innermost limit that they pass.
func (m *Memory) add(bytes int64) (exceeded *fault.Error) {
	for assured := false; m != nil; m = m.Within {
		used := m.used.Add(bytes)
		if m.Limit > 0 && used > m.Limit && bytes > 0 && !assured && exceeded == nil {
			exceeded = fault.Limit("the memory of %s is limited to %g MiB", m.Of, float64(m.Limit)/(1<<20))
		}
		if m.released.Load() {
			break
		}
		assured = used <= m.Assured
	}
	return exceeded
}

func (m *Memory) give(bytes int64) { _ = m.add(-bytes) }
