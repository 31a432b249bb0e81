package queuesql

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

const rowsPerInsert = 100

func (s *store) Enqueue(ctx context.Context, envelopes []queue.Envelope) (stored []bool, _ error) {
	defer s.wake(ctx)
	// One message under a free id, which is the usual call, needs one statement and no transaction.
	if len(envelopes) == 1 {
		if rows, err := s.insert(ctx, envelopes); err != nil || len(rows) == 1 {
			return []bool{err == nil}, err
		}
	}
	err := s.table.Transact(ctx, func(ctx context.Context) error {
		for chunk := range slices.Chunk(envelopes, rowsPerInsert) {
			fresh, digests, err := s.put(ctx, chunk)
			if err != nil {
				return err
			}
			for _, envelope := range chunk {
				switch digest, found := digests[envelope.ID]; {
				case !found:
					return errors.New("a message with the same id has only just expired")
				case digest != envelope.Digest:
					return &queue.ConflictError{Index: len(stored)}
				}
				stored = append(stored, fresh[envelope.ID])
				delete(fresh, envelope.ID)
			}
		}
		return nil
	})
	return stored, err
}

// put returns the ids that were free, and the digest that each id has now.
func (s *store) put(ctx context.Context, envelopes []queue.Envelope) (fresh map[string]bool, digests map[string]string, _ error) {
	named, ids := "queue_name = ? AND message_id IN (?"+strings.Repeat(", ?", len(envelopes)-1)+")", []any{s.name}
	for _, envelope := range envelopes {
		ids = append(ids, envelope.ID)
	}
	if _, err := s.table.Run(ctx, "DELETE FROM {table} WHERE "+expired+" AND "+named, slices.Concat([]any{-s.retention}, ids)...); err != nil {
		return nil, nil, err
	}
	rows, err := s.insert(ctx, envelopes)
	fresh, digests = map[string]bool{}, map[string]string{}
	for _, row := range rows {
		fresh[row.ID] = true
	}
	if err == nil && len(rows) < len(envelopes) {
		rows, err = sqltable.Read[row](ctx, s.table, "SELECT message_id, digest FROM {table} WHERE "+named, ids...)
	}
	for _, row := range rows {
		digests[row.ID] = row.Digest
	}
	return fresh, digests, err
}

func (s *store) insert(ctx context.Context, envelopes []queue.Envelope) ([]row, error) {
	var (
		tuples []string
		values []any
	)
	for _, e := range envelopes {
		due, when := "{now + ?}", any(neverEarly(e.Delay))
		if e.At != nil {
			due, when = "?", sql.Timestamp(e.At.Add(time.Millisecond-1))
		}
		tuples = append(tuples, "(?, ?, ?, ?, ?, ?, NULLIF(?, ''), NULLIF(?, ''), "+due+", {now}, 'pending', 0, 0)")
		values = append(values, s.name, e.ID, orNull(e.Group), e.Body.Text, e.Digest, e.Body.Generation, e.Trace.Parent, e.Trace.State, when)
	}
	return sqltable.Read[row](ctx, s.table, `INSERT INTO {table} (queue_name, message_id, group_key, body, digest, envelope_generation,
		traceparent, tracestate, visible_at, enqueued_at, state, attempts, cancel_requested) VALUES `+strings.Join(tuples, ", ")+`
		ON CONFLICT (queue_name, message_id) DO NOTHING RETURNING message_id, digest`, values...)
}

// neverEarly rounds a delay up to the millisecond, and adds the one that a clock may have cut off.
func neverEarly(delay time.Duration) time.Duration {
	if delay <= 0 {
		return 0
	}
	return max(delay, (delay + 2*time.Millisecond - 1).Truncate(time.Millisecond))
}
