// Package sqlrepository reads and writes one table without any SQL in the manifest.
package sqlrepository

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "sql-repository".
var Module = kernel.Module{
	Name:     "sql-repository",
	Versions: "<0.22.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Read":   controller((*repository).read),
		"Create": controller((*repository).create),
		"Update": controller((*repository).update),
		"Delete": controller((*repository).delete),
	},
	Checks: map[string]kernel.Check{"Read": checkTable, "Create": checkTable, "Update": checkTable, "Delete": checkTable},
}

// checkTable holds `table` to the form that the pinned version has.
func checkTable(declared *program.Resource) error {
	var problem *fault.Error
	switch written := declared.Config.At("table").(type) {
	case string:
		if !declared.Predates(tableIsDeclared) {
			problem = fault.New("INVALID_REFERENCE_FORM", "`table` takes a declared table, as in `!ref %s`; it took a name before %s", written, tableIsDeclared.Version())
		}
	case *program.Ref:
		if declared.Predates(tableIsDeclared) {
			problem = fault.New("SCHEMA_VIOLATION", "`table` takes a name before %s, and the import pins %s", tableIsDeclared.Version(), declared.Version)
		}
	}
	if problem == nil {
		return nil
	}
	return fault.Locate(problem, "", declared.Node.Locate("table"))
}

type config struct {
	Connection *kernel.Ref
	Table      table
}

// table is the SQL for a table, and for the columns to read from it.
type table struct {
	name    func(*sql.Connection) string
	columns string
}

// DecodeValue reads only the declared columns of a declared table, which may still have others.
func (t *table) DecodeValue(written any) error {
	switch written := written.(type) {
	case string:
		*t = table{name: func(*sql.Connection) string { return sql.QuotePath(written) }, columns: "*"}
		return nil
	case *kernel.Ref:
		declaration, err := kernel.As[*declared.Table](written)
		if err != nil {
			return err
		}
		*t = table{name: declaration.Identifier, columns: sql.QuoteAll(declaration.RowColumns())}
		return nil
	}
	return errors.New("expected a table")
}

type repository struct {
	*sql.Connection
	table
}

type call struct{ Data, Filters *value.Map }

func controller(compose func(*repository, call) (sql.Statement, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, _ *kernel.Resource, config config) (kernel.Instance, error) {
		connection, err := kernel.As[*sql.Connection](config.Connection)
		if err != nil {
			return nil, err
		}
		repo := &repository{Connection: connection, table: config.Table}
		return kernel.Func[call](func(ctx context.Context, inputs call) (any, error) {
			statement, err := compose(repo, inputs)
			if err != nil {
				return nil, err
			}
			statement.Declared = true
			result, err := connection.Execute(ctx, statement)
			return result.Value(), err
		}), nil
	})
}

func (r *repository) read(c call) (sql.Statement, error) {
	if r.columns == "" {
		return sql.Statement{}, errors.New("the table has only internal columns, so there is nothing to read")
	}
	return r.Dialect.Select(r.name(r.Connection), r.columns, c.Filters), nil
}

func (r *repository) create(c call) (sql.Statement, error) {
	return r.Dialect.Insert(r.name(r.Connection), c.Data), require("data", c.Data)
}

func (r *repository) update(c call) (sql.Statement, error) {
	return r.Dialect.Update(r.name(r.Connection), c.Data, c.Filters), cmp.Or(require("data", c.Data), require("filters", c.Filters))
}

func (r *repository) delete(c call) (sql.Statement, error) {
	return r.Dialect.Delete(r.name(r.Connection), c.Filters), require("filters", c.Filters)
}

// require keeps a call that forgot its filters from changing every row.
func require(input string, columns *value.Map) error {
	if columns.Len() == 0 {
		return fault.Throw(fault.InputInvalid, "`%s` must name at least one column", input)
	}
	return nil
}
