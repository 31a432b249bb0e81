//go:build e2e

package e2e

import (
	"bytes"
	"io/fs"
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

func journalInFiles(dir string) crashJournal {
	return crashJournal{holds: func(_, text string) (found bool) {
		// Files come and go meanwhile, and one that cannot be read shows nothing.
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, []byte(text))
			return nil
		})
		return found
	}}
}
