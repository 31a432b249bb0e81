package durablejournalpostgres

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

// wake makes a run due. One that is claimed keeps its lease, and Release finds it woken.
const wake = `status = 'running', park_path = NULL, park_resource = NULL, woken = claim_token IS NOT NULL,
	due_at = CASE WHEN claim_token IS NULL THEN LEAST(due_at, {now}) ELSE due_at END`

// Deliver locks the run before its entry, as all that write both do.
func (j *journal) Deliver(ctx context.Context, token, answer string) (string, error) {
	for {
		rows, err := query[struct {
			runRow
			Delivered bool
		}](ctx, j.tables, `
			WITH wait AS (
				SELECT run, seq, format FROM {entries} JOIN {runs} USING (run)
				WHERE token = $1 AND finished_at IS NULL ORDER BY seq LIMIT 1),
			locked AS (
				SELECT run FROM {runs} WHERE run = (SELECT run FROM wait) AND finished_at IS NULL AND format <= {format} FOR NO KEY UPDATE),
			answered AS (
				UPDATE {entries} SET token = NULL, answer = $2
				WHERE run = (SELECT run FROM locked) AND seq = (SELECT seq FROM wait) AND token = $1 RETURNING run),
			awake AS (UPDATE {runs} SET `+wake+` WHERE run = (SELECT run FROM answered) RETURNING run)
			SELECT run, format, EXISTS (SELECT FROM awake) AS delivered FROM wait`, token, answer)
		if err != nil || len(rows) == 0 {
			return "", err
		}
		if err := rows[0].checkFormat(); err != nil {
			return "", err
		}
		if rows[0].Delivered {
			j.wakeups.announce(ctx)
			return rows[0].Run, nil
		}
		// The wait was closed while the statement ran, but another may have the token too.
	}
}

func (j *journal) Override(ctx context.Context, id string, entry durablelocal.Entry) (durablelocal.Status, error) {
	return j.whileUnfinished(ctx, id, func(ctx context.Context) error {
		j.wakeups.announce(ctx)
		_, err := j.tables.change(ctx, "WITH awake AS (UPDATE {runs} SET "+wake+" WHERE run = $1 RETURNING run) "+insertEntries("awake", "$2"), id, asJSON(entry))
		return err
	})
}

func (j *journal) Cancel(ctx context.Context, id, outcome string) (durablelocal.Status, error) {
	return j.whileUnfinished(ctx, id, func(ctx context.Context) error {
		_, err := j.tables.change(ctx, `
			UPDATE {runs} SET status = 'cancelled', outcome = $2, finished_at = {now}, due_at = NULL,
				claim_token = NULL, woken = false, park_path = NULL, park_resource = NULL, stuck = NULL
			WHERE run = $1`, id, outcome)
		return err
	})
}

// whileUnfinished locks a run, and calls work in that transaction if the run is unfinished. It returns
// the status that the run had. The lock is the strongest, since to wait for that later, with a weaker one
// in hand, would hold up the renewals of the run's worker.
func (j *journal) whileUnfinished(ctx context.Context, id string, work func(context.Context) error) (durablelocal.Status, error) {
	before := durablelocal.Unknown
	err := j.tables.Transact(ctx, func(ctx context.Context) error {
		rows, err := query[runRow](ctx, j.tables, "SELECT run, format, status FROM {runs} WHERE run = $1 FOR UPDATE", id)
		if err != nil || len(rows) == 0 {
			return err
		}
		before = rows[0].Status
		if err := rows[0].checkFormat(); err != nil || before.Finished() {
			return err
		}
		return work(ctx)
	})
	return before, err
}

func (j *journal) Hasten(ctx context.Context, workflow string) error {
	// Replicas that start together would otherwise lock the same runs in different orders.
	hastened, err := j.tables.change(ctx, `
		UPDATE {runs} SET due_at = LEAST(due_at, {now}) WHERE run IN (
			SELECT run FROM {runs}
			WHERE workflow = $1 AND stuck IS NOT NULL AND claim_token IS NULL AND finished_at IS NULL AND format <= {format}
			FOR NO KEY UPDATE SKIP LOCKED)`, workflow)
	if hastened > 0 {
		j.wakeups.announce(ctx)
	}
	return err
}
