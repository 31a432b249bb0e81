package declared

import (
	"context"

	"github.com/telo-operator/telo-operator/modules/sql"
)

// Engine is what differs between databases, for one namespace. A method that returns statements and
// an error refuses a change that way, and says what to do instead.
type Engine interface {
	// Namespace returns the name of the namespace.
	Namespace() string
	// Qualify returns the identifier of a table or an index.
	Qualify(name string) string
	// Fold returns the same text for names that the engine takes as one.
	Fold(name string) string
	// Prepare creates the namespace if it is missing.
	Prepare(ctx context.Context, session sql.Session) error
	// Now returns the SQL for the database's time, as sql.Timestamp writes it.
	Now() string
	// Inspect returns a table as it is, or nil.
	Inspect(ctx context.Context, session sql.Session, table string) (*LiveTable, error)

	CreateTable(table *Table) string
	ColumnDefinition(column Column) string
	// AlterColumn returns nothing for a column that is as declared. newDefault is set if the default is
	// not the one that was last declared, which engines do not give back as it was written.
	AlterColumn(table string, live LiveColumn, column Column, newDefault bool) ([]string, error)
	// CheckCopy refuses if the values of a column would not survive in the one that replaces it.
	CheckCopy(from LiveColumn, to Column) error
	// SetForeignKey returns what makes a key hold, after all tables exist. live is nil for a new table.
	SetForeignKey(table string, live *LiveTable, key ForeignKey) ([]string, error)
	// DropForeignKey returns what removes a key.
	DropForeignKey(table, name string) (string, error)
	// DropTable removes a table, and no data of any other.
	DropTable(ctx context.Context, session sql.Session, table string) error
}

// LiveTable is a table as the database has it. The keys of its maps are folded.
type LiveTable struct {
	Columns map[string]LiveColumn
	// Indexes lacks those that stand behind a constraint.
	Indexes     map[string]Index
	ForeignKeys []ForeignKey
}

// LiveColumn is a column as the database has it.
type LiveColumn struct {
	// Type is in the engine's own spelling.
	Type                             string
	Nullable, HasDefault, PrimaryKey bool
	// Default is the SQL of the default, on an engine that gives it back as it was written.
	Default string
	// Unique is set by a constraint on this column alone, and UniqueIndex by an index.
	Unique, UniqueIndex bool
}

// KeyedAs reports whether the column is a key, and unique, as declared. An index may do the work of a
// constraint, but being declared apart, it does not make the column differ.
func (l LiveColumn) KeyedAs(column Column) bool {
	unique := column.PrimaryKey || l.Unique == column.Unique || (column.Unique && l.UniqueIndex)
	return unique && l.PrimaryKey == column.PrimaryKey
}

// AddIndex records an index of the table, after its columns. constraint is set for one that stands
// behind a UNIQUE constraint.
func (t *LiveTable) AddIndex(index Index, constraint, partial bool) {
	if !constraint {
		t.Indexes[index.Name] = index
	}
	if !index.Unique || partial || len(index.Columns) != 1 {
		return
	}
	if column, found := t.Columns[index.Columns[0]]; found {
		column.Unique, column.UniqueIndex = column.Unique || constraint, true
		t.Columns[index.Columns[0]] = column
	}
}
