package sqlite

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sql/declared"
)

// rebuild is the remedy for all that SQLite cannot alter.
const rebuild = "rebuild the table in a 'beforeMigrations' entry"

// engine is SQLite's side of a declared schema.
type engine struct{}

func checkColumn(column declared.Column) error {
	if column.Identity != "" && (!column.PrimaryKey || column.Type != "integer") {
		return errors.New("declares identity, which SQLite allows only on an integer primary key")
	}
	_, err := literal(column.Default)
	return err
}

func (engine) Namespace() string                          { return "main" }
func (engine) Qualify(name string) string                 { return sql.Quote(name) }
func (engine) Prepare(context.Context, sql.Session) error { return nil }
func (engine) Now() string                                { return "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')" }

// Fold follows SQLite in ignoring the case of ASCII letters only.
func (engine) Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func (e engine) CreateTable(table *declared.Table) string {
	var parts []string
	for _, column := range table.Columns {
		parts = append(parts, e.ColumnDefinition(column))
	}
	for _, key := range table.ForeignKeys {
		parts = append(parts, "CONSTRAINT "+sql.Quote(key.Name)+" "+key.Clause(sql.Quote(key.Target)))
	}
	return "CREATE TABLE " + sql.Quote(table.Name) + " (\n  " + strings.Join(parts, ",\n  ") + "\n)"
}

func (engine) ColumnDefinition(column declared.Column) string {
	text := sql.Quote(column.Name) + " " + strings.ToUpper(column.Type)
	if column.PrimaryKey {
		text += " PRIMARY KEY"
	}
	if column.Identity != "" {
		text += " AUTOINCREMENT"
	}
	text += column.Constraints()
	if column.DefaultExpression != "" {
		return text + " DEFAULT (" + column.DefaultExpression + ")"
	}
	if column.Default != nil {
		text += " DEFAULT " + defaultOf(column)
	}
	return text
}

func defaultOf(column declared.Column) string {
	written, _ := literal(column.Default) // checkColumn has tried it.
	return cmp.Or(strings.TrimSpace(column.DefaultExpression), written)
}

// literal is for defaults, which cannot be bound.
func literal(v any) (string, error) {
	switch v := v.(type) {
	case bool:
		if v {
			return "1", nil
		}
		return "0", nil
	case []byte:
		return "x'" + hex.EncodeToString(v) + "'", nil
	}
	text, err := value.Text(v)
	if _, isNumber := value.AsFloat(v); isNumber {
		return text, err
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'", err
}

// AlterColumn compares a default only when its declaration changes, since a table that was made by hand
// may spell the same one otherwise.
func (engine) AlterColumn(_ string, live declared.LiveColumn, column declared.Column, newDefault bool) ([]string, error) {
	switch {
	case live.Type != column.Type:
		return nil, fmt.Errorf("SQLite cannot change a column's type (%s to %s); %s", live.Type, column.Type, rebuild)
	case live.Nullable != column.Nullable:
		return nil, fmt.Errorf("SQLite cannot add or drop NOT NULL; %s", rebuild)
	case !live.KeyedAs(column):
		return nil, fmt.Errorf("SQLite cannot add or drop a column constraint in place; declare a unique index, or %s", rebuild)
	case live.HasDefault != column.HasDefault():
		return nil, fmt.Errorf("SQLite cannot change a column default; %s", rebuild)
	case newDefault && column.HasDefault() && live.Default != defaultOf(column):
		return nil, fmt.Errorf("SQLite cannot change a column default; %s, with DEFAULT (%s)", rebuild, defaultOf(column))
	}
	return nil, nil
}

func (engine) CheckCopy(from declared.LiveColumn, to declared.Column) error {
	if from.Type != to.Type {
		return fmt.Errorf("the values are %s, and a column of %s would store them unconverted; convert them in a migration", from.Type, to.Type)
	}
	return nil
}

// SetForeignKey looks for a key by its columns, because SQLite does not report its name. A new table has its keys.
func (engine) SetForeignKey(_ string, live *declared.LiveTable, key declared.ForeignKey) ([]string, error) {
	switch {
	case live == nil || slices.ContainsFunc(live.ForeignKeys, key.Same):
		return nil, nil
	case slices.ContainsFunc(live.ForeignKeys, key.SameColumns):
		return nil, fmt.Errorf("the foreign key differs from its declaration, and SQLite cannot alter it; %s", rebuild)
	}
	return nil, fmt.Errorf("a foreign key cannot be added to an existing table in SQLite; %s", rebuild)
}

func (engine) DropForeignKey(string, string) (string, error) {
	return "", fmt.Errorf("SQLite has no DROP CONSTRAINT; %s", rebuild)
}

// DropTable refuses a table that others refer to: their rows would lose their parents.
func (engine) DropTable(ctx context.Context, session sql.Session, table string) error {
	referrers, err := referrersOf(ctx, session, table)
	if err != nil {
		return err
	}
	if len(referrers) > 0 {
		return fmt.Errorf("the table '%s' still has a foreign key to it", referrers[0].Name)
	}
	return session.Script(ctx, "DROP TABLE "+sql.Quote(table))
}

// referrer is a table with a foreign key to another.
type referrer struct{ Name string }

func referrersOf(ctx context.Context, session sql.Session, table string) ([]referrer, error) {
	return declared.Read[referrer](ctx, session, `
		SELECT s.name FROM sqlite_schema s, pragma_foreign_key_list(s.name) k
		WHERE s.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND s.name <> ?1 COLLATE NOCASE`, table)
}
