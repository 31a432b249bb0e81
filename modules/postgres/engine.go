package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sql/declared"
)

const (
	byHand = "in a 'beforeMigrations' entry"
	// maxName is where the server cuts an identifier.
	maxName = 63
)

// engine is PostgreSQL's side of a declared schema. It names the namespace in every statement, so that
// no search path decides where a table lands.
type engine struct{ namespace string }

func checkColumn(column declared.Column) error {
	if column.Identity != "" && column.HasDefault() {
		return errors.New("declares identity and a default, and can have only one of them")
	}
	_, err := defaultOf(column)
	return err
}

func (e engine) Namespace() string          { return e.namespace }
func (e engine) Qualify(name string) string { return sql.Quote(e.namespace) + "." + sql.Quote(name) }
func (engine) Fold(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), maxName)], "")
}

func (engine) Now() string {
	return `to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`
}

// Prepare looks first, because IF NOT EXISTS too needs the right to create namespaces.
func (e engine) Prepare(ctx context.Context, session sql.Session) error {
	found, err := declared.Read[struct{}](ctx, session, "SELECT 1 FROM pg_namespace WHERE nspname = $1", e.namespace)
	if err != nil || len(found) > 0 {
		return err
	}
	return session.Script(ctx, "CREATE SCHEMA "+sql.Quote(e.namespace))
}

func (e engine) CreateTable(table *declared.Table) string {
	parts := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		parts[i] = e.ColumnDefinition(column)
	}
	return "CREATE TABLE " + e.Qualify(table.Name) + " (" + strings.Join(parts, ", ") + ")"
}

func (engine) ColumnDefinition(column declared.Column) string {
	text := sql.Quote(column.Name) + " " + typeOf(column).String()
	if column.Identity != "" {
		text += " GENERATED " + strings.ToUpper(column.Identity) + " AS IDENTITY"
	}
	if column.PrimaryKey {
		text += " PRIMARY KEY"
	}
	clause, _ := defaultOf(column) // checkColumn has tried it.
	return text + column.Constraints() + clause
}

// defaultOf returns the DEFAULT clause, if any. A default cannot be bound.
func defaultOf(column declared.Column) (string, error) {
	switch {
	case !column.HasDefault():
		return "", nil
	case column.DefaultExpression != "":
		return " DEFAULT (" + column.DefaultExpression + ")", nil
	}
	text, err := encode(column.Default, !column.Array)
	if _, isNumber := value.AsFloat(column.Default); !isNumber || strings.HasPrefix(column.Type, "json") {
		text = quoteText(text)
	}
	return " DEFAULT " + text, err
}

func (e engine) AlterColumn(table string, live declared.LiveColumn, column declared.Column, newDefault bool) ([]string, error) {
	from, to := parseType(live.Type), typeOf(column)
	switch {
	case !from.fitsIn(to):
		return nil, fmt.Errorf("changing %s to %s is not a widening conversion; convert the column %s", from, to, byHand)
	case !live.KeyedAs(column):
		return nil, fmt.Errorf("a primary key or a unique constraint cannot be added or dropped here; declare a unique index, or do it %s", byHand)
	case live.Nullable && !column.Nullable:
		return nil, fmt.Errorf("adding NOT NULL fails if any row holds NULL; fill the column and SET NOT NULL %s", byHand)
	}
	var statements []string
	alter := "ALTER TABLE " + e.Qualify(table) + " ALTER COLUMN " + sql.Quote(column.Name)
	if from != to {
		statements = append(statements, alter+" TYPE "+to.String())
	}
	if column.Nullable && !live.Nullable {
		statements = append(statements, alter+" DROP NOT NULL")
	}
	clause, err := defaultOf(column)
	switch {
	case column.HasDefault() && (newDefault || !live.HasDefault):
		statements = append(statements, alter+" SET"+clause)
	case !column.HasDefault() && live.HasDefault && column.Identity == "": // An adopted serial keeps its sequence.
		statements = append(statements, alter+" DROP DEFAULT")
	}
	return statements, err
}

func (engine) CheckCopy(from declared.LiveColumn, to declared.Column) error {
	if !parseType(from.Type).fitsIn(typeOf(to)) {
		return fmt.Errorf("copying %s into %s is not a widening conversion; convert the data %s", from.Type, typeOf(to), byHand)
	}
	return nil
}

func (e engine) SetForeignKey(table string, live *declared.LiveTable, key declared.ForeignKey) ([]string, error) {
	add := "ALTER TABLE " + e.Qualify(table) + " ADD CONSTRAINT " + sql.Quote(key.Name) + " " + key.Clause(e.Qualify(key.Target))
	holds := func(existing declared.ForeignKey) bool {
		return existing.Name == e.Fold(key.Name) && existing.Same(key)
	}
	if live != nil && slices.ContainsFunc(live.ForeignKeys, holds) {
		return nil, nil
	}
	drop, err := e.DropForeignKey(table, key.Name)
	return []string{drop, add}, err
}

func (e engine) DropForeignKey(table, name string) (string, error) {
	return "ALTER TABLE " + e.Qualify(table) + " DROP CONSTRAINT IF EXISTS " + sql.Quote(name), nil
}

func (e engine) DropTable(ctx context.Context, session sql.Session, table string) error {
	return session.Script(ctx, "DROP TABLE "+e.Qualify(table))
}
