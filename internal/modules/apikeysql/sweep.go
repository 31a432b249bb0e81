package apikeysql

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

const (
	sweepEvery = time.Minute
	// A sweep deletes in small statements, so that no request waits long for one.
	sweepRows, sweepStatements = 500, 20
)

// sweepIfDue deletes the rows of forgotten keys in the background, outside the caller's transaction.
func (s *store) sweepIfDue() {
	last, now := s.swept.Load(), s.resource.Host().Clock.Now().UnixMilli()
	if now-last >= sweepEvery.Milliseconds() && s.swept.CompareAndSwap(last, now) {
		// If the application is too busy for it, there will be another.
		_ = s.resource.Detach(s.sweep)
	}
}

func (s *store) sweep(ctx context.Context) error {
	now, err := s.now(ctx)
	if err != nil {
		return err
	}
	closing := ")"
	if s.connection.Dialect == sql.PostgreSQL {
		closing = " FOR UPDATE SKIP LOCKED)"
	}
	deletion := s.connection.Dialect.Compose([]string{
		"DELETE FROM " + s.table + " WHERE store_name = ", " AND key_id IN (SELECT key_id FROM " + s.table + " WHERE store_name = ",
		" AND ends_at <= ", " LIMIT ", closing,
	}, s.name, s.name, sql.Timestamp(now.Add(-s.retention)), int64(sweepRows))
	for range sweepStatements {
		if result, err := s.connection.Execute(ctx, deletion); err != nil || result.Count < sweepRows {
			return err
		}
	}
	return nil
}
