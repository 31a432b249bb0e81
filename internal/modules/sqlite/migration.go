package sqlite

import (
	"context"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// migration is a change to the schema that is under way.
//
// SQLite alters a table by a rebuild: make a new one, copy the rows, drop the old one, and rename. Its
// manual has foreign keys turned off for that, because DROP TABLE first deletes the rows, which cascades
// into other tables. But the pragma does nothing inside a transaction, and a migration always is in one.
// So a migration carries the pragma out itself, and turns the keys off for any DROP TABLE as well. In
// return it is kept only if it leaves no more rows without their parent than it found.
type migration struct {
	// suspended is set once the keys have been off, and orphans is the number of such rows before that.
	suspended bool
	orphans   int64
}

// Exclusively holds the write lock, the only one that SQLite has.
func (d *database) Exclusively(ctx context.Context, _ string, work func() error) error {
	return d.Atomically(ctx, func() error {
		enforced, err := d.foreignKeys()
		if err != nil {
			return err
		}
		d.migration = &migration{}
		defer func() {
			d.migration = nil
			d.enforceForeignKeys(enforced)
		}()
		if err := work(); err != nil || !d.migration.suspended {
			return err
		}
		orphans, err := d.countOrphans(ctx)
		if err == nil && orphans.Count > d.migration.orphans {
			return fmt.Errorf("the migration would leave %d rows whose foreign key finds no parent, in %s; delete them first if they are to go",
				orphans.Count-d.migration.orphans, orphans.Tables)
		}
		return err
	})
}

// migrate runs a statement of a migration with foreign keys as it needs them.
func (d *database) migrate(ctx context.Context, planned *intent, run func() error) error {
	enforced, err := d.foreignKeys()
	if err != nil {
		return err
	}
	switch {
	case isOn(planned.foreignKeys):
		d.enforceForeignKeys(true)
	case !enforced:
	case planned.foreignKeys != "":
		err = d.suspendForeignKeys(ctx)
	case planned.drops != "":
		var referrers []referrer
		if referrers, err = referrersOf(ctx, d, planned.drops); len(referrers) > 0 {
			defer d.enforceForeignKeys(true)
			err = d.suspendForeignKeys(ctx)
		}
	}
	if err != nil {
		return err
	}
	return run()
}

func (d *database) suspendForeignKeys(ctx context.Context) error {
	if !d.migration.suspended {
		orphans, err := d.countOrphans(ctx)
		if err != nil {
			return err
		}
		d.migration.suspended, d.migration.orphans = true, orphans.Count
	}
	d.enforceForeignKeys(false)
	return nil
}

type orphans struct {
	Count  int64
	Tables string
}

func (d *database) countOrphans(ctx context.Context) (orphans, error) {
	rows, err := declared.Read[orphans](ctx, d, `SELECT count(*) AS count, group_concat(DISTINCT "table") AS tables FROM pragma_foreign_key_check`)
	if err != nil {
		return orphans{}, err
	}
	return rows[0], nil
}

func (d *database) foreignKeys() (enforced bool, _ error) {
	if d.unusable != nil {
		return false, d.unusable
	}
	return d.conn.Config(sqlite3.DBCONFIG_ENABLE_FKEY)
}

// enforceForeignKeys works inside a transaction too. SQLite compiles its statements again after a change.
func (d *database) enforceForeignKeys(on bool) {
	if d.unusable == nil {
		_, d.unusable = d.conn.Config(sqlite3.DBCONFIG_ENABLE_FKEY, on)
	}
}
