package sqlite

import (
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// rowIDs holds, by database, the row that a call inserted last. SQLite keeps one for the connection,
// so last_insert_rowid() would otherwise give a request the row of another.
type rowIDs struct {
	mu  sync.Mutex
	all []rowID
}

type rowID struct {
	of *database
	id int64
}

func (d *database) saveRowID(ctx context.Context) {
	ids := kernel.PerCall[rowIDs](ctx)
	if ids == nil {
		return
	}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.all = slices.DeleteFunc(ids.all, func(saved rowID) bool { return saved.of == d })
	ids.all = append(ids.all, rowID{of: d, id: d.conn.LastInsertRowID()})
}

func (d *database) restoreRowID(ctx context.Context) {
	ids := kernel.PerCall[rowIDs](ctx)
	if ids == nil {
		return
	}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	for _, saved := range ids.all {
		if saved.of == d {
			d.conn.SetLastInsertRowID(saved.id)
		}
	}
}
