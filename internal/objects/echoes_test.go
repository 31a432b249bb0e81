package objects

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEchoesMakeALoopOnlyIfEachBootGoesStaleSoonAfterItWrote(t *testing.T) {
	const backoff = 30 * time.Second
	// firstLoop returns the number of the boot after which a loop shows, or 0.
	firstLoop := func(e *echoes, writes bool, staleAfter time.Duration) int {
		now := time.Now()
		for boot := 1; boot <= 20; boot++ {
			if writes {
				e.noteWrite("id", "ConfigMap a/b", now)
			}
			stale := now.Add(staleAfter)
			now = now.Add(max(backoff, staleAfter))
			for range 3 {
				e.noteStale(fmt.Sprint(boot), now, stale)
			}
			if description, until := e.describe(now); description != "" {
				assert.Contains(t, description, "ConfigMap a/b")
				over, _ := e.describe(until)
				assert.Empty(t, over)
				return boot
			}
		}
		return 0
	}
	own := func() *echoes { return &echoes{lookedUp: map[string]bool{"id": true}} }
	assert.Equal(t, ownEchoes, firstLoop(own(), true, time.Second))
	assert.Equal(t, loopWrites, firstLoop(&echoes{}, true, time.Second))
	assert.Zero(t, firstLoop(own(), true, 20*time.Second), "the input changes by itself")
	assert.Zero(t, firstLoop(own(), false, time.Second), "nothing is written")
}
