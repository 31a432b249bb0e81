package objects

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/text"
)

// An application that reads what it writes needs no new revision to loop: each boot goes stale, and the
// plan replaces it after a delay that grows past loopGap. So what tells such a loop is not how often an
// object is written, but that the boot goes stale soon after it has written, time and again.

// ownEchoes in a row make a loop if the application looks up an object that it has written each time. Any
// other input may just be changing often, and takes loopWrites.
const ownEchoes = 5

// echoes counts the boots in a row that have gone stale right after they wrote.
type echoes struct {
	count, own int
	// names are of what the last of them wrote.
	names []string
	// ends is when the count is over, unless something more is written.
	ends time.Time

	// written has the descriptions of what was written since, by their ids.
	written map[string]string
	// lookedUp has the ids of the application's own objects that its lookups have matched.
	lookedUp map[string]bool
	// stale is the last boot that was seen to be so.
	stale string
}

// NoteWrite is told before an effect is made, changed or undone, unless that is a repair.
func (l *Loops) NoteWrite(id, description string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.echoes.noteWrite(id, description, time.Now())
}

// NoteStale is told of the committed boot while that is stale. The next may begin at replacedAt.
func (l *Loops) NoteStale(boot string, replacedAt, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.echoes.noteStale(boot, replacedAt, now)
}

func (l *Loops) noteLookedUp(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.echoes.noteLookedUp(id)
}

func (e *echoes) noteLookedUp(id string) {
	if e.lookedUp == nil || len(e.lookedUp) > 2*maxMatches {
		e.lookedUp = map[string]bool{}
	}
	e.lookedUp[id] = true
}

func (e *echoes) noteWrite(id, description string, now time.Time) {
	e.expire(now)
	if e.written == nil {
		e.written = map[string]string{}
	}
	e.written[id], e.ends = description, now.Add(loopGap)
}

func (e *echoes) noteStale(boot string, replacedAt, now time.Time) {
	if boot == e.stale {
		return
	}
	e.expire(now)
	e.stale = boot
	if len(e.written) == 0 {
		e.count, e.own = 0, 0
		return
	}
	e.count++
	e.own++
	if !slices.ContainsFunc(slices.Collect(maps.Keys(e.written)), func(id string) bool { return e.lookedUp[id] }) {
		e.own = 0
	}
	e.names, e.written, e.ends = slices.Sorted(maps.Values(e.written)), nil, now.Add(max(replacedAt.Sub(now), 0)+loopGap)
}

func (e *echoes) expire(now time.Time) {
	if now.After(e.ends) {
		e.count, e.own, e.names, e.written = 0, 0, nil, nil
	}
}

// describe returns "" while there is no loop.
func (e *echoes) describe(now time.Time) (description string, until time.Time) {
	e.expire(now)
	if e.count < loopWrites && e.own < ownEchoes {
		return "", until
	}
	return fmt.Sprintf("a write loop: each boot changes %s, then something that it reads changes, and another boot follows, ever more slowly. "+
		"See whether the application looks up or reads what it writes", text.Names(e.names)), e.ends.Add(time.Second)
}
