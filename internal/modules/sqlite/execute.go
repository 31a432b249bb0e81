package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// So many statements of up to this length are kept compiled.
const maxStatements, maxKeptText = 64, 4096

type prepared struct {
	*sqlite3.Stmt
	// sources holds, for each placeholder, the index of its value.
	sources []int
	// columns are valid while SQLite has compiled the statement again so many times.
	columns    *sql.Columns
	recompiled int
}

func (d *database) Execute(ctx context.Context, statement sql.Statement) (sql.Result, error) {
	result, err := d.execute(ctx, statement)
	if err != nil {
		return result, d.describe(ctx, err, statement)
	}
	if d.depth == 0 && !d.conn.GetAutocommit() {
		// It would take in the statements of other calls, and lose them if it never ended.
		d.rollBack("ROLLBACK")
		return result, sql.ErrLeftOpen
	}
	return result, nil
}

func (d *database) execute(ctx context.Context, statement sql.Statement) (result sql.Result, _ error) {
	err := d.guard(ctx, func() error {
		compiled, err := d.lookUp(statement.Text)
		if err != nil {
			return err
		}
		defer d.finish(compiled, statement.Text)
		if err := compiled.bind(statement.Args); err != nil {
			return err
		}
		d.restoreRowID(ctx)
		before := d.conn.TotalChanges()
		for d.step(compiled.Stmt) {
			if err := compiled.readRow(ctx, &result); err != nil {
				return err
			}
		}
		if d.conn.TotalChanges() != before {
			result.Count = cmp.Or(result.Count, d.conn.Changes())
			d.saveRowID(ctx)
		}
		return compiled.Err()
	})
	return result, err
}

func (d *database) Script(ctx context.Context, text string) (err error) {
	for err == nil && text != "" {
		text, err = d.runFirst(ctx, text)
	}
	return err
}

// runFirst runs the first statement of a script. Each is guarded, since any of them may end the
// transaction that the next expects.
func (d *database) runFirst(ctx context.Context, script string) (rest string, _ error) {
	var (
		stmt    *sqlite3.Stmt
		planned intent
	)
	err := d.guard(ctx, func() (err error) {
		stmt, rest, err = d.prepare(script, &planned)
		return err
	})
	if stmt == nil {
		return rest, err
	}
	defer discard(stmt)
	run := func() error {
		return d.guard(ctx, func() error {
			for d.step(stmt) {
				// A script's rows are dropped.
			}
			return stmt.Err()
		})
	}
	if d.migration != nil {
		return rest, d.migrate(ctx, &planned, run)
	}
	return rest, run()
}

func (d *database) step(stmt *sqlite3.Stmt) bool {
	d.watch.free = true
	return stmt.Step()
}

// prepare compiles the first statement of a text, and returns nil if there is none.
func (d *database) prepare(text string, planned *intent) (_ *sqlite3.Stmt, rest string, _ error) {
	if strings.ContainsRune(text, 0) {
		return nil, "", errors.New("a statement cannot hold a NUL character")
	}
	d.preparing = planned
	defer func() { d.preparing = nil }()
	return d.conn.Prepare(text)
}

func (d *database) lookUp(text string) (*prepared, error) {
	if known, found := d.statements[text]; found {
		return known, nil
	}
	stmt, rest, err := d.prepare(text, new(intent))
	if stmt == nil {
		return nil, cmp.Or(err, errors.New("`sql` holds no statement"))
	}
	if rest != "" {
		if next, _, err := d.prepare(rest, new(intent)); next != nil || err != nil {
			discard(next)
			discard(stmt)
			return nil, errors.New("`sql` holds more than one statement, and SQLite runs one at a time")
		}
	}
	compiled := &prepared{Stmt: stmt, sources: sourcesOf(stmt)}
	if len(text) <= maxKeptText {
		if len(d.statements) == maxStatements {
			d.forgetStatements()
		}
		d.statements[text] = compiled
	}
	return compiled, nil
}

// finish lets go of a statement's locks and values. Its errors repeat that of the last step.
func (d *database) finish(compiled *prepared, text string) {
	if len(text) > maxKeptText {
		discard(compiled.Stmt)
		return
	}
	defer func() { _ = compiled.ClearBindings() }()
	_ = compiled.Reset()
}

func discard(stmt *sqlite3.Stmt) { _ = stmt.Close() }

func (d *database) forgetStatements() {
	for text, compiled := range d.statements {
		delete(d.statements, text)
		discard(compiled.Stmt)
	}
}

// sourcesOf gives $2 the second value. To SQLite that is a name, numbered by where it first stands.
func sourcesOf(stmt *sqlite3.Stmt) []int {
	sources := make([]int, stmt.BindCount())
	for i := range sources {
		sources[i] = i
		if digits, named := strings.CutPrefix(stmt.BindName(i+1), "$"); named {
			if position, err := strconv.Atoi(digits); err == nil && position >= 1 && position <= len(sources) {
				sources[i] = position - 1
			}
		}
	}
	return sources
}

func (p *prepared) bind(args []any) error {
	if len(args) != len(p.sources) {
		return fmt.Errorf("the statement takes %d values, and got %d", len(p.sources), len(args))
	}
	for i, source := range p.sources {
		if err := p.bindValue(i+1, args[source]); err != nil {
			return err
		}
	}
	return nil
}

func (p *prepared) bindValue(position int, v any) error {
	switch v := v.(type) {
	case nil:
		return p.BindNull(position)
	case bool:
		return p.BindBool(position, v)
	case float64:
		return p.BindFloat(position, v)
	case int64:
		return p.BindInt64(position, v)
	case uint64:
		if v > math.MaxInt64 {
			return sql.Unfit(fmt.Errorf("value %d is past the largest integer that SQLite holds", position))
		}
		return p.BindInt64(position, int64(v))
	case string:
		return p.BindText(position, v)
	case []byte:
		return p.BindBlob(position, v)
	case time.Time:
		return p.BindText(position, value.FormatTimestamp(v))
	}
	return fmt.Errorf("value %d has the type %s, and SQLite can only bind numbers, text, booleans, bytes, timestamps and null; json() makes text of it",
		position, value.TypeName(v))
}

func (p *prepared) readRow(ctx context.Context, result *sql.Result) error {
	if result.Count == 0 {
		p.readColumns()
	}
	var room [16]any
	cells, size := append(room[:0], make([]any, p.columns.Len())...), 0
	for i := range cells {
		switch p.ColumnType(i) {
		case sqlite3.INTEGER:
			cells[i] = value.Whole(p.ColumnInt64(i))
		case sqlite3.FLOAT:
			cells[i] = p.ColumnFloat(i)
		case sqlite3.TEXT:
			text := p.ColumnText(i)
			cells[i], size = text, size+len(text)
			// SQLite does not check the encoding of what it stores as text.
			if !utf8.ValidString(text) {
				cells[i] = []byte(text)
			}
		case sqlite3.BLOB:
			blob := p.ColumnBlob(i, []byte{})
			cells[i], size = blob, size+len(blob)
		case sqlite3.NULL:
		}
		if size > value.MaxBytes {
			break
		}
	}
	return result.Add(ctx, p.columns, cells, size)
}

// readColumns comes after the first step, which compiles the statement again if a table has changed.
func (p *prepared) readColumns() {
	recompiled := p.Status(sqlite3.STMTSTATUS_REPREPARE, false)
	if p.columns != nil && recompiled == p.recompiled {
		return
	}
	names := make([]string, p.ColumnCount())
	for i := range names {
		names[i] = p.ColumnName(i)
	}
	p.columns, p.recompiled = sql.NewColumns(names), recompiled
}
