package queuesql_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Users' databases hold this, so it must go on working as it stands.
const (
	storedTable = `CREATE TABLE jobs (seq SERIAL, queue_name text NOT NULL, message_id text NOT NULL, group_key text, state text NOT NULL,
		body text NOT NULL, digest text NOT NULL, envelope_generation integer NOT NULL, attempts integer NOT NULL, enqueued_at TIME NOT NULL,
		visible_at TIME NOT NULL, lease_until TIME, claim_token text, settled_at TIME, last_error text, dying_error text,
		error_generation integer, cancel_requested integer NOT NULL, cancel_reason text, traceparent text, tracestate text)`
	storedMessage = `'main', '{"at":"2026-01-01T00:00:00.25Z","n":7}', 'ad01c036768d327e7b2e87eb600baec4da4721273f13bfe6a024edb7756c6ac4', 1,
		'2026-01-01T00:00:00.250Z', '2026-01-02T00:00:00.500Z'`
	storedFailure = `'{"code":"BOUNCED","message":"no","data":{"status":{"$bigint":"550"}}}'`
	storedRows    = `INSERT INTO jobs (queue_name, body, digest, envelope_generation, enqueued_at, visible_at,
		message_id, state, attempts, lease_until, claim_token, settled_at, last_error, dying_error, error_generation, cancel_requested) VALUES
		(` + storedMessage + `, 'due', 'pending', 0, NULL, NULL, NULL, NULL, NULL, NULL, 0),
		(` + storedMessage + `, 'lapsed', 'running', 1, '2026-01-03T00:00:00.000Z', 'x', NULL, NULL, NULL, NULL, 0),
		(` + storedMessage + `, 'unwanted', 'running', 1, '2026-01-03T00:00:00.000Z', 'x', NULL, NULL, NULL, NULL, 1),
		(` + storedMessage + `, 'dying', 'pending', 3, NULL, NULL, NULL, ` + storedFailure + `, ` + storedFailure + `, 1, 0),
		(` + storedMessage + `, 'dead', 'dead', 3, NULL, NULL, '2026-01-03T00:00:00.750Z', ` + storedFailure + `, NULL, 1, 0)`
)

func TestAStoredTableOpensWhole(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		earlier := db.Start(t, "kind: Run.Value\nmetadata: { name: nothing }\nvalue: 1")
		earlier.Rows(map[string]*strings.Replacer{
			"sqlite":   strings.NewReplacer("TIME", "text", "SERIAL", "integer PRIMARY KEY AUTOINCREMENT"),
			"postgres": strings.NewReplacer("TIME", "timestamptz", "SERIAL", "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
		}[db.Engine].Replace(storedTable))
		earlier.Rows(storedRows)

		app := start(t, db)
		assert.JSONEq(t, `{"id":"dead","state":"dead","attempts":3,"enqueuedAt":"2026-01-01T00:00:00.250Z","visibleAt":"2026-01-02T00:00:00.500Z",
			"settledAt":"2026-01-03T00:00:00.750Z","lastError":{"code":"BOUNCED","message":"no"},"message":{"at":"2026-01-01T00:00:00.250Z","n":7}}`,
			app.Call("status", `{"id":"dead"}`))
		message := app.status("dead").Map("message")
		assert.Equal(t, false, app.call("enqueue", "id", "due", "message", value.MapOf("n", 7.0, "at", message.At("at"))).At("enqueued"))

		var calls diary
		app.mourn = func(_ context.Context, inputs *value.Map) error {
			calls.note(inputs.Map("error").At("data"))
			return nil
		}
		app.work(func(_ context.Context, inputs *value.Map) error {
			calls.note(inputs.At("id"))
			return nil
		})
		for id, state := range map[string]string{"due": "completed", "lapsed": "completed", "unwanted": "cancelled", "dying": "dead"} {
			app.await(id, state)
		}
		assert.ElementsMatch(t, []string{"due", "lapsed", `{"status":550}`}, calls.read())

		indexes := map[string]string{"sqlite": "SELECT name FROM sqlite_schema", "postgres": "SELECT indexname AS name FROM pg_indexes"}[db.Engine]
		assert.JSONEq(t, `[{"n":"group_running"},{"n":"group_unsettled"},{"n":"id"},{"n":"lease"},{"n":"settled"},{"n":"state"},{"n":"visible"}]`,
			app.Rows("SELECT substr(name, 12) AS n FROM ("+indexes+") i WHERE name LIKE 'queue_jobs_%' ORDER BY name"))
	})
}
