package durablejournalpostgres

import (
	"context"
	"encoding/json"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

const (
	// fence has a row only while the claim holds its run, and keeps it so until the transaction ends.
	fence = "WITH fence AS (SELECT run, stuck FROM {runs} WHERE " + held + " FOR KEY SHARE)"
	// pageBytes is about how much of a run one statement reads. An entry counts entryBytes besides its texts.
	pageBytes, entryBytes = 4 << 20, 256
)

// insertEntries returns a statement that adds the entries in a parameter, which is JSON, to the run in a relation.
func insertEntries(relation, parameter string) string {
	return `INSERT INTO {entries} (run, path, path_digest, kind, data, token, answer)
		SELECT run, "Path", sha256(convert_to("Path", 'UTF8')), "Kind", "Data", NULLIF("Token", ''), NULLIF("Answer", '')
		FROM ` + relation + `, ROWS FROM (
			json_to_recordset(` + parameter + `) AS ("Path" text, "Kind" text, "Data" text, "Token" text, "Answer" text)
		) WITH ORDINALITY ORDER BY ordinality ON CONFLICT DO NOTHING`
}

func asJSON(entries ...durablelocal.Entry) string {
	text, _ := json.Marshal(append([]durablelocal.Entry{}, entries...)) // An entry has nothing but strings.
	return string(text)
}

func (j *journal) Append(ctx context.Context, claim durablelocal.Claim, entries []durablelocal.Entry) error {
	rows, err := query[struct{ Stuck bool }](ctx, j.tables,
		fence+", added AS ("+insertEntries("fence", "$3")+") SELECT stuck IS NOT NULL AS stuck FROM fence",
		claim.Run, claim.Token, asJSON(entries...))
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return durablelocal.ErrLost
	// In the user's transaction, this update would hold up the lease's renewals. A later write makes it.
	case rows[0].Stuck && !j.InTransaction(ctx):
		_, err = j.tables.change(ctx, "UPDATE {runs} SET stuck = NULL WHERE "+held, claim.Run, claim.Token)
	}
	return err
}

func (j *journal) Compact(ctx context.Context, claim durablelocal.Claim, baseline durablelocal.Entry) error {
	return j.tables.Transact(ctx, func(ctx context.Context) error {
		_, err := j.tables.change(ctx, fence+" DELETE FROM {entries} WHERE run = (SELECT run FROM fence) AND kind <> $3",
			claim.Run, claim.Token, durablelocal.Override)
		if err != nil {
			return err
		}
		return j.Append(ctx, claim, []durablelocal.Entry{baseline})
	})
}

func (j *journal) Withdraw(ctx context.Context, claim durablelocal.Claim, path string) (string, error) {
	// The update has no condition on the token, so that it waits for a delivery under way and sees its answer.
	rows, err := query[struct{ Answer string }](ctx, j.tables, fence+`,
		closed AS (
			UPDATE {entries} SET token = NULL
			WHERE run = (SELECT run FROM fence) AND path_digest = sha256(convert_to($3, 'UTF8')) RETURNING answer)
		SELECT (SELECT answer FROM closed) AS answer FROM fence`, claim.Run, claim.Token, path)
	switch {
	case err != nil:
		return "", err
	case len(rows) == 0:
		return "", durablelocal.ErrLost
	}
	return rows[0].Answer, nil
}

type entryRow struct {
	durablelocal.Entry
	Seq int64
	// Earlier counts the run's entries before this page, and Remaining those from its start on.
	Earlier, Remaining int
}

// Entries reads in pages, because a run may hold more than one statement may return.
func (j *journal) Entries(ctx context.Context, id string) ([]durablelocal.Entry, error) {
	var entries []durablelocal.Entry
	for after := int64(0); ; {
		page, err := query[entryRow](ctx, j.tables, `
			SELECT seq, path, kind, data, token, answer, remaining,
				(SELECT count(*) FROM {entries} WHERE run = $1 AND seq <= $2) AS earlier
			FROM (
				SELECT *, count(*) OVER () AS remaining, row_number() OVER (ORDER BY seq) AS place,
					sum(octet_length(path) + octet_length(data) + COALESCE(octet_length(answer), 0) + $3) OVER (ORDER BY seq) AS bytes
				FROM {entries} WHERE run = $1 AND seq > $2) later
			WHERE place = 1 OR bytes <= $4 ORDER BY seq`, id, after, int64(entryBytes), int64(pageBytes))
		if err != nil || len(page) == 0 {
			return nil, err
		}
		if page[0].Earlier != len(entries) {
			// The run was compacted between two pages.
			entries, after = nil, 0
			continue
		}
		for _, row := range page {
			entries, after = append(entries, row.Entry), row.Seq
		}
		if len(page) == page[0].Remaining {
			return entries, nil
		}
	}
}
