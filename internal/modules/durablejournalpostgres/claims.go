package durablejournalpostgres

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

const (
	// held selects a run, given as $1, only while the token in $2 is that of its claim.
	held = "run = $1 AND claim_token = $2"
	// largestClaim keeps a claim's result within what a statement may return.
	largestClaim = 256
)

func (j *journal) Claim(ctx context.Context, request durablelocal.ClaimRequest) ([]durablelocal.Run, error) {
	which := "due_at <= {now}"
	args := []any{request.Workflow, int64(min(request.Limit, largestClaim)), request.Token, request.Lease}
	if request.ID != "" {
		which, args = "run = $5 AND (due_at <= {now} OR stuck IS NOT NULL AND claim_token IS NULL)", append(args, request.ID)
	}
	rows, err := query[runRow](ctx, j.tables, `
		WITH chosen AS MATERIALIZED (
			SELECT run AS id, due_at AS since FROM {runs}
			WHERE workflow = $1 AND finished_at IS NULL AND format <= {format} AND `+which+`
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED),
		taken AS (
			UPDATE {runs} SET status = 'running', claim_token = $3, due_at = {now} + $4::interval,
				woken = false, park_path = NULL, park_resource = NULL
			FROM chosen WHERE run = id RETURNING *)
		SELECT `+runColumns+` FROM taken ORDER BY since, created_at`, args...)
	var runs []durablelocal.Run
	for _, row := range rows {
		run, err := j.complete(ctx, row)
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, err
}

func (j *journal) Renew(ctx context.Context, claim durablelocal.Claim, lease time.Duration) error {
	renewed, err := j.tables.change(ctx, "UPDATE {runs} SET due_at = {now} + $3::interval WHERE "+held, claim.Run, claim.Token, lease)
	if err == nil && renewed == 0 {
		return durablelocal.ErrLost
	}
	return err
}

func (j *journal) Release(ctx context.Context, claim durablelocal.Claim, verdict durablelocal.Verdict) error {
	rows, err := query[struct{ Due bool }](ctx, j.tables, `
		UPDATE {runs} SET claim_token = NULL, woken = false, stuck = NULLIF($8, ''), outcome = NULLIF($9, ''),
			status = CASE WHEN woken AND NOT $4 THEN 'running' ELSE $3 END,
			finished_at = CASE WHEN $4 THEN {now} END,
			due_at = CASE WHEN $4 THEN NULL WHEN woken THEN {now} WHEN $3 = 'running' THEN COALESCE($5, {now}) ELSE $5 END,
			park_path = CASE WHEN NOT woken THEN NULLIF($6, '') END,
			park_resource = CASE WHEN NOT woken THEN NULLIF($7, '') END
		WHERE `+held+` RETURNING due_at <= {now} AS due`,
		claim.Run, claim.Token, string(verdict.Status), verdict.Status.Finished(), verdict.DueAt,
		verdict.Park.Path, verdict.Park.Resource, verdict.Stuck, verdict.Outcome)
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return durablelocal.ErrLost
	case rows[0].Due:
		j.wakeups.announce(ctx)
	}
	return nil
}
