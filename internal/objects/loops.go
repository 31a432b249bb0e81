package objects

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/text"
)

const (
	// An object is in a loop once it has been written anew loopWrites times, each within loopGap of the
	// last. From then on each write waits until loopPause after the last.
	loopWrites = 10
	loopGap    = 15 * time.Second
	loopPause  = 10 * time.Second
)

// Loops slows down an application whose objects feed its own inputs, directly or through others, so that
// each boot makes a new revision. It outlasts the boots, and is safe for concurrent use.
type Loops struct {
	mu sync.Mutex
	// generation is that of the application. What follows an edit of its spec is no loop.
	generation int64
	streaks    map[string]streak
	echoes     echoes
}

type streak struct {
	description string
	writes      int
	last        time.Time
}

// Check returns a description of the loops, or "", and when to ask again.
func (l *Loops) Check(generation int64, now time.Time) (description string, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.streaks, func(_ string, s streak) bool { return generation != l.generation || now.Sub(s.last) > loopGap })
	if generation != l.generation {
		l.generation, l.echoes = generation, echoes{stale: l.echoes.stale}
	}
	var names []string
	for _, s := range l.streaks {
		if s.writes >= loopWrites {
			names, until = append(names, s.description), s.last.Add(loopGap+time.Second)
		}
	}
	if names == nil {
		return l.echoes.describe(now)
	}
	slices.Sort(names)
	return fmt.Sprintf("a write loop: each boot changes %s, and another boot follows. It is slowed to one write in %s. "+
		"See whether the application's env, envFrom, files or lookups come from what it writes", text.Names(names), loopPause), until
}

// admit waits until an object may be given a new declaration.
func (l *Loops) admit(ctx context.Context, record effects.Record) error {
	l.mu.Lock()
	s := l.streaks[record.ID]
	l.mu.Unlock()
	if s.writes < loopWrites {
		return nil
	}
	select {
	case <-time.After(time.Until(s.last.Add(loopPause))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// count notes that an object has been given a new declaration.
func (l *Loops) count(record effects.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streaks == nil {
		l.streaks = map[string]streak{}
	}
	s := l.streaks[record.ID]
	if time.Since(s.last) > loopGap {
		s.writes = 0
	}
	l.streaks[record.ID] = streak{description: record.Description, writes: s.writes + 1, last: time.Now()}
}
