package queuesql_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// blocking returns a handler that runs until it is cancelled, and notes both events.
func blocking(events *diary) hook {
	return func(ctx context.Context, _ *value.Map) error {
		events.note("began")
		<-ctx.Done()
		events.note("stopped")
		return ctx.Err()
	}
}

func (d *diary) await(t *testing.T, entries int) {
	t.Helper()
	require.Eventually(t, func() bool { return len(d.read()) >= entries }, patience, glance)
}

func TestAMessageThatKeepsFailingIsDeadUntilItIsRequeued(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		var attempts, mourned diary
		app := start(t, db)
		app.mourn = func(_ context.Context, inputs *value.Map) error {
			if mourned.note(inputs.At("error")) == 1 {
				return errors.New("not now")
			}
			return nil
		}
		sent := value.MapOf("at", time.Date(2026, 3, 1, 9, 30, 0, 123456789, time.UTC), "n", int64(1<<60+1))
		app.work(func(_ context.Context, inputs *value.Map) error {
			assert.Equal(t, sent.Values(), inputs.Map("message").Values())
			if attempts.note(inputs.At("attempt")) > 3 {
				return nil
			}
			return fault.Throw("BOUNCED", "no such address").WithData(value.MapOf("status", int64(550)))
		})
		app.call("enqueue", "id", "a", "message", sent)
		assert.Equal(t, "BOUNCED", app.await("a", "dead").Map("lastError").Text("code"))
		const failure = `{"code":"BOUNCED","message":"no such address","data":{"status":550}}`
		assert.Equal(t, []string{failure, failure}, mourned.read())
		assert.Len(t, app.call("list", "state", "dead").List("messages"), 1)

		assert.JSONEq(t, `{"id":"a","requeued":true,"state":"pending"}`, app.Call("requeue", `{"id":"a"}`))
		app.await("a", "completed")
		assert.Equal(t, []string{"1", "2", "3", "1"}, attempts.read())
		assert.JSONEq(t, `{"id":"a","requeued":false,"state":"completed"}`, app.Call("requeue", `{"id":"a"}`))
	})
}

func TestEachWayToDieHasItsCode(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db, "timeout: 2h", "timeout: 50ms", "nonRetryable: [HOPELESS]", "nonRetryable: [ERR_QUEUE_TIMEOUT]")
		app.enqueue("crashing")
		for range 3 {
			app.claim(time.Hour)
			app.Rows("UPDATE jobs SET lease_until = " + longAgo)
		}
		app.enqueue("slow", "outdated", "newer")
		app.Rows(`UPDATE jobs SET body = '{"n":"one"}' WHERE message_id = 'outdated'`)
		app.Rows(`UPDATE jobs SET envelope_generation = 2 WHERE message_id = 'newer'`)
		app.work(func(ctx context.Context, inputs *value.Map) error {
			assert.Equal(t, "slow", inputs.Text("id"))
			<-ctx.Done()
			return ctx.Err()
		})
		for id, code := range map[string]string{
			"crashing": "ERR_QUEUE_LEASE_EXPIRED", "slow": "ERR_QUEUE_TIMEOUT", "outdated": "ERR_QUEUE_MESSAGE_INVALID", "newer": "ERR_QUEUE_MESSAGE_INVALID",
		} {
			assert.Equal(t, code, app.await(id, "dead").Map("lastError").Text("code"), id)
		}
	})
}

func TestAFailureMayNameItsOwnWait(t *testing.T) {
	app := start(t, sqltest.Memory(), "initialDelay: 1ms", `initialDelay: 1ms, maxDelay: 2h, retryAfter: !cel "duration(error.data.wait)"`)
	app.work(func(context.Context, *value.Map) error {
		return fault.Throw("BUSY", "later").WithData(value.MapOf("wait", "9h"))
	})
	app.enqueue("a")
	assert.WithinDuration(t, time.Now().Add(2*time.Hour), app.await("a", "scheduled").At("visibleAt").(time.Time), 10*time.Minute)
}

func TestAShutdownHandsBackWhatDoesNotFinishInItsGrace(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		var events diary
		observer, hasty, patient := start(t, db), start(t, db), start(t, db, "shutdownGrace: 0s", "shutdownGrace: 1h")
		observer.enqueue("a")
		hasty.work(blocking(&events))
		events.await(t, 1)
		assert.True(t, hasty.running.Held())
		assert.Equal(t, int64(1), hasty.running.Calls())
		hasty.stop()
		assert.Equal(t, int64(0), observer.await("a", "pending").At("attempts"))

		patient.work(func(ctx context.Context, _ *value.Map) error {
			events.note("began")
			time.Sleep(200 * time.Millisecond)
			return ctx.Err()
		})
		events.await(t, 3)
		patient.stop()
		assert.Equal(t, "completed", observer.status("a").Text("state"))
	})
}

func TestAHandlerIsStoppedWhenItsMessageIsCancelledOrTaken(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		var events diary
		app := start(t, db, "lease: 1h", "lease: 1500ms", "attempts: 2", "attempts: 1000")
		app.work(blocking(&events))
		app.enqueue("a")
		events.await(t, 1)
		assert.Equal(t, true, app.call("cancel", "id", "a").At("cancelled"))
		app.await("a", "cancelled")
		events.await(t, 2)

		app.enqueue("b")
		events.await(t, 3)
		require.Eventually(t, func() bool {
			taken, err := app.Exec(t.Context(), "UPDATE jobs SET claim_token = 'other', lease_until = '2999-01-01T00:00:00.000Z' WHERE state = 'running'")
			return err == nil && value.Equal(taken.At("rowCount"), 1.0)
		}, patience, glance)
		require.Eventually(t, func() bool { return app.running.Calls() == 0 }, patience, glance)
		assert.JSONEq(t, `[{"claim_token":"other"}]`, app.Rows("SELECT claim_token FROM jobs WHERE state = 'running'"))
	})
}

func TestAWorkerWithoutItsStoreStopsItsHandlerSaysSoAndRecovers(t *testing.T) {
	t.Parallel()
	var events diary
	app := start(t, sqltest.Memory(), "lease: 1h", "lease: 1500ms", "attempts: 2", "attempts: 1000")
	app.enqueue("a")
	app.work(func(ctx context.Context, inputs *value.Map) error {
		if len(events.read()) > 0 {
			return nil
		}
		_, err := app.Exec(t.Context(), "ALTER TABLE jobs RENAME TO away")
		assert.NoError(t, err)
		return blocking(&events)(ctx, inputs)
	})
	events.await(t, 2)
	require.Eventually(t, func() bool { return len(app.running.Ailments()) == 1 }, patience, glance)
	app.Rows("ALTER TABLE away RENAME TO jobs")
	app.await("a", "completed")
	assert.Empty(t, app.running.Ailments())
}

func TestADeliveryThatIsNotAdmittedCostsNoAttempt(t *testing.T) {
	t.Parallel()
	app := prepare(t, sqltest.Memory())
	app.Host.Limits.CallsInFlight = 1
	app.running = app.Start()
	ids := []string{"a", "b", "c"}
	app.enqueue(ids...)
	app.work(func(context.Context, *value.Map) error {
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	for _, id := range ids {
		assert.Equal(t, int64(1), app.await(id, "completed").At("attempts"))
	}
}
