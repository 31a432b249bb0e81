package queuesql_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	longAgo = "'2001-01-01T00:00:00.000Z'"
	grouped = "name: main\ngroupBy: !cel message.group"
)

func TestAnIDNamesOneMessageUntilItsRetentionIsOver(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		assert.JSONEq(t, `{"id":"a","enqueued":true}`, app.Call("enqueue", `{"id":"a","message":{"n":1,"group":"x"}}`))
		assert.JSONEq(t, `{"messages":[{"id":"a","enqueued":false},{"id":"b","enqueued":true},{"id":"b","enqueued":false}]}`,
			app.Call("many", `{"messages":[{"id":"a","message":{"group":"x","n":1}},{"id":"b","message":{"n":2}},{"id":"b","message":{"n":2}}]}`))
		assert.Equal(t, `ERR_QUEUE_ID_CONFLICT {"index":1,"id":"a"}`, app.refusal("many", `{"messages":[{"id":"c","message":{"n":2}},{"id":"a","message":{"n":2}}]}`))
		assert.Equal(t, "unknown", app.status("c").Text("state"))

		assert.JSONEq(t, `{"id":"a","cancelled":true,"state":"cancelled"}`, app.Call("cancel", `{"id":"a","reason":"it's late?"}`))
		assert.JSONEq(t, `{"id":"a","cancelled":false,"state":"cancelled"}`, app.Call("cancel", `{"id":"a"}`))
		assert.Equal(t, "it's late?", app.status("a").Text("reason"))
		assert.Equal(t, `ERR_QUEUE_ID_CONFLICT {"id":"a"}`, app.refusal("enqueue", `{"id":"a","message":{"n":2}}`))

		app.call("cancel", "id", "b")
		app.Rows("UPDATE jobs SET settled_at = " + longAgo)
		assert.JSONEq(t, `{"id":"a","state":"unknown","attempts":0}`, app.Call("status", `{"id":"a"}`))
		assert.JSONEq(t, `{"id":"a","enqueued":true}`, app.Call("enqueue", `{"id":"a","message":{"n":2}}`))
		app.claim(time.Hour)
		assert.JSONEq(t, `[{"message_id":"a"}]`, app.Rows("SELECT message_id FROM jobs"))
	})
}

func TestABadMessageIsRefusedWithItsWholeBatch(t *testing.T) {
	app := start(t, sqltest.Memory(), "name: main", grouped)
	for message, want := range map[string]string{
		`{"n":"one","group":"a"}`: `ERR_INPUT_INVALID {"index":1}`,
		`{"n":1}`:                 `ERR_QUEUE_GROUP_INVALID {"index":1}`,
		`{"n":1,"group":"` + strings.Repeat("é", 100) + `"}`: `ERR_QUEUE_MESSAGE_TOO_LARGE {"index":1,"bytes":218,"maxBytes":200}`,
	} {
		assert.Equal(t, want, app.refusal("many", `{"messages":[{"message":{"n":1,"group":"a"}},{"message":`+message+`}]}`))
	}
	assert.JSONEq(t, `[]`, app.Rows("SELECT seq FROM jobs"))
	app.Rows("DROP TABLE jobs")
	assert.Equal(t, "ERR_QUEUE_UNAVAILABLE null", app.refusal("stats", `{}`))
}

func TestAMessageCommitsAndRollsBackWithItsTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		assert.Equal(t, "ERR_ZONE_REQUIRED null", app.refusal("outbox", `{"message":{"n":1}}`))
		connection, err := kernel.As[*sql.Connection](app.Ref("db"))
		require.NoError(t, err)
		for _, kind := range []string{"outbox", "enqueue"} {
			for state, outcome := range map[string]error{"pending": nil, "unknown": errors.New("rolled back")} {
				require.Equal(t, outcome, connection.Transact(t.Context(), func(ctx context.Context) error {
					_, err := app.Try(ctx, kind, `{"id":"`+kind+state+`","message":{"n":1}}`)
					require.NoError(t, err)
					return outcome
				}))
				assert.Equal(t, state, app.status(kind+state).Text("state"))
			}
		}
	})
}

func TestCheckFindsAnOutboxOutsideATransaction(t *testing.T) {
	app := prepare(t, sqltest.Memory(), "[!ref schema]", "[!ref schema, { invoke: !ref outbox, inputs: { message: { n: 1 } } }]")
	assert.ErrorContains(t, app.Refusal(), "a rollback would not take the message back")
}

func TestStatsAndListsTellDueFromScheduled(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		assert.JSONEq(t, `{"pending":0,"scheduled":0,"running":0,"dead":0,"oldestPendingAge":null,"exact":true}`, app.Call("stats", `{}`))
		message := value.MapOf("n", 1.0)
		app.call("enqueue", "id", "later", "message", message, "after", time.Hour)
		app.call("enqueue", "id", "dated", "message", message, "after", time.Date(2999, 1, 1, 0, 0, 0, 1, time.UTC))
		app.enqueue("now")
		_, ids := app.claim(time.Hour)
		assert.Equal(t, []string{"now"}, ids)
		assert.Contains(t, app.Call("status", `{"id":"dated"}`), `"visibleAt":"2999-01-01T00:00:00.001Z"`)

		var batch, want, listed []any
		for i := range 250 {
			want = append(want, fmt.Sprint("m", i))
			batch = append(batch, value.MapOf("id", want[i], "message", message, "after", time.Now().Add(-time.Hour)))
		}
		app.call("many", "messages", batch)
		stats := app.call("stats")
		assert.Equal(t, []any{int64(250), int64(2), int64(1), int64(0)}, stats.Values()[:4])
		assert.Greater(t, stats.At("oldestPendingAge"), 59*time.Minute)

		first := app.call("list", "state", "pending")
		for page := first; ; page = app.call("list", "state", "pending", "cursor", page.At("next")) {
			for _, entry := range page.List("messages") {
				listed = append(listed, entry.(*value.Map).At("id"))
			}
			if !page.Has("next") {
				break
			}
		}
		assert.Equal(t, want, listed)
		assert.Len(t, app.call("list", "state", "scheduled").List("messages"), 2)
		assert.Equal(t, "ERR_QUEUE_CURSOR_INVALID null", app.refusal("list", `{"state":"dead","cursor":"`+first.Text("next")+`"}`))
	})
}

func TestALostClaimRecordsNothing(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		app.enqueue("a")
		lost, _ := app.claim(time.Hour)
		none, _ := app.claim(time.Hour)
		assert.Empty(t, none)
		app.Rows("UPDATE jobs SET lease_until = " + longAgo)
		held, _ := app.claim(time.Hour)
		require.Len(t, held, 1)
		assert.True(t, held[0].Lapsed)

		before := app.Rows("SELECT * FROM jobs")
		_, err := app.store().Renew(t.Context(), lost[0], time.Minute)
		assert.ErrorIs(t, err, queue.ErrLost)
		for _, verdict := range []queue.Verdict{{State: queue.Completed}, {State: queue.Dead}, {State: queue.Pending}, {State: queue.Pending, Uncounted: true}} {
			assert.ErrorIs(t, app.store().Settle(t.Context(), lost[0], verdict), queue.ErrLost)
		}
		assert.Equal(t, before, app.Rows("SELECT * FROM jobs"))
		require.NoError(t, app.store().Settle(t.Context(), held[0], queue.Verdict{State: queue.Completed}))
		assert.Equal(t, queue.LeaseExpired.Code, app.await("a", "completed").Map("lastError").Text("code"))
	})
}

func TestADeadMessageHoldsUpItsGroupAndKeepsItsPlace(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db, "name: main", grouped)
		app.enqueue("a1", "a2", "b1", "b2")
		step := func(want ...string) {
			t.Helper()
			claims, ids := app.claim(time.Hour)
			assert.ElementsMatch(t, want, ids)
			for _, claim := range claims {
				state := map[bool]queue.State{true: queue.Dead, false: queue.Completed}[claim.ID == "a1"]
				require.NoError(t, app.store().Settle(t.Context(), claim, queue.Verdict{State: state}))
			}
		}
		step("a1", "b1")
		step("b2")
		step()
		app.call("requeue", "id", "a1")
		step("a1")
		app.call("cancel", "id", "a1")
		step("a2")
	})
}

func TestWorkersAreWokenByTheCommitAndNotBefore(t *testing.T) {
	r := start(t, sqltest.File(t))
	connection, err := kernel.As[*sql.Connection](r.Ref("db"))
	require.NoError(t, err)
	changed := r.store().Changed()
	woken := func() bool {
		select {
		case <-changed:
			return true
		default:
			return false
		}
	}
	for _, end := range []error{errors.New("rolled back"), nil} {
		assert.Equal(t, end, connection.Transact(t.Context(), func(ctx context.Context) error {
			_, err := r.Try(ctx, "outbox", `{"message":{"n":1}}`)
			assert.NoError(t, err)
			assert.False(t, woken())
			return end
		}))
		assert.Equal(t, end == nil, woken())
	}
}
