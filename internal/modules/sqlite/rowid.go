package sqlite

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// rowIDs holds, by database, the row that a call inserted last. SQLite keeps one for the connection,
// so last_insert_rowid() would otherwise give a request the row of another.
type rowIDs struct{ sync.Map }

func (d *database) saveRowID(ctx context.Context) {
	if ids := kernel.PerCall[rowIDs](ctx); ids != nil {
		ids.Store(d, d.conn.LastInsertRowID())
	}
}

func (d *database) restoreRowID(ctx context.Context) {
	if ids := kernel.PerCall[rowIDs](ctx); ids != nil {
		saved, _ := ids.Load(d)
		if id, found := saved.(int64); found {
			d.conn.SetLastInsertRowID(id)
		}
	}
}
