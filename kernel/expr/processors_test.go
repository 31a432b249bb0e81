package expr

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAShortCallTakesTurnsOnlyWhileBusyOnesWaitAndPassesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		processors := NewProcessors(1)
		// compute returns how long the call waited, and then holds its place for a millisecond.
		compute := func(work int64) time.Duration {
			budget, began := NewBudget(1<<30, 1<<20).On(processors), time.Now()
			defer budget.Release()
			assert.NoError(t, Spend(WithBudget(t.Context(), budget), work, 0))
			waited := time.Since(began)
			time.Sleep(time.Millisecond)
			return waited
		}
		var busy sync.WaitGroup
		busy.Go(func() { compute(2 * busyWork) })
		synctest.Wait()
		assert.Zero(t, compute(sliceWork), "the one busy call has its place")
		busy.Wait()

		for range 100 {
			busy.Go(func() { compute(2 * busyWork) })
		}
		synctest.Wait()
		assert.Equal(t, 2*time.Millisecond, compute(sliceWork), "it waits for the holder and for the first in the queue")
		assert.Zero(t, compute(sliceWork-1), "less than a slice never waits")
		busy.Wait()
	})
}
