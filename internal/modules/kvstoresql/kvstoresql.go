// Package kvstoresql is a key/value store in a SQL table. Each write is one statement that carries its
// own condition, so the database decides every race.
package kvstoresql

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kv-store-sql".
var Module = kernel.Module{
	Name:        "kv-store-sql",
	Versions:    "<0.18.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

// sweepEvery is how often a store that is written to deletes rows that lapsed at least that long ago.
const sweepEvery = 10 * time.Minute

var plainName = lazy.Regexp(`^[A-Za-z_]\w*$`)

type config struct {
	Connection  *kernel.Ref
	Table       string
	CreateTable bool
}

type store struct {
	config
	resource   *kernel.Resource
	connection *sql.Connection
	// swept is when the last sweep began, in Unix milliseconds.
	swept atomic.Int64
}

var _ kvstore.Store = (*store)(nil)

func newStore(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	if !plainName().MatchString(config.Table) {
		return nil, fmt.Errorf("`table` must be a plain identifier, of letters, digits and underscores, not %q", config.Table)
	}
	connection, err := kernel.As[*sql.Connection](config.Connection)
	return &store{config: config, resource: r, connection: connection}, err
}

// Init makes Telo's table. It takes a lock, because IF NOT EXISTS can lose a race on PostgreSQL.
func (s *store) Init(ctx context.Context) error {
	if !s.CreateTable {
		return nil
	}
	return s.connection.WithSession(ctx, func(session sql.Session) error {
		return session.Exclusively(ctx, "telo.kv."+s.Table, func() error {
			return session.Script(ctx, "CREATE TABLE IF NOT EXISTS "+sql.Quote(s.Table)+
				" (store_key TEXT PRIMARY KEY, value TEXT NOT NULL, version TEXT NOT NULL, expires_at BIGINT NOT NULL)")
		})
	})
}

// execute runs a statement that has @ for the table, NOW for the time, and ? for each value.
func (s *store) execute(ctx context.Context, text string, values ...any) (sql.Result, error) {
	text = strings.NewReplacer("@", sql.Quote(s.Table), "NOW", s.now()).Replace(text)
	return s.connection.Execute(ctx, s.connection.Dialect.Compose(strings.Split(text, "?"), values...))
}

// now returns the SQL for the time in Unix milliseconds. It is the database's, on which all replicas agree.
func (s *store) now() string {
	if s.connection.Dialect == sql.PostgreSQL {
		return "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"
	}
	return "CAST(unixepoch('subsec') * 1000 AS INTEGER)"
}

func (s *store) change(ctx context.Context, text string, values ...any) (bool, error) {
	result, err := s.execute(ctx, text, values...)
	return err == nil && result.Count > 0, err
}

func (s *store) Get(ctx context.Context, key string) (kvstore.Record, bool, error) {
	result, err := s.execute(ctx, "SELECT value, version FROM @ WHERE store_key = ? AND expires_at > NOW", key)
	for row := range result.All() {
		return kvstore.Record{Data: row.Text("value"), Version: row.Text("version")}, true, err
	}
	return kvstore.Record{}, false, err
}

func (s *store) PutIfAbsent(ctx context.Context, key string, record kvstore.Record, ttl time.Duration) (bool, error) {
	defer s.sweep()
	return s.change(ctx, `
		INSERT INTO @ (store_key, value, version, expires_at) VALUES (?, ?, ?, NOW + ?)
		ON CONFLICT (store_key) DO UPDATE SET value = excluded.value, version = excluded.version, expires_at = excluded.expires_at
		WHERE @.expires_at <= NOW`, key, record.Data, record.Version, ttl.Milliseconds())
}

func (s *store) CompareAndSet(ctx context.Context, key, expected string, record kvstore.Record, ttl time.Duration) (bool, error) {
	return s.change(ctx, "UPDATE @ SET value = ?, version = ?, expires_at = NOW + ? WHERE store_key = ? AND version = ? AND expires_at > NOW",
		record.Data, record.Version, ttl.Milliseconds(), key, expected)
}

func (s *store) CompareAndDelete(ctx context.Context, key, expected string) (bool, error) {
	return s.change(ctx, "DELETE FROM @ WHERE store_key = ? AND version = ? AND expires_at > NOW", key, expected)
}

// sweep keeps keys that are never used again from filling the table. It runs outside the caller's transaction.
func (s *store) sweep() {
	last, now := s.swept.Load(), s.resource.Host().Clock.Now().UnixMilli()
	if now-last < sweepEvery.Milliseconds() || !s.swept.CompareAndSwap(last, now) {
		return
	}
	// If the application is too busy for it, there will be another.
	_ = s.resource.Detach(func(ctx context.Context) error {
		_, err := s.execute(ctx, "DELETE FROM @ WHERE expires_at <= NOW - ?", sweepEvery.Milliseconds())
		return err
	})
}
