package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	inMemory   = ":memory:"
	commitText = "COMMIT"
	// lockWait bounds the wait for another transaction, which also ends a deadlock between two databases.
	lockWait = time.Minute
)

var errClosed = errors.New("the database is closed")

// database is one SQLite connection, on which calls take turns. So it is its own session, and what a
// statement sets on it, such as a pragma or a temporary table, holds for all.
type database struct {
	resource *kernel.Resource
	// turn is full while the session is lent. Whoever filled it may use the fields below.
	turn chan struct{}

	conn       *sqlite3.Conn
	files      *files
	memory     memory
	watch      watch
	statements map[string]*prepared
	// preparing is set while a statement is compiled, as opposed to run.
	preparing *intent
	// migration is set inside Exclusively.
	migration *migration
	// depth counts the open calls of Atomically and Exclusively.
	depth int
	// unusable says why no statement can run any more.
	unusable error
}

func open(ctx context.Context, r *kernel.Resource, file string) (*database, error) {
	file = cmp.Or(file, inMemory)
	d := &database{resource: r, turn: make(chan struct{}, 1), statements: map[string]*prepared{}}
	d.files, d.watch.database, d.memory.resource = newFiles(r.Host().Disk), d, r
	if err := d.connect(ctx, file); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the database %s: %w", file, err), d.Close())
	}
	return d, nil
}

func (d *database) connect(ctx context.Context, file string) error {
	uri, err := d.files.uri(file)
	if err != nil {
		return err
	}
	if d.conn, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, capacity(d.resource)), uri); err != nil {
		return d.explain(err)
	}
	d.conn.SetInterrupt(&d.watch)
	d.conn.Limit(sqlite3.LIMIT_LENGTH, value.MaxBytes)
	err = d.guard(ctx, func() error {
		_, err := d.conn.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
		// The handler comes first, because registering an extension already reads the file.
		return cmp.Or(err, d.conn.BusyHandler(d.watch.waitForLock), fts5.Register(d.conn), rtree.Register(d.conn), boundFunctions(d.conn),
			d.conn.Exec("PRAGMA temp_store = MEMORY"), d.conn.SetAuthorizer(d.authorize), d.memory.attach(d.conn))
	})
	if err != nil {
		return err
	}
	if pages := maxPages(d.resource); file == inMemory && pages > 0 {
		return d.Script(ctx, fmt.Sprintf("PRAGMA max_page_count = %d", pages))
	}
	// Reading the schema finds a file that is no database.
	return d.Script(ctx, "SELECT count(*) FROM sqlite_schema")
}

// Acquire waits for the database's turn.
func (d *database) Acquire(ctx context.Context) (sql.Session, error) {
	select {
	case d.turn <- struct{}{}:
		return d, nil
	default:
	}
	timer := time.NewTimer(lockWait)
	defer timer.Stop()
	select {
	case d.turn <- struct{}{}:
		return d, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-timer.C:
		return nil, fmt.Errorf("database is locked: other calls have held it for %s", lockWait)
	}
}

func (d *database) Release() { <-d.turn }

// Close interrupts the statement that runs, and waits for its caller to let go.
func (d *database) Close() (err error) {
	d.watch.closing.Store(true)
	select {
	case d.turn <- struct{}{}:
	case <-time.After(d.resource.Host().Limits.Grace):
		return errors.New("a call still holds the database")
	}
	defer d.Release()
	defer d.files.close()
	defer d.memory.release()
	defer d.catchPanic(&err)
	d.unusable = errClosed
	d.forgetStatements()
	return d.conn.Close()
}

// Atomically takes the write lock at once: two transactions that read first could not both go on.
func (d *database) Atomically(ctx context.Context, work func() error) error {
	if d.depth > 0 {
		return d.bracket(ctx, "SAVEPOINT telo", "RELEASE telo", "ROLLBACK TO telo; RELEASE telo", work)
	}
	return d.bracket(ctx, "BEGIN IMMEDIATE", commitText, "ROLLBACK", work)
}

func (d *database) bracket(ctx context.Context, begin, commit, rollback string, work func() error) error {
	if _, err := d.execute(ctx, sql.Statement{Text: begin}); err != nil {
		return err
	}
	d.depth++
	committed := false
	defer func() {
		if !committed {
			d.rollBack(rollback)
		}
		d.depth--
	}()
	if err := work(); err != nil {
		return err
	}
	_, err := d.Execute(ctx, sql.Statement{Text: commit})
	committed = err == nil
	return err
}

// rollBack is stopped by no cancellation and no budget. It fails where SQLite has rolled back by itself.
// After any other failure, later statements would land in a transaction that nobody commits.
func (d *database) rollBack(statements string) {
	if err := d.Script(context.Background(), statements); err != nil && d.unusable == nil && !d.conn.GetAutocommit() {
		d.unusable = fmt.Errorf("a transaction could not be rolled back: %w", err)
	}
}
