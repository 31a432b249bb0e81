// Package declared makes a database match declared tables. It holds what the Table and Schema kinds
// of all engines share: the comparison, the history, and the rules for dropping.
package declared

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Table is the instance of a declared table.
type Table struct {
	kernel.NoInit
	Name, RenamedFrom string
	// Columns holds the internal ones too.
	Columns     []Column
	Indexes     []Index
	ForeignKeys []ForeignKey
	Checks      []Check

	seeds seeds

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

// Snapshot lets expressions read the table's name.
func (t *Table) Snapshot() (*value.Map, error) { return value.MapOf("table", t.Name), nil }

// RowColumns returns the names of the columns that those who use the table see.
func (t *Table) RowColumns() []string {
	var names []string
	for _, column := range t.Columns {
		if !column.Internal {
			names = append(names, column.Name)
		}
	}
	return names
}

// Column finds a column by its name.
func (t *Table) Column(name string) (Column, bool) {
	if i := slices.IndexFunc(t.Columns, func(column Column) bool { return column.Name == name }); i >= 0 {
		return t.Columns[i], true
	}
	return Column{}, false
}

// TableController returns the controller of an engine's Table kind. check has the engine's own rules.
func TableController(check func(Column) error) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		config := r.Config()
		t := &Table{Name: config.Text("table"), RenamedFrom: config.Text("renamedFrom")}
		for _, part := range []struct {
			field, noun string
			add         func(name string, written *value.Map) error
		}{
			{"columns", "column", t.columnAdder(false)}, {"internalColumns", "column", t.columnAdder(true)},
			{"indexes", "index", t.addIndex}, {"foreignKeys", "foreign key", t.addForeignKey}, {"checks", "check", t.addCheck},
		} {
			for name := range config.Map(part.field).All() {
				if err := part.add(name, config.Map(part.field).Map(name)); err != nil {
					return nil, fmt.Errorf("%s '%s.%s' %w", part.noun, t.Name, name, err)
				}
			}
		}
		for _, column := range t.Columns {
			if _, declared := t.Column(column.RenamedFrom); declared {
				return nil, fmt.Errorf("column '%s.%s' has renamedFrom '%s', which is still declared", t.Name, column.Name, column.RenamedFrom)
			}
			if err := check(column); err != nil {
				return nil, fmt.Errorf("column '%s.%s' %w", t.Name, column.Name, err)
			}
		}
		if err := t.readSeeds(config.Map("seeds")); err != nil {
			return nil, fmt.Errorf("the seeds of '%s': %w", t.Name, err)
		}
		return t, nil
	}
}

func (t *Table) columnAdder(internal bool) func(string, *value.Map) error {
	return func(name string, written *value.Map) error {
		column, err := newColumn(name, written)
		if err != nil {
			return err
		}
		if _, twice := t.Column(name); twice {
			return errors.New("is in both 'columns' and 'internalColumns'")
		}
		if column.PrimaryKey && slices.ContainsFunc(t.Columns, func(other Column) bool { return other.PrimaryKey }) {
			return errors.New("is a second primaryKey; create a table with a composite key in a migration")
		}
		column.Internal = internal
		t.Columns = append(t.Columns, column)
		return nil
	}
}

func (t *Table) addCheck(name string, written *value.Map) error {
	check := Check{Name: name, written: written}
	if err := value.Decode(written, &check); err != nil {
		return err
	}
	t.Checks = append(t.Checks, check)
	return nil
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
		if _, declared := t.Column(name); !declared {
			return fmt.Errorf("names the column '%s', which the table does not declare", name)
		}
	}
	return nil
}
