package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	byHand = "in a 'prepare' entry"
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
	var parts []string
	for _, column := range table.Columns {
		parts = append(parts, e.ColumnDefinition(column))
	}
	for _, check := range table.Checks {
		parts = append(parts, check.Clause())
	}
	return "CREATE TABLE " + e.Qualify(table.Name) + " (" + strings.Join(parts, ", ") + ")"
}

func (e engine) ColumnDefinition(column declared.Column) string {
	written := typeOf(column)
	if column.Enum != nil {
		written.name = e.Qualify(column.Type)
	}
	text := sql.Quote(column.Name) + " " + written.String()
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

func (e engine) AlterColumn(table string, live declared.LiveColumn, column declared.Column, edit declared.Edit) ([]string, error) {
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
	case column.HasDefault() && (edit.NewDefault || !live.HasDefault):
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
	return e.dropConstraint(table, name), nil
}

func (e engine) DropTable(ctx context.Context, session sql.Session, table string) error {
	return session.Script(ctx, "DROP TABLE "+e.Qualify(table))
}

// SetCheck replaces a check whose expression it has no record of, since the server gives none back as it was written.
func (e engine) SetCheck(table string, live *declared.LiveTable, check declared.Check, recorded bool) ([]string, error) {
	_, present := live.Checks[e.Fold(check.Name)]
	if present && recorded {
		return nil, nil
	}
	add := "ALTER TABLE " + e.Qualify(table) + " ADD " + check.Clause()
	if check.Deferred() {
		add += " NOT VALID"
	}
	if present {
		return []string{e.dropConstraint(table, check.Name), add}, nil
	}
	return []string{add}, nil
}

func (e engine) DropCheck(table, name string) ([]string, error) {
	return []string{e.dropConstraint(table, name)}, nil
}

func (e engine) dropConstraint(table, name string) string {
	return "ALTER TABLE " + e.Qualify(table) + " DROP CONSTRAINT IF EXISTS " + sql.Quote(name)
}

// InsertSeed moves an identity's counter past a number that the row brings, or a later row would be given it too.
func (e engine) InsertSeed(ctx context.Context, session sql.Session, table *declared.Table, row *value.Map) error {
	insert := sql.Builder{Dialect: sql.PostgreSQL}
	insert.Write("INSERT INTO ", e.Qualify(table.Name), " (", sql.QuoteAll(row.Keys()), ") OVERRIDING SYSTEM VALUE VALUES (")
	insert.BindAll(row.Values())
	insert.Write(")")
	if _, err := session.Execute(ctx, insert.Statement()); err != nil {
		return err
	}
	for _, column := range table.Columns {
		if column.Identity == "" || !row.Has(column.Name) {
			continue
		}
		_, err := session.Execute(ctx, sql.Statement{Args: []any{e.Qualify(table.Name), column.Name, row.At(column.Name)}, Text: `
			SELECT setval(counter, $3::bigint) FROM pg_get_serial_sequence($1, $2) counter
			WHERE $3::bigint > coalesce(pg_sequence_last_value(counter), 0)`})
		if err != nil {
			return err
		}
	}
	return nil
}
