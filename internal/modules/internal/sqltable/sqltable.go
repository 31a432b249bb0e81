// Package sqltable runs a module's statements on a table that it keeps in the user's database.
package sqltable

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Times are the database's, on which all replicas agree. Each is one value throughout a statement, so
// that an index can be searched for it.
var idioms = map[sql.Dialect]*strings.Replacer{
	sql.SQLite: strings.NewReplacer(
		"{now}", "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')",
		"{now + ?}", "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?)",
		"{skip locked}", ""),
	sql.PostgreSQL: strings.NewReplacer(
		"{now}", "statement_timestamp()",
		"{now + ?}", "(statement_timestamp() + CAST(? AS interval))",
		"{skip locked}", "FOR UPDATE SKIP LOCKED"),
}

// Config holds the fields that say where a resource's rows are. Name tells them from others in the table.
type Config struct {
	Connection, Schema, Table *kernel.Ref
	Name                      string
}

// Table is safe for concurrent use.
type Table struct {
	*sql.Connection
	// Identifier is quoted, and has the namespace.
	Identifier string
}

// Open fails with duplicateCode if another resource has the same name in the table.
func Open(r *kernel.Resource, config Config, duplicateCode string) (*Table, error) {
	connection, err := kernel.As[*sql.Connection](config.Connection)
	if err != nil {
		return nil, err
	}
	table, err := kernel.As[*declared.Table](config.Table)
	if err != nil {
		return nil, err
	}
	// The table has its namespace once the schema is there.
	if _, err := config.Schema.Resource(); err != nil {
		return nil, err
	}
	identifier := table.Identifier(connection)
	if owner := connection.Claim("rows of "+config.Name+" in "+identifier, r.Identity()); owner != r.Identity() {
		return nil, fault.New(duplicateCode, "'%s' has the name '%s' in the table %s too; give each its own", owner, config.Name, identifier)
	}
	return &Table{Connection: connection, Identifier: identifier}, nil
}

// Run runs a statement that has a `?` for each value. It may say {table}, {now}, {now + ?} with a
// time.Duration, and {skip locked} at the end of a SELECT.
func (t *Table) Run(ctx context.Context, text string, values ...any) (sql.Result, error) {
	fragments := strings.Split(idioms[t.Dialect].Replace(text), "?")
	for i, fragment := range fragments {
		fragments[i] = strings.ReplaceAll(fragment, "{table}", t.Identifier)
	}
	bound := make([]any, len(values))
	for i, v := range values {
		if span, isDuration := v.(time.Duration); isDuration {
			v = fmt.Sprintf("%+.3f seconds", span.Seconds())
		}
		bound[i] = v
	}
	statement := t.Dialect.Compose(fragments, bound...)
	statement.Declared = true
	return t.Execute(ctx, statement)
}

// Read is Run for a statement whose rows decode into a T.
func Read[T any](ctx context.Context, t *Table, text string, values ...any) (rows []T, _ error) {
	result, err := t.Run(ctx, text, values...)
	if err != nil || len(result.Rows) == 0 {
		return nil, err
	}
	err = value.Decode(result.Rows, &rows)
	return rows, err
}
