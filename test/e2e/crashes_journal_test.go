//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
)

// crashJournal reaches a journal's storage directly, and not through the code that is being tested.
type crashJournal struct {
	// holds reports whether a text is among the records of a run.
	holds func(run, text string) bool
	// endLease lets another worker take a run, without its own worker's knowing. Files do not offer it.
	endLease func(run string)
}

func journalInPostgres(t *testing.T, pool *pgxpool.Pool) crashJournal {
	return crashJournal{
		holds: func(run, text string) (found bool) {
			const query = "SELECT EXISTS (SELECT FROM telo_durable_entries WHERE run = $1 AND strpos(data, $2) > 0)"
			assert.NoError(t, pool.QueryRow(t.Context(), query, run, text).Scan(&found))
			return found
		},
		endLease: func(run string) {
			_, err := pool.Exec(t.Context(), "UPDATE telo_durable_runs SET due_at = now() WHERE run = $1 AND claim_token IS NOT NULL", run)
			assert.NoError(t, err)
		},
	}
}

// journalInFiles counts only whole lines of the run's own file. A kill may leave an answer in a torn line, or in
// the draft of a compaction, and neither is a record.
func journalInFiles(t *testing.T, dir string) crashJournal {
	return crashJournal{holds: func(run, text string) bool {
		content, err := os.ReadFile(filepath.Join(dir, run+".ndjson"))
		assert.NoError(t, err)
		return bytes.Contains(content[:bytes.LastIndexByte(content, '\n')+1], []byte(text))
	}}
}
