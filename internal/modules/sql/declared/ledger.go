package declared

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ledgerTables are Telo's, column for column.
const ledgerTables = `
CREATE TABLE IF NOT EXISTS %s (key TEXT PRIMARY KEY, applied_at TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS %s (
	sequence INTEGER PRIMARY KEY, version TEXT NOT NULL, digest TEXT NOT NULL,
	first_seen_at TEXT NOT NULL, declaration TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS %s (
	object_key TEXT PRIMARY KEY, kind TEXT NOT NULL, table_name TEXT NOT NULL, name TEXT, definition TEXT NOT NULL,
	missing_since_version TEXT NOT NULL, missing_since_sequence INTEGER NOT NULL, missing_since_at TEXT NOT NULL)`

// ledger is a schema's history, in its database.
type ledger struct {
	session sql.Session
	dialect sql.Dialect
	engine  Engine
	// The identifiers of its tables.
	migrations, versions, tombstones string
}

// release is one entry in the history of versions.
type release struct {
	Sequence        int64
	Version, Digest string
	FirstSeenAt     timestamp `telo:"first_seen_at"`
}

// tombstone records that an object is no longer declared.
type tombstone struct {
	Kind, Name string
	Table      string    `telo:"table_name"`
	Version    string    `telo:"missing_since_version"`
	Sequence   int64     `telo:"missing_since_sequence"`
	At         timestamp `telo:"missing_since_at"`
}

func (t tombstone) object() object { return object{kind: t.Kind, table: t.Table, name: t.Name} }

type timestamp struct{ time.Time }

func (t *timestamp) DecodeValue(v any) (err error) {
	text, _ := v.(string)
	t.Time, err = time.Parse(time.RFC3339, text)
	return err
}

// Read runs a query, and decodes its rows.
func Read[Row any](ctx context.Context, session sql.Session, text string, args ...any) ([]Row, error) {
	result, err := session.Execute(ctx, sql.Statement{Text: text, Args: args, Declared: true})
	if err != nil {
		return nil, err
	}
	var rows []Row
	err = value.Decode(result.Rows, &rows)
	return rows, err
}

func (l *ledger) execute(ctx context.Context, statement sql.Statement) error {
	_, err := l.session.Execute(ctx, statement)
	return err
}

func (l *ledger) create(ctx context.Context) error {
	if err := l.engine.Prepare(ctx, l.session); err != nil {
		return err
	}
	return l.session.Script(ctx, fmt.Sprintf(ledgerTables, l.migrations, l.versions, l.tombstones))
}

// now asks the database, so that no replica with a wrong clock can drop something early.
func (l *ledger) now(ctx context.Context) (time.Time, error) {
	rows, err := Read[struct{ Now timestamp }](ctx, l.session, "SELECT "+l.engine.Now()+" AS now")
	if err != nil {
		return time.Time{}, err
	}
	return rows[0].Now.Time, nil
}

func (l *ledger) recordMigration(ctx context.Context, key string) error {
	now, err := l.now(ctx)
	if err != nil {
		return err
	}
	return l.execute(ctx, l.dialect.Insert(l.migrations, value.MapOf("key", key, "applied_at", sql.Timestamp(now))))
}

func (l *ledger) history(ctx context.Context) ([]release, error) {
	return Read[release](ctx, l.session, "SELECT sequence, version, digest, first_seen_at FROM "+l.versions+" ORDER BY sequence")
}

// lastDeclared returns what the schema owns. Whatever it has never declared is not its to drop.
func (l *ledger) lastDeclared(ctx context.Context) (snapshot, error) {
	rows, err := Read[struct{ Declaration string }](ctx, l.session, "SELECT declaration FROM "+l.versions+" ORDER BY sequence DESC LIMIT 1")
	if err != nil || len(rows) == 0 || rows[0].Declaration == "" {
		return snapshot{}, err
	}
	parsed, err := value.ParseJSON([]byte(rows[0].Declaration))
	if err != nil {
		return snapshot{}, fmt.Errorf("the last declaration in %s is damaged: %w", l.versions, err)
	}
	definitions, _ := parsed.(*value.Map)
	return snapshot{definitions}, nil
}

// recordRelease returns the history with this run at its head. Another run of one version adds no entry.
func (l *ledger) recordRelease(ctx context.Context, current release, declared snapshot) ([]release, error) {
	history, err := l.history(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := value.AppendJSON(nil, declared.Map)
	if err != nil {
		return nil, err
	}
	row := value.MapOf("digest", current.Digest, "declaration", string(encoded))
	current.Sequence = 1
	if len(history) > 0 {
		head := &history[len(history)-1]
		if head.Version == current.Version {
			head.Digest = current.Digest
			return history, l.execute(ctx, l.dialect.Update(l.versions, row, value.MapOf("sequence", head.Sequence)))
		}
		current.Sequence = head.Sequence + 1
	}
	row = row.Merge(value.MapOf("sequence", current.Sequence, "version", current.Version, "first_seen_at", sql.Timestamp(current.FirstSeenAt.Time)))
	return append(history, current), l.execute(ctx, l.dialect.Insert(l.versions, row))
}

func (l *ledger) buried(ctx context.Context) ([]tombstone, error) {
	return Read[tombstone](ctx, l.session, "SELECT * FROM "+l.tombstones+" ORDER BY object_key")
}

func (l *ledger) bury(ctx context.Context, gone removal, in release, now time.Time) error {
	row := value.MapOf("object_key", gone.key(), "kind", gone.kind, "table_name", gone.table, "definition", gone.definition,
		"missing_since_version", in.Version, "missing_since_sequence", in.Sequence, "missing_since_at", sql.Timestamp(now))
	if gone.isPart() {
		row.Set("name", gone.name)
	}
	return l.execute(ctx, l.dialect.Insert(l.tombstones, row))
}

func (l *ledger) forget(ctx context.Context, o object) error {
	return l.execute(ctx, l.dialect.Delete(l.tombstones, value.MapOf("object_key", o.key())))
}
