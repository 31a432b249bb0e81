// Package crud serves a table as a REST API. Its routes are in telo.yaml, and their SQL is here.
package crud

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
)

//go:embed telo.yaml
var manifest string

// Module is the module "crud".
var Module = kernel.Module{
	Name:        "crud",
	Versions:    ">=0.3.0 <0.14.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

const idColumn = "id"

type storeConfig struct {
	Connection *kernel.Ref
	Table      string
	Properties []string
}

type store struct {
	connection *sql.Connection
	// table and columns are SQL.
	table, columns string
}

type call struct {
	Action string
	// Path holds the path's parameters: none, or the item's id.
	Path, Item *value.Map
}

func newStore(_ context.Context, _ *kernel.Resource, config storeConfig) (kernel.Instance, error) {
	columns := []string{sql.Quote(idColumn)}
	for _, property := range config.Properties {
		columns = append(columns, sql.Quote(columnOf(property))+" AS "+sql.Quote(property))
	}
	connection, err := kernel.As[*sql.Connection](config.Connection)
	s := &store{connection: connection, table: sql.QuotePath(config.Table), columns: strings.Join(columns, ", ")}
	return kernel.Func[call](s.invoke), err
}

func (s *store) invoke(ctx context.Context, c call) (any, error) {
	statement, err := s.compose(c)
	if err != nil {
		return nil, err
	}
	statement.Declared = true
	result, err := s.connection.Execute(ctx, statement)
	return result.Value(), err
}

func (s *store) compose(c call) (sql.Statement, error) {
	var filters *value.Map
	for _, id := range c.Path.All() {
		filters = value.MapOf(idColumn, id)
	}
	row := value.NewMap(c.Item.Len())
	for property, v := range c.Item.All() {
		row.Set(columnOf(property), v)
	}
	switch dialect := s.connection.Dialect; {
	case c.Action == "list":
		return dialect.Select(s.table, s.columns, nil), nil
	case c.Action == "create":
		return dialect.Insert(s.table, row), nil
	case filters == nil:
		return sql.Statement{}, fmt.Errorf("'%s' needs an item's id", c.Action)
	case c.Action == "delete":
		return dialect.Delete(s.table, filters), nil
	case row.Len() > 0:
		return dialect.Update(s.table, row, filters), nil
	default: // Reading tells an update that changes nothing whether the item exists.
		return dialect.Select(s.table, s.columns, filters), nil
	}
}

// columnOf turns dueDate into due_date.
func columnOf(property string) string {
	var column strings.Builder
	for _, r := range property {
		if 'A' <= r && r <= 'Z' {
			column.WriteByte('_')
		}
		column.WriteRune(r)
	}
	return strings.ToLower(column.String())
}
