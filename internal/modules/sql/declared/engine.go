package declared

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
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
	// AlterColumn returns nothing for a column that is as declared.
	AlterColumn(table string, live LiveColumn, column Column, edit Edit) ([]string, error)
	// CheckCopy refuses if the values of a column would not survive in the one that replaces it.
	CheckCopy(from LiveColumn, to Column) error
	// SetForeignKey returns what makes a key hold, after all tables exist. live is nil for a new table.
	SetForeignKey(table string, live *LiveTable, key ForeignKey) ([]string, error)
	// DropForeignKey returns what removes a key.
	DropForeignKey(table, name string) (string, error)
	// DropTable removes a table, and no data of any other.
	DropTable(ctx context.Context, session sql.Session, table string) error
	// SetCheck returns what makes a check hold in a table that exists. recorded is set if the last
	// declaration had the same expression under that name.
	SetCheck(table string, live *LiveTable, check Check, recorded bool) ([]string, error)
	// DropCheck returns what removes a check that the table has.
	DropCheck(table, name string) ([]string, error)
	// InsertSeed adds a row, which may bring its own value for an identity column.
	InsertSeed(ctx context.Context, session sql.Session, table *Table, row *value.Map) error
	// Referrers returns the foreign keys that point to a table, its own too.
	Referrers(ctx context.Context, session sql.Session, table string) ([]Referrer, error)
}

// Catalogue is an Engine whose database has enum types and extensions. Any other keeps an enum's values
// in the definition of each column that has it.
type Catalogue interface {
	// InspectEnum returns a type's values in order, and whether there is such a type.
	InspectEnum(ctx context.Context, session sql.Session, name string) ([]string, bool, error)
	CreateEnum(enum *Enum) string
	// ExtendEnum returns what adds the values that are not among the live ones.
	ExtendEnum(enum *Enum, live []string) []string
	// HasExtension reports whether the database has an extension, in any namespace.
	HasExtension(ctx context.Context, session sql.Session, name string) (bool, error)
	CreateExtension(name string) string
	// Enter lets the rest of the transaction use the namespace's types and functions by their bare names.
	Enter(ctx context.Context, session sql.Session) error
}

// Edit says how a column differs from its last declaration, where the database cannot tell.
type Edit struct {
	// NewDefault is needed because engines do not give a default back as it was written.
	NewDefault bool
	// LeftEnum is set if the column was of an enum, and no longer is.
	LeftEnum bool
}

// Referrer is a foreign key, seen from its target.
type Referrer struct {
	// Table is the identifier of the table that has the key.
	Table                  string
	Columns, TargetColumns []string
}

// LiveCheck is a named check as the database has it.
type LiveCheck struct {
	// Expression is in the engine's own spelling.
	Expression string
	// Unvalidated is set while the rows from before the check have not been tested.
	Unvalidated bool
}

// LiveTable is a table as the database has it. The keys of its maps are folded.
type LiveTable struct {
	Columns map[string]LiveColumn
	// Indexes lacks those that stand behind a constraint.
	Indexes     map[string]Index
	ForeignKeys []ForeignKey
	Checks      map[string]LiveCheck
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
	// Values are those that the table's own definition limits the column to, if it does.
	Values []string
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
