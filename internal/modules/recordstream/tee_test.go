package recordstream_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func tee(app *moduletest.App, input *value.Stream) (a, b *value.Stream) {
	branches := app.Call("tee", "input", input)
	return moduletest.Stream(branches, "outputA"), moduletest.Stream(branches, "outputB")
}

func TestBothBranchesGetTheItemsAndTheFailure(t *testing.T) {
	app := prepare(t).Boot()
	a, b := tee(app, moduletest.Feed("x", "y", errors.New("boom")).Stream)
	for _, branch := range []*value.Stream{a, b} {
		text, err := app.Read(branch)
		assert.Equal(t, "xy", text)
		assert.EqualError(t, err, "boom")
	}
}

func TestASlowBranchSlowsTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, source := prepare(t).Boot(), moduletest.Repeat(make([]byte, 1<<20), 200)
		fast, slow := tee(app, source.Stream)
		var reading sync.WaitGroup
		reading.Go(func() {
			items, err := app.Items(fast)
			assert.NoError(t, err)
			assert.Len(t, items, 200)
		})
		var read int64
		for _, err := range slow.All(t.Context()) {
			require.NoError(t, err)
			read++
			time.Sleep(5 * time.Second)
			require.LessOrEqual(t, source.Pulled.Load()-read, int64(6))
		}
		reading.Wait()
		assert.Equal(t, int64(200), read)
	})
}

func TestABranchThatIsReadFirstRunsAheadUpToTheLimit(t *testing.T) {
	for count, code := range map[int64]string{50: "", 100: fault.LimitExceeded} {
		synctest.Test(t, func(t *testing.T) {
			app := prepare(t).Boot()
			first, second := tee(app, moduletest.Repeat(make([]byte, 1<<20), count).Stream)
			_, err := app.Items(first)
			assert.Equal(t, code, fault.CodeOf(err))
			items, err := app.Items(second)
			require.NoError(t, err)
			assert.Len(t, items, int(count), "the other branch loses nothing")
		})
	}
}

func TestACancelledBranchLeavesTheOtherAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := prepare(t).Boot()
		a, b := tee(app, follow(app, "k", 0))
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		moduletest.Parallel(3, func(i int) bool {
			switch i {
			case 0:
				_, err := a.Next(ctx)
				return assert.ErrorIs(t, err, context.DeadlineExceeded)
			case 1:
				time.Sleep(time.Second)
				items, err := app.Items(b)
				return assert.NoError(t, err) && assert.Len(t, items, 1)
			}
			time.Sleep(time.Hour)
			return app.Call("sink", "key", "k", "input", value.StreamOf("x")) != nil
		})
	})
}

func TestTheSourceIsClosedWithTheSecondBranch(t *testing.T) {
	app, source := prepare(t).Boot(), moduletest.Repeat("x", 10)
	a, b := tee(app, source.Stream)
	a.Close()
	assert.False(t, source.Closed.Load())
	b.Close()
	assert.True(t, source.Closed.Load())
}
