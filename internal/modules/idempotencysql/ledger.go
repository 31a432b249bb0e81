package idempotencysql

import (
	"context"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// Sweeps come once in each `retention`, but within these bounds.
	shortestSweepPause, longestSweepPause = time.Second, time.Minute
	// A sweep deletes in small statements, so that no request waits long for one.
	sweepRows = 500
)

type ledgerConfig struct {
	sqltable.Config
	Retention time.Duration
}

type ledger struct {
	kernel.NoInit
	r         *kernel.Resource
	table     *sqltable.Table
	name      string
	retention time.Duration
	sweeper   sync.Once
}

func newLedger(_ context.Context, r *kernel.Resource, config ledgerConfig) (kernel.Instance, error) {
	table, err := sqltable.Open(r, config.Config, "ERR_IDEMPOTENCY_LEDGER_NAME_DUPLICATE")
	return &ledger{r: r, table: table, name: config.Name, retention: config.Retention}, err
}

// Run starts the sweeps, which otherwise start with the first key.
func (l *ledger) Run(context.Context) error {
	l.startSweeping()
	return nil
}

// record reports whether the key was free. It waits for a transaction that is recording the same key.
func (l *ledger) record(ctx context.Context, key, fingerprint string) (fresh bool, _ error) {
	defer l.startSweeping()
	result, err := l.table.Run(ctx, `
		INSERT INTO {table} AS kept (ledger_name, idempotency_key, fingerprint, recorded_at) VALUES (?, ?, NULLIF(?, ''), {now})
		ON CONFLICT (ledger_name, idempotency_key) DO UPDATE SET fingerprint = excluded.fingerprint, recorded_at = excluded.recorded_at
		WHERE kept.recorded_at <= {now + ?}`, l.name, key, fingerprint, -l.retention)
	if err != nil || result.Count > 0 || fingerprint == "" {
		return result.Count > 0, err
	}
	// The insert has locked the row, so it is still the same.
	result, err = l.table.Run(ctx, "SELECT 1 FROM {table} WHERE ledger_name = ? AND idempotency_key = ? AND fingerprint <> ?", l.name, key, fingerprint)
	if len(result.Rows) > 0 {
		return false, fault.Throw("ERR_IDEMPOTENCY_KEY_CONFLICT", "the key %q was recorded with another fingerprint", key).WithData(value.MapOf("key", key))
	}
	return false, err
}

func (l *ledger) forget(ctx context.Context, key string) error {
	_, err := l.table.Run(ctx, "DELETE FROM {table} WHERE ledger_name = ? AND idempotency_key = ?", l.name, key)
	return err
}

// startSweeping deletes expired keys in the background, for as long as the resource lives. It cannot
// start in Init, since a target has yet to make the table.
func (l *ledger) startSweeping() {
	l.sweeper.Do(func() {
		go func() {
			ctx, pause := l.r.Context(), min(max(l.retention, shortestSweepPause), longestSweepPause)
			for {
				if err := l.sweep(ctx); err != nil && ctx.Err() == nil {
					l.r.Logger().Warn("Could not delete expired keys", "error", fault.Describe(err))
				}
				if l.r.Host().Clock.Sleep(ctx, pause) != nil {
					return
				}
			}
		}()
	})
}

func (l *ledger) sweep(ctx context.Context) error {
	for {
		result, err := l.table.Run(ctx, `DELETE FROM {table} WHERE ledger_name = ? AND idempotency_key IN (
			SELECT idempotency_key FROM {table} WHERE ledger_name = ? AND recorded_at <= {now + ?} LIMIT ? {skip locked})`,
			l.name, l.name, -l.retention, int64(sweepRows))
		if err != nil || result.Count < sweepRows {
			return err
		}
	}
}
