package apikeysql

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// store takes every time from the database's clock, on which all replicas agree.
type store struct {
	kernel.NoInit
	resource   *kernel.Resource
	settings   apikey.Settings
	connection *sql.Connection
	// table is an identifier.
	table, name string
	retention   time.Duration
	// swept is when the last sweep began, in Unix milliseconds.
	swept atomic.Int64
}

var _ apikey.Store = (*store)(nil)

func (s *store) Settings() apikey.Settings { return s.settings }

func (s *store) Lookup(ctx context.Context, id uuid.UUID) (apikey.Record, error) {
	defer s.sweepIfDue()
	return s.find(ctx, s.selection(id))
}

func (s *store) Touch(ctx context.Context, used apikey.Record, resolution time.Duration) error {
	stale := used.ReadAt.Add(-resolution)
	if used.LastUsedAt != nil && used.LastUsedAt.After(stale) {
		return nil
	}
	// The condition leaves the write to one of the replicas that find it due.
	_, err := s.connection.Execute(ctx, s.connection.Dialect.Compose([]string{
		"UPDATE " + s.table + " SET last_used_at = ", " WHERE store_name = ", " AND key_id = ", " AND (last_used_at IS NULL OR last_used_at <= ", ")",
	}, sql.Timestamp(used.ReadAt), s.name, used.ID.String(), sql.Timestamp(stale)))
	return err
}

func (s *store) Issue(ctx context.Context, record apikey.Record) (apikey.Record, error) {
	defer s.sweepIfDue()
	now, err := s.now(ctx)
	if err != nil {
		return record, err
	}
	return s.insert(ctx, record, now)
}

func (s *store) List(ctx context.Context, owner apikey.Owner, after uuid.UUID, limit int) ([]apikey.Record, error) {
	defer s.sweepIfDue()
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, s.connection.Dialect.Compose([]string{
		"SELECT " + s.columns() + " FROM " + s.table + " WHERE store_name = ", " AND owner_type = ", " AND owner_id = ", " AND key_id > ",
		" AND (ends_at IS NULL OR ends_at > ", ") ORDER BY key_id LIMIT ", "",
	}, s.name, owner.Type, owner.ID, after.String(), sql.Timestamp(now.Add(-s.retention)), int64(limit)))
}

func (s *store) Revoke(ctx context.Context, id uuid.UUID, by *string) (apikey.Record, error) {
	return s.change(ctx, id, func(_ context.Context, record *apikey.Record) error {
		if record.RevokedAt == nil {
			record.RevokedAt, record.RevokedBy = &record.ReadAt, by
		}
		return nil
	})
}

func (s *store) Rotate(ctx context.Context, id uuid.UUID, successor apikey.Record, overlap time.Duration) (_, _ apikey.Record, _ error) {
	old, err := s.change(ctx, id, func(ctx context.Context, old *apikey.Record) (err error) {
		if old.RevokedAt != nil {
			return apikey.ErrRevoked
		}
		end := old.ReadAt.Add(overlap).Truncate(time.Millisecond)
		old.ExpiresAt = earlier(old.ExpiresAt, &end)
		successor.Owner, successor.Scopes, successor.Label, successor.RotatedFrom = old.Owner, old.Scopes, old.Label, &id
		successor, err = s.insert(ctx, successor, old.ReadAt)
		return err
	})
	return old, successor, err
}

// change lets edit set how a key ends, in a transaction that holds its row.
func (s *store) change(ctx context.Context, id uuid.UUID, edit func(context.Context, *apikey.Record) error) (record apikey.Record, _ error) {
	defer s.sweepIfDue()
	dialect := s.connection.Dialect
	err := s.connection.Transact(ctx, func(ctx context.Context) (err error) {
		if record, err = s.find(ctx, dialect.Locking(s.selection(id))); err != nil {
			return err
		}
		if err := edit(ctx, &record); err != nil {
			return err
		}
		_, err = s.connection.Execute(ctx, dialect.Update(s.table, endingCells(record), s.keyCells(id)))
		return err
	})
	return record, err
}

// insert returns the record as a later read will, with its times in milliseconds.
func (s *store) insert(ctx context.Context, record apikey.Record, now time.Time) (apikey.Record, error) {
	record.CreatedAt, record.ReadAt = now, now
	if record.ExpiresAt != nil {
		record.ExpiresAt = new(record.ExpiresAt.UTC().Truncate(time.Millisecond))
	}
	cells, err := cellsOf(record)
	if err == nil {
		_, err = s.connection.Execute(ctx, s.connection.Dialect.Insert(s.table, s.keyCells(record.ID).Merge(cells)))
	}
	return record, err
}

func (s *store) keyCells(id uuid.UUID) *value.Map {
	return value.MapOf("store_name", s.name, "key_id", id.String())
}

func (s *store) selection(id uuid.UUID) sql.Statement {
	return s.connection.Dialect.Select(s.table, s.columns(), s.keyCells(id))
}

// find forgets a key at the end of its retention, however late the sweep is.
func (s *store) find(ctx context.Context, selection sql.Statement) (apikey.Record, error) {
	records, err := s.read(ctx, selection)
	if err != nil {
		return apikey.Record{}, err
	}
	for _, record := range records {
		if end := endOf(record); end == nil || end.After(record.ReadAt.Add(-s.retention)) {
			return record, nil
		}
	}
	return apikey.Record{}, apikey.ErrNotFound
}

func (s *store) read(ctx context.Context, selection sql.Statement) (records []apikey.Record, _ error) {
	result, err := s.connection.Execute(ctx, selection)
	if err != nil {
		return nil, err
	}
	for cells := range result.All() {
		record, err := recordOf(cells)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (s *store) columns() string { return rowColumns + ", " + s.clock() + " AS now" }

// clock returns the SQL for the database's time, in milliseconds.
func (s *store) clock() string {
	if s.connection.Dialect == sql.PostgreSQL {
		return "date_trunc('milliseconds', clock_timestamp())"
	}
	return "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"
}

func (s *store) now(ctx context.Context) (time.Time, error) {
	result, err := s.connection.Execute(ctx, sql.Statement{Text: "SELECT " + s.clock() + " AS now"})
	var only struct{ Now time.Time }
	if err == nil {
		err = value.Decode(result.Rows[0], &only)
	}
	return only.Now, err
}
