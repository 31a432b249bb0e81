package queuesql

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

const (
	lapsed = "state = 'running' AND lease_until <= {now} ORDER BY lease_until"
	due    = "state = 'pending' AND visible_at <= {now} ORDER BY visible_at, seq"
	// An older message may be committed late, so being the oldest does not show that none is running.
	// The conditions on `state` are those of the partial indexes.
	firstInGroup = `(group_key IS NULL OR (
		seq = (SELECT seq FROM {table} WHERE queue_name = m.queue_name AND group_key = m.group_key
			AND state IN ('pending', 'running', 'dead') ORDER BY seq LIMIT 1)
		AND (SELECT 1 FROM {table} WHERE queue_name = m.queue_name AND group_key = m.group_key AND state = 'running' LIMIT 1) IS NULL))`
	// held is what keeps a worker that has lost its claim from changing anything.
	held = "queue_name = ? AND message_id = ? AND claim_token = ? AND state = 'running'"

	purgeEvery, purgeRows = time.Minute, 500
)

func (s *store) Claim(ctx context.Context, limit int, lease time.Duration) ([]queue.Claim, error) {
	if err := s.purge(ctx); err != nil {
		return nil, err
	}
	claims, err := s.take(ctx, lapsed, limit, lease, &queue.LeaseExpired)
	if err != nil || len(claims) == limit {
		return claims, err
	}
	fresh, err := s.takeDue(ctx, limit-len(claims), lease)
	return append(claims, fresh...), err
}

func (s *store) takeDue(ctx context.Context, limit int, lease time.Duration) (claims []queue.Claim, _ error) {
	switch {
	case !s.format.GroupBy.IsSet():
		return s.take(ctx, due, limit, lease, nil)
	case s.table.Dialect == sql.SQLite:
		return s.take(ctx, firstInGroup+" AND "+due, limit, lease, nil)
	}
	// Claims take turns, or two that do not see each other could each start a message of one group.
	err := s.table.Transact(ctx, func(ctx context.Context) (err error) {
		if _, err = s.table.Run(ctx, "SELECT 1 FROM pg_advisory_xact_lock(hashtextextended(?, 0))", "queue "+s.name+" in "+s.table.Identifier); err == nil {
			claims, err = s.take(ctx, firstInGroup+" AND "+due, limit, lease, nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return claims, nil
}

// take claims rows in one statement. A lapse is the failure to record for their last attempt.
func (s *store) take(ctx context.Context, which string, limit int, lease time.Duration, lapse *queue.Failure) ([]queue.Claim, error) {
	token := uuid.NewString()
	// Unless it is materialized, PostgreSQL may run the selection again, and pass the limit.
	rows, err := sqltable.Read[row](ctx, s.table, `
		WITH telo_chosen AS MATERIALIZED (SELECT seq FROM {table} AS m WHERE queue_name = ? AND `+which+` LIMIT ? {skip locked})
		UPDATE {table} SET state = 'running', attempts = attempts + 1, claim_token = ?, lease_until = {now + ?},
			last_error = COALESCE(dying_error, ?, last_error), error_generation = COALESCE(error_generation, ?)
		WHERE seq IN (SELECT seq FROM telo_chosen)
		RETURNING message_id, body, envelope_generation, attempts, enqueued_at, dying_error, cancel_requested, traceparent, tracestate`,
		s.name, int64(limit), token, lease, failureText(lapse), failureGeneration(lapse))
	if err != nil {
		return nil, err
	}
	claims := make([]queue.Claim, len(rows))
	for i, row := range rows {
		claims[i] = row.claim(ctx, token, lapse != nil)
	}
	return claims, nil
}

// purge deletes expired rows in small steps, one for each claim until none is left.
func (s *store) purge(ctx context.Context) error {
	now := time.Now().UnixMilli()
	if now-s.purged.Load() < purgeEvery.Milliseconds() {
		return nil
	}
	result, err := s.table.Run(ctx, "DELETE FROM {table} WHERE seq IN (SELECT seq FROM {table} WHERE queue_name = ? AND "+expired+" LIMIT ? {skip locked})",
		s.name, -s.retention, int64(purgeRows))
	if err == nil && result.Count < purgeRows {
		s.purged.Store(now)
	}
	return err
}

func (s *store) Renew(ctx context.Context, claim queue.Claim, lease time.Duration) (cancelled bool, _ error) {
	rows, err := sqltable.Read[row](ctx, s.table, "UPDATE {table} SET lease_until = {now + ?} WHERE "+held+" RETURNING cancel_requested",
		lease, s.name, claim.ID, claim.Token)
	switch {
	case err != nil:
		return false, err
	case len(rows) == 0:
		return false, queue.ErrLost
	}
	return rows[0].CancelRequested != 0, nil
}

func (s *store) Settle(ctx context.Context, claim queue.Claim, verdict queue.Verdict) error {
	changes, values := changesFor(verdict)
	var dying *queue.Failure
	if verdict.Dying {
		dying = verdict.Failure
	}
	result, err := s.table.Run(ctx, "UPDATE {table} SET "+changes+`, claim_token = NULL, lease_until = NULL,
		last_error = COALESCE(?, last_error), error_generation = COALESCE(?, error_generation), dying_error = ? WHERE `+held,
		append(values, failureText(verdict.Failure), failureGeneration(verdict.Failure), failureText(dying), s.name, claim.ID, claim.Token)...)
	if err == nil && result.Count == 0 {
		return queue.ErrLost
	}
	if verdict.State == queue.Pending || s.format.GroupBy.IsSet() {
		s.wake(ctx)
	}
	return err
}

func changesFor(verdict queue.Verdict) (string, []any) {
	const released = "state = CASE WHEN cancel_requested = 0 THEN 'pending' ELSE 'cancelled' END, settled_at = CASE WHEN cancel_requested <> 0 THEN {now} END"
	switch {
	case verdict.State == queue.Completed:
		return "state = 'completed', settled_at = {now}, cancel_reason = NULL", nil
	case verdict.State == queue.Dead:
		return "state = CASE WHEN cancel_requested = 0 THEN 'dead' ELSE 'cancelled' END, settled_at = {now}", nil
	case verdict.Uncounted:
		return released + ", attempts = attempts - 1", nil
	}
	return released + ", visible_at = {now + ?}", []any{neverEarly(verdict.Delay)}
}
