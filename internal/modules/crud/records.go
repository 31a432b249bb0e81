package crud

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type recordsConfig struct {
	Connection, Collection *kernel.Ref
	Singular, Plural       string
}

// records is the handler of all the routes of an Api.
type records struct {
	kernel.Func[recordCall]
	lister
	collection *collection
	patcher    patcher
	operations *value.Map
}

type recordCall struct {
	Action string
	// Path holds the record's id, as the one parameter of the path.
	Path, Query, Body *value.Map
	IfMatch           string
}

func newRecords(_ context.Context, r *kernel.Resource, config recordsConfig) (kernel.Instance, error) {
	connection, err := kernel.As[*sql.Connection](config.Connection)
	if err != nil {
		return nil, err
	}
	c, err := kernel.As[*collection](config.Collection)
	if err != nil {
		return nil, err
	}
	s := &records{lister: newLister(connection, c.Collection), collection: c, operations: operationsOf(config, r.Predates(patchIsUpdate))}
	s.Func, s.row = s.invoke, c.Shape("list")
	s.bind = func(property string, v any) any {
		stored, _ := s.stored(property, v) // It fails only for what no filter holds.
		return stored
	}
	s.patcher, err = newPatcher(r, c.Shape("update"))
	return s, err
}

// operationsOf names the routes for OpenAPI.
func operationsOf(config recordsConfig, putIsUpdate bool) *value.Map {
	one, put, patch := capitalized(config.Singular), "replace", "update"
	if putIsUpdate {
		put, patch = "update", "patch"
	}
	return value.MapOf("list", "list"+capitalized(config.Plural), "read", "get"+one, "create", "create"+one, "replace", put+one, "patch", patch+one, "delete", "delete"+one)
}

func capitalized(noun string) string {
	_, size := utf8.DecodeRuneInString(noun)
	return strings.ToUpper(noun[:size]) + noun[size:]
}

// Snapshot gives the routes their names.
func (s *records) Snapshot() (*value.Map, error) { return value.MapOf("operations", s.operations), nil }

func (s *records) invoke(ctx context.Context, c recordCall) (any, error) {
	var result answer
	var err error
	switch c.Action {
	case "list":
		result, err = s.page(ctx, c.Query)
	case "read":
		result, err = s.find(ctx, s.selection(c))
	case "create":
		result, err = s.create(ctx, c.Body)
	default:
		result, err = s.change(ctx, c)
	}
	if status := refusalStatus(err); status != 0 && c.Action != "list" {
		result, err = s.refusedWrite(status, err), nil
	}
	return value.MapOf("status", int64(result.status), "body", result.body, "etag", result.etag), err
}

// table is looked up on each call, because a schema may place the table after this is created.
func (s *records) table() string { return s.collection.table.Identifier(s.connection) }

func (s *records) page(ctx context.Context, query *value.Map) (answer, error) {
	request, err := requestOf(query)
	if err != nil {
		return answer{}, err
	}
	result, refused, err := s.list(ctx, source{fragments: []string{s.table()}}, request)
	if refused != nil {
		return problem(http.StatusBadRequest, queryInvalid, queryInvalidText, refused.under("/query")), nil
	}
	return answer{status: http.StatusOK, body: result}, err
}

func (s *records) selection(c recordCall) sql.Statement {
	return s.connection.Dialect.Select(s.table(), selectList(s.model.Properties, tableColumn), idOf(c.Path))
}

// find reads a record by its id. No record has an id that the column cannot hold.
func (s *records) find(ctx context.Context, selection sql.Statement) (answer, error) {
	found, err := s.one(ctx, selection)
	if errors.Is(err, sql.ErrUnfit) {
		return answer{status: http.StatusNotFound}, nil
	}
	return found, err
}

// one runs a statement that gives a record, or none.
func (s *records) one(ctx context.Context, statement sql.Statement) (answer, error) {
	rows, err := readRows(ctx, s.connection, statement)
	if err != nil || len(rows) == 0 {
		return answer{status: http.StatusNotFound}, err
	}
	record := recordOf(rows[0], s.model)
	text, err := value.AppendJSON(nil, record)
	digest := sha256.Sum256(text)
	return answer{status: http.StatusOK, body: record, etag: `"` + base64.RawURLEncoding.EncodeToString(digest[:]) + `"`}, err
}

// write runs the statement that compose makes of some properties, and gives the record as it is then stored.
func (s *records) write(ctx context.Context, properties *value.Map, compose func(row *value.Map) sql.Statement) (answer, error) {
	row := value.NewMap(properties.Len())
	for property, v := range properties.All() {
		stored, err := s.stored(property, v)
		if err != nil {
			return answer{}, err
		}
		row.Set(columnOf(property), stored)
	}
	statement := compose(row)
	statement.Text += " RETURNING " + selectList(s.model.Properties, tableColumn)
	return s.one(ctx, statement)
}

func (s *records) stored(property string, v any) (any, error) {
	column, _ := s.collection.table.Column(columnOf(property))
	return toStored(v, column)
}

func (s *records) create(ctx context.Context, body *value.Map) (answer, error) {
	// A closed schema still admits its patternProperties, which name no column.
	properties := value.NewMap(body.Len())
	for _, property := range s.collection.Shape("create").Properties {
		if v, sent := body.Get(property.Name); sent {
			properties.Set(property.Name, v)
		}
	}
	created, err := s.write(ctx, properties, func(row *value.Map) sql.Statement { return s.connection.Dialect.Insert(s.table(), row) })
	if err == nil && created.status != http.StatusOK {
		return answer{}, errors.New("the table did not keep the new row")
	}
	return created, err
}

var errNoRecord = errors.New("there is no such record")

// change replaces, patches or deletes a record. It reads the record under a lock first, so that of two writes
// with one If-Match only one succeeds, and no patch loses another.
func (s *records) change(ctx context.Context, c recordCall) (result answer, err error) {
	err = s.connection.Transact(ctx, func(ctx context.Context) error {
		current, err := s.find(ctx, s.connection.Dialect.Locking(s.selection(c)))
		switch {
		case err != nil:
			return err
		case current.status == http.StatusNotFound:
			// The look-up may have failed, and then the transaction cannot be committed.
			return errNoRecord
		case !matches(c.IfMatch, current.etag):
			result = problem(http.StatusPreconditionFailed, "ERR_CRUD_PRECONDITION_FAILED", "The record was changed since it was read.", nil)
			return nil
		}
		result, err = s.changeLocked(ctx, c, current)
		return err
	})
	if errors.Is(err, errNoRecord) {
		return answer{status: http.StatusNotFound}, nil
	}
	return result, err
}

func (s *records) changeLocked(ctx context.Context, c recordCall, current answer) (answer, error) {
	dialect, changes := s.connection.Dialect, value.NewMap(0)
	switch c.Action {
	case "delete":
		_, err := s.connection.Execute(ctx, dialect.Delete(s.table(), idOf(c.Path)))
		return answer{status: http.StatusOK}, err
	case "replace":
		for _, property := range s.patcher.shape.Properties {
			changes.Set(property.Name, c.Body.At(property.Name))
		}
	case "patch":
		var refused issues
		var err error
		if changes, refused, err = s.patcher.changes(ctx, current.body, c.Body); refused != nil || err != nil {
			return invalidBody(refused), err
		}
	default:
		return answer{}, fmt.Errorf("there is no action '%s'", c.Action)
	}
	if changes.Len() == 0 {
		return current, nil
	}
	return s.write(ctx, changes, func(row *value.Map) sql.Statement { return dialect.Update(s.table(), row, idOf(c.Path)) })
}

// matches reads an If-Match header, in which a weak validator never matches.
func matches(header, etag string) bool {
	for listed := range strings.SplitSeq(header, ",") {
		if listed = strings.TrimSpace(listed); listed == etag || listed == "*" {
			return true
		}
	}
	return header == ""
}
