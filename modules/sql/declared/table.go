// Package declared makes a database match declared tables. It holds what the Table and Schema kinds
// of all engines share: the comparison, the history, and the rules for dropping.
package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
)

// Table is the instance of a declared table.
type Table struct {
	kernel.NoInit
	Name        string
	Columns     []Column
	Indexes     []Index
	ForeignKeys []ForeignKey

	// namespaces holds, by connection, the namespace of the schemas that list the table, or "" if they differ.
	namespaces sync.Map
}

func (t *Table) place(connection *sql.Connection, namespace string) {
	if other, listed := t.namespaces.LoadOrStore(connection, namespace); listed && other != namespace {
		t.namespaces.Store(connection, "")
	}
}

// Identifier returns the SQL for the table on a connection. It names the namespace that a schema has chosen
// for the table, and leaves the default one to the search path.
func (t *Table) Identifier(connection *sql.Connection) string {
	placed, _ := t.namespaces.Load(connection)
	if namespace, _ := placed.(string); namespace != "" && namespace != "public" {
		return sql.Quote(namespace) + "." + sql.Quote(t.Name)
	}
	return sql.Quote(t.Name)
}

// Column is a declared column.
type Column struct {
	Name, Type                          string
	Length, Precision, Scale            int
	Nullable, Array, PrimaryKey, Unique bool
	// Default is a literal, and DefaultExpression is SQL.
	Default                                  any
	DefaultExpression, Identity, RenamedFrom string

	written *value.Map
}

// HasDefault reports whether the column has a value for rows that give none.
func (c Column) HasDefault() bool { return c.Default != nil || c.DefaultExpression != "" }

// Index is an index, declared or live.
type Index struct {
	Name, Method, Where string
	Columns             []string
	Unique              bool

	written *value.Map
}

// ForeignKey is a foreign key, declared or live. Its actions are in upper or lower case.
type ForeignKey struct {
	Name, OnDelete, OnUpdate string
	Columns                  []string
	Target                   string
	TargetColumns            []string
}

// Snapshot lets expressions read the table's name.
func (t *Table) Snapshot() (*value.Map, error) { return value.MapOf("table", t.Name), nil }

// TableController returns the controller of an engine's Table kind. check has the engine's own rules.
func TableController(check func(Column) error) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		config := r.Config()
		t := &Table{Name: config.Text("table")}
		for name := range config.Map("columns").All() {
			if err := t.addColumn(name, config.Map("columns"), check); err != nil {
				return nil, fmt.Errorf("column '%s.%s' %w", t.Name, name, err)
			}
		}
		for name := range config.Map("indexes").All() {
			if err := t.addIndex(name, config.Map("indexes").Map(name)); err != nil {
				return nil, fmt.Errorf("index '%s.%s' %w", t.Name, name, err)
			}
		}
		for name := range config.Map("foreignKeys").All() {
			if err := t.addForeignKey(name, config.Map("foreignKeys").Map(name)); err != nil {
				return nil, fmt.Errorf("foreign key '%s.%s' %w", t.Name, name, err)
			}
		}
		return t, nil
	}
}

func (t *Table) addColumn(name string, all *value.Map, check func(Column) error) error {
	column := Column{Name: name, Nullable: true, written: all.Map(name)}
	if err := value.Decode(column.written, &column); err != nil {
		return err
	}
	isKey := column.PrimaryKey || column.Identity != ""
	switch {
	case isKey && column.written.At("nullable") == true:
		return errors.New("is declared nullable, which a primary key or an identity column cannot be")
	case column.PrimaryKey && slices.ContainsFunc(t.Columns, func(other Column) bool { return other.PrimaryKey }):
		return errors.New("is a second primaryKey; create a table with a composite key in a migration")
	case all.Has(column.RenamedFrom):
		return fmt.Errorf("has renamedFrom '%s', which is still declared", column.RenamedFrom)
	}
	column.Nullable = column.Nullable && !isKey
	t.Columns = append(t.Columns, column)
	return check(column)
}

func (t *Table) addIndex(name string, written *value.Map) error {
	index := Index{Name: name, written: written}
	if err := value.Decode(written, &index); err != nil {
		return err
	}
	t.Indexes = append(t.Indexes, index)
	return t.requireColumns(index.Columns)
}

func (t *Table) addForeignKey(name string, written *value.Map) error {
	var fields struct {
		ForeignKey
		References struct {
			Table   *kernel.Ref
			Columns []string
		}
	}
	if err := value.Decode(written, &fields); err != nil {
		return err
	}
	key := fields.ForeignKey
	key.Name, key.Target, key.TargetColumns = name, nameOf(fields.References.Table), fields.References.Columns
	if key.Target == "" {
		// Only the name of a table that is not there yet can be unknown, so this is a deferral.
		_, err := fields.References.Table.Resource()
		return err
	}
	if len(key.Columns) != len(key.TargetColumns) {
		return fmt.Errorf("has %d columns, and references %d", len(key.Columns), len(key.TargetColumns))
	}
	t.ForeignKeys = append(t.ForeignKeys, key)
	return t.requireColumns(key.Columns)
}

// nameOf needs no instance for a name that is written out, so that tables can refer to each other.
func nameOf(table *kernel.Ref) string {
	if created, err := kernel.As[*Table](table); err == nil {
		return created.Name
	}
	return table.Declaration().Config.Text("table")
}

func (t *Table) requireColumns(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(t.Columns, func(column Column) bool { return column.Name == name }) {
			return fmt.Errorf("names the column '%s', which the table does not declare", name)
		}
	}
	return nil
}

// Constraints returns the part of a column's definition that all engines write alike.
func (c Column) Constraints() string {
	text := ""
	if !c.Nullable {
		text += " NOT NULL"
	}
	if c.Unique {
		text += " UNIQUE"
	}
	return text
}

// Clause returns the key as a table constraint, given the identifier of its target.
func (k ForeignKey) Clause(target string) string {
	text := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", sql.QuoteAll(k.Columns), target, sql.QuoteAll(k.TargetColumns))
	if k.OnDelete != "" {
		text += " ON DELETE " + action(k.OnDelete)
	}
	if k.OnUpdate != "" {
		text += " ON UPDATE " + action(k.OnUpdate)
	}
	return text
}

func action(written string) string { return strings.ToUpper(cmp.Or(written, "no action")) }

// SameColumns reports whether two keys link the same columns.
func (k ForeignKey) SameColumns(other ForeignKey) bool {
	return k.Target == other.Target && slices.Equal(k.Columns, other.Columns) && slices.Equal(k.TargetColumns, other.TargetColumns)
}

// Same reports whether two keys do the same, whatever their names.
func (k ForeignKey) Same(other ForeignKey) bool {
	return k.SameColumns(other) && action(k.OnDelete) == action(other.OnDelete) && action(k.OnUpdate) == action(other.OnUpdate)
}

// Create returns the statement that makes the index on the table with the given identifier.
func (i Index) Create(table string) string {
	text := "CREATE INDEX "
	if i.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	text += sql.Quote(i.Name) + " ON " + table
	if i.Method != "" {
		text += " USING " + i.Method
	}
	text += " (" + sql.QuoteAll(i.Columns) + ")"
	if i.Where != "" {
		text += " WHERE " + i.Where
	}
	return text
}
