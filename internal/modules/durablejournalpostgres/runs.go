package durablejournalpostgres

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

// runColumns are those of a runRow but its outcome. Large inputs are left out and read by themselves, because
// with an outcome or with those of other runs they could be more than one statement may return.
const runColumns = `run, format, workflow, status, created_at, due_at, park_path, park_resource, stuck,
	CASE WHEN octet_length(inputs) <= 16384 THEN inputs END AS inputs`

type runRow struct {
	Run, Workflow, Stuck, Outcome string
	Format                        int
	Status                        durablelocal.Status
	// Inputs is nil if the statement has left them out.
	Inputs       *string
	CreatedAt    time.Time `telo:"created_at"`
	DueAt        time.Time `telo:"due_at"`
	ParkPath     string    `telo:"park_path"`
	ParkResource string    `telo:"park_resource"`
}

// complete returns the run of a row, and reads its inputs if they were left out.
func (j *journal) complete(ctx context.Context, r runRow) (durablelocal.Run, error) {
	if r.Inputs == nil {
		rows, err := query[runRow](ctx, j.tables, "SELECT inputs FROM {runs} WHERE run = $1", r.Run)
		if err != nil || len(rows) == 0 {
			return durablelocal.Run{ID: r.Run, Status: durablelocal.Unknown}, err
		}
		r.Inputs = rows[0].Inputs
	}
	return durablelocal.Run{
		ID: r.Run, Workflow: r.Workflow, Inputs: *r.Inputs, Status: r.Status, CreatedAt: r.CreatedAt, DueAt: r.DueAt,
		Park: durablelocal.Park{Path: r.ParkPath, Resource: r.ParkResource}, Stuck: r.Stuck, Outcome: r.Outcome,
	}, r.checkFormat()
}

const laterFormat = "a later release has written it, in a format that this one does not read"

func (r runRow) checkFormat() error {
	if r.Format > format {
		return fmt.Errorf("run '%s': %s", r.Run, laterFormat)
	}
	return nil
}

func (j *journal) Admit(ctx context.Context, admission durablelocal.Admission) (durablelocal.Run, bool, error) {
	status, lease := durablelocal.Running, time.Duration(0)
	if !admission.DueAt.IsZero() {
		status = durablelocal.Scheduled
	}
	if admission.Token != "" {
		lease = admission.Lease
	}
	for {
		rows, err := query[runRow](ctx, j.tables, `
			INSERT INTO {runs} (run, format, workflow, status, inputs, created_at, due_at, claim_token, woken)
			VALUES ($1, {format}, $2, $3, $4, {now}, COALESCE($5::timestamptz, {now} + $6::interval), NULLIF($7, ''), false)
			ON CONFLICT DO NOTHING RETURNING `+runColumns,
			admission.ID, admission.Workflow, string(status), admission.Inputs, admission.DueAt, lease, admission.Token)
		if err != nil {
			return durablelocal.Run{}, false, err
		}
		if len(rows) > 0 {
			rows[0].Inputs = &admission.Inputs
			if admission.Token == "" && !rows[0].DueAt.After(rows[0].CreatedAt) {
				j.wakeups.announce(ctx)
			}
			run, err := j.complete(ctx, rows[0])
			return run, true, err
		}
		// The run that has the id may be purged before it is read.
		if existing, err := j.Find(ctx, admission.ID); err != nil || existing.Status != durablelocal.Unknown {
			return existing, false, err
		}
	}
}

func (j *journal) Find(ctx context.Context, id string) (durablelocal.Run, error) {
	rows, err := query[runRow](ctx, j.tables, "SELECT "+runColumns+", outcome FROM {runs} WHERE run = $1", id)
	if err != nil || len(rows) == 0 {
		return durablelocal.Run{ID: id, Status: durablelocal.Unknown}, err
	}
	return j.complete(ctx, rows[0])
}

func (j *journal) Purge(ctx context.Context, workflow string, age time.Duration, limit int) (int, error) {
	// Unless it is materialized, PostgreSQL may run the selection again, and pass the limit.
	purged, err := j.tables.change(ctx, `
		WITH expired AS MATERIALIZED (
			SELECT run FROM {runs} WHERE workflow = $1 AND finished_at <= {now} - $2::interval
			ORDER BY finished_at LIMIT $3 FOR UPDATE SKIP LOCKED)
		DELETE FROM {runs} WHERE run IN (SELECT run FROM expired)`, workflow, age, int64(limit))
	return int(purged), err
}

// Stats counts a run of a later format as stuck, since no worker of this release takes it.
func (j *journal) Stats(ctx context.Context) (map[string]durablelocal.Stats, error) {
	rows, err := query[struct {
		durablelocal.Stats
		Workflow string
	}](ctx, j.tables, `
		SELECT workflow,
			count(*) FILTER (WHERE state = 'running') AS running,
			count(*) FILTER (WHERE state = 'due') AS due,
			count(*) FILTER (WHERE state = 'waiting') AS waiting,
			count(cause) AS stuck,
			extract(epoch FROM {now} - min(due_at) FILTER (WHERE state = 'due')) * 1000 AS "oldestDue",
			(array_agg(run ORDER BY created_at, run) FILTER (WHERE cause IS NOT NULL))[1] AS "stuckRun",
			(array_agg(cause ORDER BY created_at, run) FILTER (WHERE cause IS NOT NULL))[1] AS "stuckCause"
		FROM {runs},
			LATERAL (SELECT CASE WHEN format > {format} THEN $1 ELSE stuck END AS cause) causes,
			LATERAL (SELECT CASE WHEN cause IS NOT NULL THEN 'stuck' WHEN due_at <= {now} THEN 'due'
				WHEN claim_token IS NOT NULL THEN 'running' ELSE 'waiting' END AS state) states
		WHERE finished_at IS NULL GROUP BY workflow`, laterFormat)
	stats := make(map[string]durablelocal.Stats, len(rows))
	for _, row := range rows {
		stats[row.Workflow] = row.Stats
	}
	return stats, err
}
