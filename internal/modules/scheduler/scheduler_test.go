package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/scheduler"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ticks records when bodies start. In a synctest bubble the time starts on Saturday, 1 January 2000.
type ticks struct {
	mu    sync.Mutex
	times []string
}

func (k *ticks) app(t *testing.T, kind, config string, takes time.Duration) *moduletest.App {
	app := moduletest.New(t, "kind: Scheduler."+kind+"\nmetadata: { name: schedule }\ninvoke: !ref body\n"+config, scheduler.Module)
	app.Body = func(ctx context.Context, inputs *value.Map) (any, error) {
		k.mu.Lock()
		k.times = append(k.times, time.Now().UTC().Format("01-02 15:04:05")+inputs.Text("note"))
		k.mu.Unlock()
		select {
		case <-time.After(takes):
			return nil, errors.New("it failed")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return app
}

func (k *ticks) after(wait time.Duration) []string {
	time.Sleep(wait)
	synctest.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.times)
}

func run(t *testing.T, app *moduletest.App) {
	require.NoError(t, app.Boot().Ref("schedule").Run(t.Context()))
}

func TestTicksNeverOverlapAndOutlastFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var k ticks
		app := k.app(t, "Interval", "every: 1m\ninputs: { note: !cel \"'!' + '?'\" }", 90*time.Second)
		run(t, app)
		require.NoError(t, app.Ref("schedule").Run(t.Context()), "a second run changes nothing")
		assert.Equal(t, []string{"01-01 00:01:00!?", "01-01 00:03:30!?"}, k.after(5*time.Minute))
		assert.Contains(t, app.Stderr.String(), "it failed")
	})
}

func TestWhenIsComputedForEachTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var k ticks
		run(t, k.app(t, "Interval", "every: 1m\nwhen: !cel \"nowIso().contains('T00:02')\"", 0))
		assert.Equal(t, []string{"01-01 00:02:00"}, k.after(5*time.Minute))
	})
}

func TestTeardownLetsATickFinishWithinTheGrace(t *testing.T) {
	for takes, waited := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var k ticks
			app := k.app(t, "Interval", "every: 1m", takes)
			run(t, app)
			k.after(time.Minute)
			began := time.Now()
			require.NoError(t, app.Running.Teardown(t.Context()))
			assert.Equal(t, waited, time.Since(began))
			assert.Len(t, k.after(time.Hour), 1)
		})
	}
}

func TestTwoRevisionsFireEachTickOnce(t *testing.T) {
	for kind, config := range map[string]string{"Interval": "every: 1m", "Cron": "cron: '* * * * *'"} {
		synctest.Test(t, func(t *testing.T) {
			var (
				k       ticks
				claimed sync.Map
			)
			for range 2 {
				app := k.app(t, kind, config, 0)
				app.Host.ClaimTick = func(schedule string, due time.Time) bool {
					_, taken := claimed.LoadOrStore(fmt.Sprint(schedule, due.Unix()), true)
					return !taken
				}
				run(t, app)
				time.Sleep(17 * time.Second)
			}
			assert.Len(t, k.after(10*time.Minute), 10, kind)
		})
	}
}

func TestCronExpressions(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		cron, zone string
		span       time.Duration
		expected   []string
	}{
		{"*/20 * * * * *", "UTC", time.Minute, []string{"01-01 00:00:20", "01-01 00:00:40", "01-01 00:01:00"}},
		{"0 9 * * MON", "Asia/Tokyo", 7 * day, []string{"01-03 00:00:00"}},
		{"0 0 4 * 7", "UTC", 7 * day, []string{"01-02 00:00:00", "01-04 00:00:00"}},
		{"0 0 L * ?", "UTC", 60 * day, []string{"01-31 00:00:00", "02-29 00:00:00"}},
		{"0 0 * * 5L", "UTC", 31 * day, []string{"01-28 00:00:00"}},
		{"0 0 * * 1#2", "UTC", 31 * day, []string{"01-10 00:00:00"}},
		{"@daily", "Europe/Warsaw", day, []string{"01-01 23:00:00"}},
		{"@daily", "america/new_york", day, []string{"01-01 05:00:00"}},
		{"0 12 * * *", "utc", day, []string{"01-01 12:00:00"}},
		{"0 12 * * *", "UTC+2", day, []string{"01-01 10:00:00"}},
		{"0 12 * * *", "-03:30", day, []string{"01-01 15:30:00"}},
		{"0 12 * * *", "'+0530'", day, []string{"01-01 06:30:00"}},
		{"0 12 * * *", "etc/utc", day, []string{"01-01 12:00:00"}},
		{"0 12 * * *", "AMERICA/PORT-AU-PRINCE", day, []string{"01-01 17:00:00"}},
		{"0 12 * * *", "us/Eastern", day, []string{"01-01 17:00:00"}},
		{"*/60 * * * *", "UTC", 2 * time.Hour, []string{"01-01 01:00:00", "01-01 02:00:00"}},
		{"0 */24 * * *", "UTC", day, []string{"01-02 00:00:00"}},
		{"*/90 5-10/10,30/45 0 */31 */12 *", "UTC", 60 * day, []string{"01-01 00:05:00", "01-01 00:30:00"}},
		{"@weekdays", "UTC", 3 * day, []string{"01-03 00:00:00", "01-04 00:00:00"}},
		// The clocks skip 02:30 on the first of these days, and show it twice on the second.
		{"30 2 26 3 *", "Europe/Warsaw", 365 * day, []string{"03-26 01:30:00"}},
		{"30 2 29 10 *", "Europe/Warsaw", 365 * day, []string{"10-29 00:30:00"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var k ticks
			run(t, k.app(t, "Cron", fmt.Sprintf("cron: %q\ntimezone: %s", c.cron, c.zone), 0))
			assert.Equal(t, c.expected, k.after(c.span), c.cron)
		})
	}
}

func TestABadScheduleFailsTheBoot(t *testing.T) {
	for _, c := range []struct{ kind, config, message string }{
		{"Interval", "every: 0s", "positive duration"},
		{"Interval", "every: soon", "every: invalid duration"},
		{"Cron", "cron: '61 * * * *'", "invalid cron expression"},
		{"Cron", "cron: '*/0 * * * *'", "invalid cron expression"},
		{"Cron", "cron: '5-61/90 * * * *'", "invalid cron expression"},
		{"Cron", "cron: '0 0 31 2 *'", "no such day"},
		{"Cron", "cron: '@every 5s'", "Interval"},
		{"Cron", "cron: '* * * * *'\ntimezone: Mars/Olympus", "unknown time zone"},
	} {
		assert.ErrorContains(t, new(ticks).app(t, c.kind, c.config, 0).Refusal(), c.message)
	}
}

func TestThePinDecidesWhetherAScheduleHoldsItsApplication(t *testing.T) {
	for version, holds := range map[string]bool{"": false, "0.8.3": false, "0.12.3": true} {
		app := moduletest.Pinned(t, version, "kind: Scheduler.Interval\nmetadata: { name: schedule }\ninvoke: !ref body\nevery: 1h", scheduler.Module)
		run(t, app)
		assert.Equal(t, holds, app.Running.Held(), version)
		require.NoError(t, app.Running.Teardown(t.Context()))
		assert.False(t, app.Running.Held())
	}
}
