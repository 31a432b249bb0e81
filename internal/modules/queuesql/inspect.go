package queuesql

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/internal/modules/queue"
)

const (
	// expired takes the negated retention. Such a message is unknown, however late the purge is.
	expired = "(state IN ('completed', 'cancelled') AND settled_at <= {now + ?})"
	shown   = "CASE WHEN state = 'pending' AND visible_at > {now} THEN 'scheduled' ELSE state END"
	summary = "seq, message_id, " + shown + " AS shown, attempts, enqueued_at, visible_at, settled_at, last_error"
)

func (s *store) Stats(ctx context.Context) (queue.Stats, error) {
	rows, err := sqltable.Read[struct {
		queue.Stats
		Oldest *time.Time
		Now    time.Time
	}](ctx, s.table, `
		SELECT count(*) FILTER (WHERE due <= {now}) AS pending, min(due) FILTER (WHERE due <= {now}) AS oldest,
			count(*) FILTER (WHERE state = 'pending' AND due > {now}) AS scheduled,
			count(*) FILTER (WHERE state = 'running' AND due > {now}) AS running,
			count(*) FILTER (WHERE state = 'dead') AS dead, {now} AS now
		FROM (SELECT state, CASE state WHEN 'pending' THEN visible_at WHEN 'running' THEN lease_until END AS due
			FROM {table} WHERE queue_name = ? AND state IN ('pending', 'running', 'dead')) AS unsettled`, s.name)
	if err != nil {
		return queue.Stats{}, err
	}
	counted := rows[0]
	if counted.Oldest != nil {
		counted.OldestPendingAge = new(counted.Now.Sub(*counted.Oldest))
	}
	return counted.Stats, nil
}

func (s *store) Find(ctx context.Context, id string) (queue.Record, error) {
	rows, err := sqltable.Read[row](ctx, s.table,
		"SELECT "+summary+", cancel_reason, body, envelope_generation FROM {table} WHERE queue_name = ? AND message_id = ? AND NOT "+expired,
		s.name, id, -s.retention)
	if err != nil || len(rows) == 0 {
		return queue.Record{State: queue.Unknown}, err
	}
	return rows[0].record(ctx), nil
}

func (s *store) List(ctx context.Context, state queue.State, after int64, limit int) ([]queue.Record, error) {
	kept := state
	if state == queue.Scheduled {
		kept = queue.Pending
	}
	rows, err := sqltable.Read[row](ctx, s.table,
		"SELECT "+summary+" FROM {table} WHERE queue_name = ? AND state = ? AND seq > ? AND "+shown+" = ? AND NOT "+expired+" ORDER BY seq LIMIT ?",
		s.name, string(kept), after, string(state), -s.retention, int64(limit))
	records := make([]queue.Record, len(rows))
	for i, row := range rows {
		records[i] = row.record(ctx)
	}
	return records, err
}

func (s *store) Cancel(ctx context.Context, id string, reason *string) (bool, queue.State, error) {
	const handled = "state = 'running' AND lease_until > {now}"
	return s.change(ctx, id, "state IN ('pending', 'running', 'dead')", `cancel_requested = 1, cancel_reason = ?, dying_error = NULL,
		state = CASE WHEN `+handled+` THEN state ELSE 'cancelled' END, settled_at = CASE WHEN NOT (`+handled+`) THEN {now} END`, orNull(reason))
}

func (s *store) Requeue(ctx context.Context, id string) (bool, queue.State, error) {
	return s.change(ctx, id, "state = 'dead'", "state = 'pending', attempts = 0, visible_at = {now}, settled_at = NULL, dying_error = NULL")
}

// change updates a message if it meets a condition, and tells its state in either case.
func (s *store) change(ctx context.Context, id, condition, changes string, values ...any) (bool, queue.State, error) {
	rows, err := sqltable.Read[row](ctx, s.table,
		"UPDATE {table} SET "+changes+" WHERE queue_name = ? AND message_id = ? AND "+condition+" RETURNING state AS shown", append(values, s.name, id)...)
	if err != nil {
		return false, queue.Unknown, err
	}
	if len(rows) > 0 {
		s.wake(ctx)
		return true, rows[0].Shown, nil
	}
	record, err := s.Find(ctx, id)
	return false, record.State, err
}
