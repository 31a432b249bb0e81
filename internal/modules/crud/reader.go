package crud

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const queryInvalid, queryInvalidText = "ERR_CRUD_QUERY_INVALID", "The list request is not valid."

type readerConfig struct {
	Connection, Collection *kernel.Ref
	Table                  string
	Select                 kernel.Template
	Query                  *datamodel.Query
	Row                    *program.Type
}

// reader is a Crud.Reader.
type reader struct {
	lister
	readerConfig
	resource *kernel.Resource
}

func newReader(_ context.Context, r *kernel.Resource, config readerConfig) (kernel.Instance, error) {
	connection, err := kernel.As[*sql.Connection](config.Connection)
	if err != nil {
		return nil, err
	}
	described, err := kernel.As[datamodel.Described](config.Collection)
	if err != nil {
		return nil, err
	}
	rd := &reader{lister: newLister(connection, described.Description()), readerConfig: config, resource: r}
	if config.Row != nil {
		rd.row = datamodel.NewShape(config.Row, r.Program().Resolve)
	}
	if config.Query != nil {
		rd.query = *config.Query
	}
	if config.Select.IsSet() {
		rd.column = func(property string) string { return sourceName + "." + sql.Quote(property) }
	}
	return kernel.Func[listRequest](rd.invoke), rd.query.Problems(rd.model).Refusal(r.Declaration())
}

func newLister(connection *sql.Connection, c *datamodel.Collection) lister {
	return lister{
		connection: connection, model: c.Model, row: c.Model, key: c.Key, query: c.Query,
		column: func(property string) string { return sourceName + "." + tableColumn(property) },
		bind:   func(_ string, v any) any { return v },
	}
}

func (rd *reader) invoke(ctx context.Context, request listRequest) (any, error) {
	scope := value.NewMap(request.Scope.Len())
	for name, v := range request.Scope.All() {
		property, known := rd.model.Property(name)
		typed, fits := asProperty(v, property)
		if !known || !fits {
			return nil, fault.Throw(fault.InputInvalid, "`scope.%s` must be a property of the model, and have its type", name)
		}
		scope.Set(name, typed)
	}
	request.Scope = scope
	from, err := rd.source(ctx)
	if err != nil {
		return nil, err
	}
	result, refused, err := rd.list(ctx, from, request)
	if refused != nil {
		return nil, fault.Throw(queryInvalid, queryInvalidText).WithData(value.MapOf("issues", []any(refused)))
	}
	return result, err
}

func (rd *reader) source(ctx context.Context) (source, error) {
	if !rd.Select.IsSet() {
		return source{fragments: []string{sql.QuotePath(rd.Table)}}, nil
	}
	selection, err := rd.Select.Eval(ctx, rd.resource.Scope())
	if err != nil {
		return source{}, err
	}
	var from source
	switch selection := selection.(type) {
	case string:
		from.fragments = []string{selection}
	case *program.Statement:
		from = source{slices.Clone(selection.Fragments), selection.Values}
	default:
		return source{}, errors.New("`select` must be text")
	}
	last := len(from.fragments) - 1
	from.fragments[0] = "(" + from.fragments[0]
	// The new line ends a comment that the statement may end with.
	from.fragments[last] = strings.TrimRight(from.fragments[last], "; \t\r\n") + "\n)"
	return from, nil
}
