package apikeysql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Users' databases hold this, so it must go on working as it stands.
const (
	storedKey   = "shop_0322SbK0O9BPtnEehaIqpnm2WfvneMdx1OPxfxkymSBtV6WTLflkV406Fp1iO9phD2JiyYb"
	storedTable = `CREATE TABLE api_keys (store_name text NOT NULL, key_id text NOT NULL, digest text NOT NULL, owner_type text NOT NULL,
		owner_id text NOT NULL, scopes text NOT NULL, label text, created_at TIME NOT NULL, expires_at TIME, revoked_at TIME, revoked_by text,
		last_used_at TIME, rotated_from text, ends_at TIME)`
	storedRow = `INSERT INTO api_keys VALUES ('main', '019b76da-a800-7abc-8def-0123456789ab', 'as66yJSdpFkvR-d7oZ-SJep_Yw27zbtGo8j_RHOfKXk',
		'user', 'ada', '["count","reorder"]', 'phone', '2026-01-01T00:00:00.250Z', '2999-01-01T00:00:00.000Z', NULL, NULL,
		'2026-01-02T00:00:00.500Z', 'ffffffff-ffff-ffff-ffff-ffffffffffff', '2999-01-01T00:00:00.000Z')`
)

func TestAStoredTableOpensWhole(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		earlier := db.Start(t, "kind: Run.Value\nmetadata: { name: nothing }\nvalue: 1")
		earlier.Rows(strings.ReplaceAll(storedTable, "TIME", map[string]string{"sqlite": "text", "postgres": "timestamptz"}[db.Engine]))
		earlier.Rows(storedRow)

		app := start(t, db)
		listed, err := value.Text(app.listed()[0])
		require.NoError(t, err)
		assert.JSONEq(t, `{"id":"apk_0322SbK0O9BPtnEehaIqpn","owner":{"type":"user","id":"ada"},"scopes":["count","reorder"],"label":"phone",
			"createdAt":"2026-01-01T00:00:00.250Z","expiresAt":"2999-01-01T00:00:00.000Z","revokedAt":null,"revokedBy":null,
			"lastUsedAt":"2026-01-02T00:00:00.500Z","rotatedFrom":"apk_7n42DGM5Tflk9n8mt7Fhc7"}`, listed)
		assert.Equal(t, "ada", app.verdict(storedKey))

		app.call("rotate", "id", "apk_0322SbK0O9BPtnEehaIqpn")
		assert.JSONEq(t, `[{"scopes":"[\"count\",\"reorder\"]"}]`, app.Rows("SELECT scopes FROM api_keys WHERE rotated_from = '019b76da-a800-7abc-8def-0123456789ab'"))
		indexes := map[string]string{"sqlite": "SELECT name FROM sqlite_schema", "postgres": "SELECT indexname AS name FROM pg_indexes"}[db.Engine]
		assert.JSONEq(t, `[{"name":"api_key_api_keys_ends"},{"name":"api_key_api_keys_id"},{"name":"api_key_api_keys_owner"}]`,
			app.Rows("SELECT name FROM ("+indexes+") i WHERE name LIKE 'api_key_api%' ORDER BY name"))
	})
}
