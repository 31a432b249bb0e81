package crud

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lister reads pages. A page starts after the last row of the one before, and not at an offset, so rows that
// are added meanwhile neither repeat nor hide others.
type lister struct {
	connection *sql.Connection
	model, row datamodel.Shape
	key        string
	query      datamodel.Query
	// column returns the SQL for a property.
	column func(property string) string
	// bind returns what to compare a property's column with.
	bind func(property string, v any) any
}

// source is what rows are read from: fragments of SQL, with a bound value between each two.
type source struct {
	fragments []string
	values    []any
}

// list gives a page, or else the reasons why the request is refused.
func (l *lister) list(ctx context.Context, from source, request listRequest) (*value.Map, issues, error) {
	accepted, refused := l.accept(request)
	if refused != nil {
		return nil, refused, nil
	}
	for property, v := range request.Scope.All() {
		accepted.filters = append(accepted.filters, filter{Property: property, Operator: "eq", typed: []any{v}})
	}
	read := l.rows
	if accepted.facet {
		read = l.values
	}
	result, err := read(ctx, from, accepted)
	if errors.Is(err, sql.ErrUnfit) {
		// The database does not say which value it could not read, so all that were sent are named.
		for _, sent := range request.Filters {
			refused.add(sent.parameter(), "invalid")
		}
		if accepted.search != "" {
			refused.add("search", "invalid")
		}
		if accepted.after != nil {
			refused.add("cursor", "invalid")
		}
	}
	if refused != nil {
		return nil, refused, nil
	}
	return result, nil, err
}

// The names under which a row's position is read, which no property has.
const lastValue, lastKey = "_telo_value", "_telo_key"

func (l *lister) rows(ctx context.Context, from source, p page) (*value.Map, error) {
	counted, err := l.execute(ctx, l.matching("count(*) AS total", from, p))
	if err != nil {
		return nil, err
	}
	by, key := l.column(p.by), l.column(l.key)
	columns := by + " AS " + lastValue + ", " + key + " AS " + lastKey
	if len(l.row.Properties) > 0 {
		columns += ", " + selectList(l.row.Properties, l.column)
	}
	b := l.matching(columns, from, p)
	l.seek(b, p)
	b.Write(" ORDER BY ", by, map[bool]string{true: " DESC"}[p.descends])
	if p.by != l.key {
		b.Write(" NULLS LAST, ", key)
	}
	rows, next, err := l.readPage(ctx, b, p, lastValue, lastKey)
	records := make([]any, len(rows))
	for i, row := range rows {
		records[i] = recordOf(row, l.row)
	}
	return value.MapOf("rows", records, "total", counted[0].At("total"), "next", next), err
}

// seek leaves out the rows up to the cursor. Nulls come last in both directions, and the key breaks ties.
func (l *lister) seek(b *sql.Builder, p page) {
	by, key, beyond := l.column(p.by), l.column(l.key), map[bool]string{true: " < ", false: " > "}[p.descends]
	switch {
	case p.after == nil:
	case p.by == l.key:
		b.Interleave([]string{" AND " + key + beyond, ""}, p.after[1:])
	case p.after[0] == nil:
		b.Interleave([]string{" AND " + by + " IS NULL AND " + key + " > ", ""}, p.after[1:])
	default:
		b.Interleave([]string{" AND (" + by + beyond, " OR (" + by + " = ", " AND " + key + " > ", ") OR " + by + " IS NULL)"}, []any{p.after[0], p.after[0], p.after[1]})
	}
}

func (l *lister) values(ctx context.Context, from source, p page) (*value.Map, error) {
	by := l.column(p.by)
	b := l.matching(by+" AS "+lastValue+", count(*) AS total", from, p)
	b.Write(" AND ", by, " IS NOT NULL")
	if p.after != nil {
		b.Interleave([]string{" AND " + by + " > ", ""}, p.after)
	}
	b.Write(" GROUP BY 1 ORDER BY 1")
	rows, next, err := l.readPage(ctx, b, p, lastValue)
	property, _ := l.model.Property(p.by)
	values := make([]any, len(rows))
	for i, row := range rows {
		values[i] = value.MapOf("value", fromStored(row.At(lastValue), property), "count", row.At("total"))
	}
	return value.MapOf("values", values, "next", next), err
}

// readPage reads one row more than the page holds, to learn whether there is another. The cursor is made of
// some columns of the last row.
func (l *lister) readPage(ctx context.Context, b *sql.Builder, p page, position ...string) (rows []*value.Map, next any, err error) {
	b.Write(" LIMIT ", strconv.Itoa(p.limit+1))
	if rows, err = l.execute(ctx, b); err != nil || len(rows) <= p.limit {
		return rows, nil, err
	}
	last := make([]any, len(position))
	for i, column := range position {
		last[i] = rows[p.limit-1].At(column)
	}
	next, err = p.cursor(last...)
	return rows[:p.limit], next, err
}

func (l *lister) execute(ctx context.Context, b *sql.Builder) ([]*value.Map, error) {
	return readRows(ctx, l.connection, b.Statement())
}

func readRows(ctx context.Context, connection *sql.Connection, statement sql.Statement) ([]*value.Map, error) {
	statement.Declared = true
	result, err := connection.Execute(ctx, statement)
	rows := make([]*value.Map, 0, len(result.Rows))
	for row := range result.All() {
		rows = append(rows, row)
	}
	return rows, err
}

// matching starts a SELECT of the rows that the filters and the search leave. More conditions may follow.
func (l *lister) matching(columns string, from source, p page) *sql.Builder {
	b := &sql.Builder{Dialect: l.connection.Dialect}
	b.Write("SELECT ", columns, " FROM ")
	b.Interleave(from.fragments, from.values)
	b.Write(" AS ", sourceName, " WHERE 1 = 1")
	for _, f := range p.filters {
		b.Write(" AND ")
		l.writeFilter(b, f)
	}
	if p.search != "" {
		b.Write(" AND (1 = 0")
		for _, property := range l.query.Search.Properties {
			b.Write(" OR ")
			writeContains(b, l.column(property), p.search)
		}
		b.Write(")")
	}
	return b
}

// sourceName qualifies columns, because in ORDER BY a bare name may mean a property of the result.
const sourceName = "source"

func (l *lister) writeFilter(b *sql.Builder, f filter) {
	column := l.column(f.Property)
	switch {
	case f.Operator == "absent":
		b.Write(column, map[any]string{true: " IS NULL", false: " IS NOT NULL"}[f.typed[0]])
	case f.Operator == "contains":
		text, _ := f.typed[0].(string)
		writeContains(b, column, text)
	case len(f.typed) == 0:
		b.Write("1 = 0")
	default:
		bound := make([]any, len(f.typed))
		for i, v := range f.typed {
			bound[i] = l.bind(f.Property, v)
		}
		b.Write(column, " ", map[string]string{"eq": "=", "in": "IN", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}[f.Operator], " (")
		b.BindAll(bound)
		b.Write(")")
	}
}

// writeContains uses LIKE on PostgreSQL, where a trigram index can serve it. SQLite bounds a pattern's length.
func writeContains(b *sql.Builder, column, text string) {
	folded := "lower(CAST(" + column + " AS TEXT))"
	if b.Dialect == sql.SQLite {
		b.Interleave([]string{"instr(" + folded + ", lower(", ")) > 0"}, []any{text})
		return
	}
	literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(text)
	b.Interleave([]string{folded + " LIKE lower(", ") ESCAPE '!'"}, []any{"%" + literal + "%"})
}
