package sql

import (
	"strconv"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Dialect is the SQL that an engine speaks.
type Dialect uint8

// The dialects.
const (
	SQLite Dialect = iota
	PostgreSQL
)

// Placeholder returns what stands for the bound value at a position, counted from 1.
func (d Dialect) Placeholder(position int) string {
	if d == SQLite {
		return "?"
	}
	return "$" + strconv.Itoa(position)
}

// Quote returns a name as an identifier.
func Quote(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteAll returns names as a list of identifiers.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// QuotePath returns a table's name, which may start with its namespace and a dot, as an identifier.
func QuotePath(name string) string {
	if namespace, table, qualified := strings.Cut(name, "."); qualified {
		return Quote(namespace) + "." + Quote(table)
	}
	return Quote(name)
}

// Builder writes a statement in a dialect.
type Builder struct {
	Dialect Dialect
	text    strings.Builder
	args    []any
}

// Write adds SQL.
func (b *Builder) Write(parts ...string) {
	for _, part := range parts {
		b.text.WriteString(part)
	}
}

// Bind adds a placeholder for a value.
func (b *Builder) Bind(v any) {
	b.args = append(b.args, v)
	b.Write(b.Dialect.Placeholder(len(b.args)))
}

// BindAll adds a list of placeholders.
func (b *Builder) BindAll(values []any) {
	for i, v := range values {
		if i > 0 {
			b.Write(", ")
		}
		b.Bind(v)
	}
}

// Interleave adds fragments of SQL, with a bound value between each two.
func (b *Builder) Interleave(fragments []string, values []any) {
	for i, fragment := range fragments {
		if i > 0 {
			b.Bind(values[i-1])
		}
		b.Write(fragment)
	}
}

// Statement returns what has been written.
func (b *Builder) Statement() Statement {
	return Statement{Text: b.text.String(), Args: b.args}
}

// Compose returns the statement that has the values between its fragments.
func (d Dialect) Compose(fragments []string, values ...any) Statement {
	b := Builder{Dialect: d}
	b.Interleave(fragments, values)
	return b.Statement()
}

// Insert returns the statement that adds a row to a table, whose name is quoted already.
func (d Dialect) Insert(table string, row *value.Map) Statement {
	if row.Len() == 0 {
		return Statement{Text: "INSERT INTO " + table + " DEFAULT VALUES"}
	}
	b := Builder{Dialect: d}
	b.Write("INSERT INTO ", table, " (", QuoteAll(row.Keys()), ") VALUES (")
	b.BindAll(row.Values())
	b.Write(")")
	return b.Statement()
}

// Select returns the statement that reads a list of columns from the rows that match the filters.
func (d Dialect) Select(table, columns string, filters *value.Map) Statement {
	b := Builder{Dialect: d}
	b.Write("SELECT ", columns, " FROM ", table)
	b.match(filters)
	return b.Statement()
}

// Locking returns a SELECT that also keeps others from changing its rows until the transaction ends. A
// transaction of SQLite holds the lock of the whole database anyway.
func (d Dialect) Locking(selection Statement) Statement {
	if d == PostgreSQL {
		selection.Text += " FOR UPDATE"
	}
	return selection
}

// Update returns the statement that changes the rows that match the filters.
func (d Dialect) Update(table string, changes, filters *value.Map) Statement {
	b := Builder{Dialect: d}
	b.Write("UPDATE ", table)
	lead := " SET "
	for column, v := range changes.All() {
		b.Write(lead, Quote(column), " = ")
		b.Bind(v)
		lead = ", "
	}
	b.match(filters)
	return b.Statement()
}

// Delete returns the statement that removes the rows that match the filters.
func (d Dialect) Delete(table string, filters *value.Map) Statement {
	b := Builder{Dialect: d}
	b.Write("DELETE FROM ", table)
	b.match(filters)
	return b.Statement()
}

func (b *Builder) match(filters *value.Map) {
	lead := " WHERE "
	for column, v := range filters.All() {
		if v == nil {
			b.Write(lead, Quote(column), " IS NULL")
		} else {
			b.Write(lead, Quote(column), " = ")
			b.Bind(v)
		}
		lead = " AND "
	}
}

// Timestamp returns a time as the tables of a history hold it: in UTC, with milliseconds.
func Timestamp(t time.Time) string {
	return t.UTC().Format(value.TimestampLayout)
}
