package apikeysql_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	notFound    = "ERR_API_KEY_NOT_FOUND"
	unavailable = "ERR_API_KEY_STORE_UNAVAILABLE"
)

const tellingAll = `logging: { level: trace, sinks: [{ kind: Telo.ConsoleSink }] }
tracing: { sinks: [{ kind: Telo.LogTraceSink }] }
`

// slow is a clock that is an hour behind.
type slow struct{ kernel.Clock }

func (slow) Now() time.Time { return time.Now().Add(-time.Hour) }

func TestWhatOneReplicaDoesToAKeyHoldsOnAnother(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		first, second := prepare(t, db, "main", ""), prepare(t, db, "main", "")
		for _, app := range []replica{first, second} {
			app.Rewrite("imports:", tellingAll+"imports:")
		}
		first.boot()
		second.Host.Clock = slow{second.Host.Clock}
		second.boot()
		key, id := first.issue("label", "phone")
		assert.Equal(t, "ada", second.verdict(key))

		next := first.call("rotate", "id", id, "overlap", time.Hour)
		assert.Equal(t, next.At("createdAt").(time.Time).Add(time.Hour), next.Map("previous").At("expiresAt"))
		assert.Equal(t, []any{"phone", []any{"count"}, nil}, []any{next.At("label"), next.At("scopes"), next.At("expiresAt")})
		assert.Equal(t, "ada", second.verdict(key))
		assert.Equal(t, "ada", second.verdict(next.Text("key")))
		assert.Equal(t, id, second.listed()[1].At("rotatedFrom"))

		later := first.call("rotate", "id", id, "overlap", 5*time.Hour)
		assert.Equal(t, next.Map("previous").At("expiresAt"), later.Map("previous").At("expiresAt"), "an overlap gives no key more time")
		first.call("rotate", "id", id)
		assert.Equal(t, "expired", second.verdict(key))

		revoked := first.call("revoke", "id", next.Text("id"), "by", "ops")
		assert.Equal(t, "revoked", second.verdict(next.Text("key")))
		again := second.call("revoke", "id", next.Text("id"), "by", "another")
		assert.Equal(t, []any{revoked.At("revokedAt"), "ops"}, []any{again.At("revokedAt"), again.At("revokedBy")})
		assert.Equal(t, "ERR_API_KEY_REVOKED", second.code("rotate", "id", next.Text("id")))
		assert.Len(t, second.listed(), 4)

		assert.Contains(t, first.Stderr.String(), "Statement executed")
		assert.Contains(t, second.Stderr.String(), "invoke verifier")
		for _, kept := range []string{first.Rows("SELECT * FROM api_keys"), first.Stderr.String(), second.Stderr.String()} {
			for _, text := range []string{key, next.Text("key")} {
				assert.NotContains(t, kept, text[len("shop_")+22:][:10])
			}
		}
	})
}

func TestWhatIsRefusedChangesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := prepare(t, db, "main", "maxLifetime: 2h").boot()
		end := time.Now().Add(time.Hour).In(time.FixedZone("", 7200))
		issued := app.call("issue", adasKey("expiresAt", end)...)
		assert.Equal(t, end.UTC().Truncate(time.Millisecond), issued.At("expiresAt"))
		assert.Equal(t, issued.At("expiresAt"), app.listed()[0].At("expiresAt"))
		before := app.Rows("SELECT * FROM api_keys")

		assert.Equal(t, "ERR_API_KEY_SCOPE_UNKNOWN", app.code("issue", "owner", ada, "scopes", []any{"count", "steal"}, "expiresAt", end))
		assert.Equal(t, fault.InputInvalid, app.code("issue", adasKey("expiresAt", end, "label", "a\x00b")...))
		for _, expiry := range [][]any{nil, {"expiresAt", end.Add(2 * time.Hour)}} {
			assert.Equal(t, "ERR_API_KEY_LIFETIME_EXCEEDED", app.code("issue", adasKey(expiry...)...))
			assert.Equal(t, "ERR_API_KEY_LIFETIME_EXCEEDED", app.code("rotate", append(expiry, "id", issued.Text("id"))...))
		}
		for _, id := range []string{"apk_" + strings.Repeat("1", 22), "apk_" + strings.Repeat("z", 22), "", issued.Text("key")} {
			_, err := app.try(t.Context(), "revoke", "id", id)
			assert.Equal(t, notFound, fault.CodeOf(err))
			assert.NotContains(t, err.Error(), issued.Text("key"))
			assert.Equal(t, notFound, app.code("rotate", "id", id, "expiresAt", end))
		}

		other := prepare(t, db, "other", "").boot()
		assert.Equal(t, "unknown", other.verdict(issued.Text("key")))
		assert.Equal(t, notFound, other.code("revoke", "id", issued.Text("id")))
		assert.Empty(t, other.listed())

		connection, err := kernel.As[*sql.Connection](app.Ref("db"))
		require.NoError(t, err)
		abandoned := errors.New("abandoned")
		assert.ErrorIs(t, connection.Transact(t.Context(), func(ctx context.Context) error {
			_, err := app.try(ctx, "rotate", "id", issued.Text("id"), "expiresAt", end)
			assert.NoError(t, err)
			return abandoned
		}), abandoned)
		assert.Equal(t, before, app.Rows("SELECT * FROM api_keys"))
	})
}

func TestAnOwnersKeysComeInPages(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		const odd = `o'neil"; -- ? $1 %_ \ ü`
		owner := value.MapOf("type", "user", "id", odd)
		app.issue()
		app.call("issue", "owner", value.MapOf("type", "service", "id", odd), "scopes", []any{})
		var want, got []string
		for range 4 {
			want = append(want, app.call("issue", "owner", owner, "scopes", []any{}, "label", odd).Text("id")+odd)
		}

		first := app.call("list", "owner", owner, "limit", int64(2))
		last := app.call("list", "owner", owner, "limit", int64(2), "cursor", first.Text("next"))
		assert.False(t, last.Has("next"))
		for _, key := range append(first.List("keys"), last.List("keys")...) {
			got = append(got, key.(*value.Map).Text("id")+key.(*value.Map).Text("label"))
		}
		assert.Equal(t, want, got)

		for _, cursor := range []string{first.Text("next"), "", "?", "AAAA"} {
			assert.Equal(t, "ERR_API_KEY_CURSOR_INVALID", app.code("list", "owner", ada, "cursor", cursor))
		}
	})
}

func TestAUseIsNotedOnceInAResolution(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		key, _ := app.issue()
		assert.Nil(t, app.listed()[0].At("lastUsedAt"))
		app.verdict(key)
		assert.NotNil(t, app.listed()[0].At("lastUsedAt"))
		for ago, isKept := range map[time.Duration]bool{10 * time.Minute: true, 2 * time.Hour: false} {
			noted := time.Now().Add(-ago).Truncate(time.Second)
			app.Rows("UPDATE api_keys SET last_used_at = '" + sql.Timestamp(noted) + "'")
			app.verdict(key)
			assert.Equal(t, isKept, noted.Equal(app.listed()[0].At("lastUsedAt").(time.Time)))
		}
	})
}

func TestAKeyIsForgottenAfterItsRetention(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app, other := start(t, db), prepare(t, db, "other", "").boot()
		app.issue()
		recent, _ := app.issue("expiresAt", time.Now().Add(-time.Hour))
		old, id := app.issue("expiresAt", time.Now().Add(-25*time.Hour))
		assert.Equal(t, "expired", app.verdict(recent))
		assert.Equal(t, "unknown", app.verdict(old))
		assert.Equal(t, notFound, app.code("revoke", "id", id))
		assert.Equal(t, notFound, app.code("rotate", "id", id))
		assert.Len(t, app.listed(), 2)

		other.Rows(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
			INSERT INTO api_keys (store_name, key_id, digest, owner_type, owner_id, scopes, created_at, ends_at)
			SELECT CASE i WHEN 1 THEN 'other' ELSE 'main' END, 'k' || i, '', 'user', 'bob', '[]', '2001-01-01T00:00:00.000Z', '2001-01-01T00:00:00.000Z' FROM n`)
		start(t, db).listed()
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.JSONEq(t, `[{"store_name":"main"},{"store_name":"main"},{"store_name":"other"}]`, app.Rows("SELECT store_name FROM api_keys ORDER BY 1"))
		}, time.Minute, 20*time.Millisecond)
	})
}

func TestNoRotationUndoesARevocation(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		key, id := app.issue()
		rotations := moduletest.Parallel(8, func(i int) bool {
			if i == 4 {
				assert.Empty(t, app.code("revoke", "id", id))
				return false
			}
			code := app.code("rotate", "id", id, "overlap", time.Hour)
			assert.Contains(t, []string{"", "ERR_API_KEY_REVOKED"}, code)
			return code == ""
		})
		assert.Equal(t, "revoked", app.verdict(key))
		assert.Len(t, app.listed(), 1+rotations)
	})
}

func TestAStoreThatFailsNeitherAcceptsNorRefuses(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		key, id := app.issue()
		for _, damage := range []string{"scopes = 'count'", "scopes = '[]', owner_type = 'root'", "owner_type = 'user', rotated_from = 'x'"} {
			app.Rows("UPDATE api_keys SET " + damage)
			assert.Equal(t, unavailable, app.code("verifier", presenting(key)...), damage)
			assert.Equal(t, "ERR_API_KEY_STORE_INCONSISTENT", app.code("rotate", "id", id), damage)
		}

		// Through this view the keys can be read, but no use can be noted.
		app.Rows("UPDATE api_keys SET rotated_from = NULL")
		app.Rows("ALTER TABLE api_keys RENAME TO moved")
		app.Rows("CREATE VIEW api_keys AS SELECT DISTINCT * FROM moved")
		assert.Equal(t, unavailable, app.code("verifier", presenting(key)...))

		app.Rows("DROP VIEW api_keys")
		for name, inputs := range map[string][]any{
			"verifier": presenting(key), "issue": adasKey(), "list": {"owner", ada}, "revoke": {"id", id}, "rotate": {"id", id},
		} {
			_, err := app.try(t.Context(), name, inputs...)
			require.Equal(t, unavailable, fault.CodeOf(err), name)
			assert.NotContains(t, err.Error(), key[len("shop_")+22:][:10])
		}
		assert.Equal(t, "malformed", app.verdict(key[1:]))
	})
}

func TestTwoStoresOfATableNeedTwoNames(t *testing.T) {
	for name, want := range map[string]string{"main": "shares its `name`", `!cel "uuidv4() == '' ? '' : 'main'"`: "ERR_API_KEY_STORE_NAME_DUPLICATE"} {
		if err := prepare(t, sqltest.Memory(), "main", storeNamed("second", name)).Refusal(); assert.Error(t, err) {
			assert.Contains(t, fault.Describe(err), want)
		}
	}
}
