package crud

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type storeConfig struct {
	Connection *kernel.Ref
	Table      string
	Properties []string
}

// store runs the statements behind a Resource.
type store struct {
	connection *sql.Connection
	// table and columns are SQL.
	table, columns  string
	answersRefusals bool
}

type call struct {
	Action string
	// Path holds the path's parameters: none, or the item's id.
	Path, Item *value.Map
}

func newStore(_ context.Context, r *kernel.Resource, config storeConfig) (kernel.Instance, error) {
	columns := []string{sql.Quote(idColumn)}
	for _, property := range config.Properties {
		columns = append(columns, sql.Quote(columnOf(property))+" AS "+sql.Quote(property))
	}
	connection, err := kernel.As[*sql.Connection](config.Connection)
	s := &store{connection: connection, table: sql.QuotePath(config.Table), columns: strings.Join(columns, ", "), answersRefusals: !r.Predates(refusalsAreAnswered)}
	return kernel.Func[call](s.invoke), err
}

func (s *store) invoke(ctx context.Context, c call) (any, error) {
	statement, err := s.compose(c)
	if err != nil {
		return nil, err
	}
	statement.Declared = true
	result, err := s.connection.Execute(ctx, statement)
	if errors.Is(err, sql.ErrUnfit) && c.Path.Len() > 0 {
		// If the value that no column can hold is the id, there is no such item.
		if c.Action != "update" {
			return sql.Result{}.Value(), nil
		}
		found, readErr := s.connection.Execute(ctx, s.connection.Dialect.Select(s.table, "1", idOf(c.Path)))
		if errors.Is(readErr, sql.ErrUnfit) || (readErr == nil && len(found.Rows) == 0) {
			return sql.Result{}.Value(), nil
		}
	}
	if status := refusalStatus(err); status != 0 && s.answersRefusals {
		return sql.Result{}.Value().With("refused", int64(status)), nil
	}
	return result.Value(), err
}

// idOf returns the filter for the item that a path's one parameter names, or nil.
func idOf(path *value.Map) *value.Map {
	for _, id := range path.All() {
		return value.MapOf(idColumn, id)
	}
	return nil
}

func (s *store) compose(c call) (sql.Statement, error) {
	filters := idOf(c.Path)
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
