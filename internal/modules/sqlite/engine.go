package sqlite

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// rebuild is the remedy for all that SQLite cannot alter.
const rebuild = "rebuild the table in a 'prepare' entry"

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
	for _, check := range table.Checks {
		parts = append(parts, check.Clause())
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
	if column.Enum != nil {
		text += " " + enumCheck(column)
	}
	if column.DefaultExpression != "" {
		return text + " DEFAULT (" + column.DefaultExpression + ")"
	}
	if column.Default != nil {
		text += " DEFAULT " + defaultOf(column)
	}
	return text
}

// enumCheck stands for an enum, since SQLite has no named types.
func enumCheck(column declared.Column) string {
	labels := make([]string, len(column.Enum.Values))
	for i, label := range column.Enum.Values {
		labels[i], _ = literal(label) // Text always has one.
	}
	return "CHECK (" + sql.Quote(column.Name) + " IN (" + strings.Join(labels, ", ") + "))"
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
func (engine) AlterColumn(_ string, live declared.LiveColumn, column declared.Column, edit declared.Edit) ([]string, error) {
	isNew := func(label string) bool { return !slices.Contains(live.Values, label) }
	switch {
	case live.Type != column.Type:
		return nil, fmt.Errorf("SQLite cannot change a column's type (%s to %s); %s", live.Type, column.Type, rebuild)
	case live.Nullable != column.Nullable:
		return nil, fmt.Errorf("SQLite cannot add or drop NOT NULL; %s", rebuild)
	case !live.KeyedAs(column):
		return nil, fmt.Errorf("SQLite cannot add or drop a column constraint in place; declare a unique index, or %s", rebuild)
	case live.HasDefault != column.HasDefault():
		return nil, fmt.Errorf("SQLite cannot change a column default; %s", rebuild)
	case edit.NewDefault && column.HasDefault() && live.Default != defaultOf(column):
		return nil, fmt.Errorf("SQLite cannot change a column default; %s, with DEFAULT (%s)", rebuild, defaultOf(column))
	case column.Enum != nil && slices.ContainsFunc(column.Enum.Values, isNew):
		return nil, fmt.Errorf("SQLite cannot change the values that a column takes; %s, with %s", rebuild, enumCheck(column))
	case edit.LeftEnum && live.Values != nil:
		return nil, fmt.Errorf("SQLite cannot drop the CHECK that stands for an enum; %s", rebuild)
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

func (e engine) SetCheck(_ string, live *declared.LiveTable, check declared.Check, _ bool) ([]string, error) {
	if existing, found := live.Checks[e.Fold(check.Name)]; found && existing.Expression == spell(tokenize(check.Expression)) {
		return nil, nil
	}
	return nil, fmt.Errorf("SQLite cannot add or change a check in place; %s, with %s", rebuild, check.Clause())
}

func (engine) DropCheck(string, string) ([]string, error) {
	return nil, fmt.Errorf("SQLite cannot drop a check in place; %s", rebuild)
}

func (engine) InsertSeed(ctx context.Context, session sql.Session, table *declared.Table, row *value.Map) error {
	_, err := session.Execute(ctx, sql.SQLite.Insert(sql.Quote(table.Name), row))
	return err
}

func (e engine) Referrers(ctx context.Context, session sql.Session, table string) ([]declared.Referrer, error) {
	others, err := referrersOf(ctx, session, table)
	if err != nil {
		return nil, err
	}
	var all []declared.Referrer
	for _, other := range append(slices.Compact(others), referrer{table}) {
		keys, err := inspectForeignKeys(ctx, session, other.Name)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			if e.Fold(key.Target) == e.Fold(table) {
				all = append(all, declared.Referrer{Table: sql.Quote(other.Name), Columns: key.Columns, TargetColumns: key.TargetColumns})
			}
		}
	}
	return all, nil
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
