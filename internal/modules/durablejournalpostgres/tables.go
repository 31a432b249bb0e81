package durablejournalpostgres

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// definitions makes the tables under defaultPrefix. Users copy it into their own migrations.
//
//go:embed tables.sql
var definitions string

const (
	defaultPrefix = "telo_durable"
	// format is the version of the rows that this release writes. It takes no run of a later one.
	format = 1
)

// tables runs statements on a journal's two tables. It is safe for concurrent use.
type tables struct {
	*sql.Connection
	prefix string
	idioms *strings.Replacer
}

func newTables(connection *sql.Connection, prefix string) *tables {
	return &tables{Connection: connection, prefix: prefix, idioms: strings.NewReplacer(
		"{runs}", sql.Quote(prefix+"_runs"),
		"{entries}", sql.Quote(prefix+"_entries"),
		"{format}", fmt.Sprint(format),
		// The database's clock is the one that all replicas agree on. It stands still during a statement,
		// so an index can be searched for it.
		"{now}", "date_trunc('milliseconds', statement_timestamp())",
	)}
}

// prepare makes sure that the tables are ours if they exist, and makes them if it may. Tables that
// exist need neither a lock nor the right to create.
func (t *tables) prepare(ctx context.Context, mayCreate bool) error {
	return t.WithSession(ctx, func(session sql.Session) error {
		if exist, err := t.exist(ctx, session); err != nil || exist || !mayCreate {
			return err
		}
		return session.Exclusively(ctx, "telo.durable."+t.prefix, func() error {
			if exist, err := t.exist(ctx, session); err != nil || exist {
				return err
			}
			return session.Script(ctx, strings.ReplaceAll(definitions, defaultPrefix, t.prefix))
		})
	})
}

// exist reads the catalogue's own tables. A function such as to_regclass would answer from a cache, which
// may not have heard yet of what the last holder of the lock has made.
func (t *tables) exist(ctx context.Context, session sql.Session) (bool, error) {
	result, err := session.Execute(ctx, t.statement(`
		SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'format') AS versioned
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relname = $1 AND n.nspname = ANY (current_schemas(false))
		ORDER BY array_position(current_schemas(false), n.nspname) LIMIT 1`, t.prefix+"_runs"))
	for found := range result.All() {
		if found.At("versioned") != true {
			return true, fmt.Errorf("the table %s_runs is not a journal of this runtime, and may be one of Telo's; name other tables with `table`", t.prefix)
		}
	}
	return len(result.Rows) > 0, err
}

// statement takes a text that may say {runs}, {entries}, {format} and {now}. Times and durations are cut
// to the millisecond, and a zero time is NULL.
func (t *tables) statement(text string, args ...any) sql.Statement {
	bound := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case time.Duration:
			bound[i] = fmt.Sprintf("%d milliseconds", arg.Milliseconds())
		case time.Time:
			if !arg.IsZero() {
				bound[i] = arg.Truncate(time.Millisecond)
			}
		default:
			bound[i] = arg
		}
	}
	return sql.Statement{Text: t.idioms.Replace(text), Args: bound, Declared: true}
}

// change runs a statement, and returns how many rows it changed.
func (t *tables) change(ctx context.Context, text string, args ...any) (int64, error) {
	result, err := t.Execute(ctx, t.statement(text, args...))
	return result.Count, err
}

// query runs a statement whose rows decode into a T.
func query[T any](ctx context.Context, t *tables, text string, args ...any) (rows []T, _ error) {
	result, err := t.Execute(ctx, t.statement(text, args...))
	if err != nil || len(result.Rows) == 0 {
		return nil, err
	}
	err = value.Decode(result.Rows, &rows)
	return rows, err
}
