package postgres

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/expr"
)

// What the server says of a connection's transaction.
const (
	idle   = 'I'
	failed = 'E'
)

const cleanUpTimeout = 5 * time.Second

// session is a connection on loan. The pool discards one that comes back closed or in a transaction.
type session struct {
	lent *pgxpool.Conn
	conn *pgconn.PgConn
	// depth counts the open calls of Atomically and Exclusively.
	depth int
}

func (s *session) Release() { s.lent.Release() }

// Execute exchanges values as text, and leaves their types to the server. Behind a pooler it prepares nothing
// by name.
func (s *session) Execute(ctx context.Context, statement sql.Statement) (result sql.Result, _ error) {
	// Cancelling ends a result that is past a limit, which would otherwise be read to its end.
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows := &decoding{types: s.lent.Conn().TypeMap(), declared: statement.Declared, charge: expr.Charge(ctx)}
	read := func(reader *pgconn.ResultReader) (err error) {
		if result, err = rows.readResult(ctx, reader); err != nil {
			abandon()
		}
		tag, closeErr := reader.Close()
		if tag.Insert() || tag.Update() || tag.Delete() || strings.HasPrefix(tag.String(), "MERGE") {
			result.Count = tag.RowsAffected()
		}
		return cmp.Or(err, closeErr)
	}
	send := func() error {
		params, err := s.encodeAll(ctx, statement)
		if err != nil {
			return err
		}
		if hot := s.prepared(ctx, statement); hot != nil {
			reader := s.conn.ExecPrepared(ctx, hot.name, params.values, params.formats, nil)
			// A statement whose columns have been described was still fit to run.
			isDescribed := len(reader.FieldDescriptions()) > 0
			if err := read(reader); isDescribed || !mayBeStale(err) {
				return err
			}
			hot.isPrepared = false
		}
		if len(statement.Args) > 0 {
			return read(s.conn.ExecParams(ctx, statement.Text, params.values, nil, params.formats, nil))
		}
		results := s.conn.Exec(ctx, statement.Text)
		for err == nil && results.NextResult() {
			err = read(results.ResultReader())
		}
		return cmp.Or(err, results.Close())
	}
	if err := s.guard(statement, send); err != nil {
		return result, err
	}
	return result, explain(s.decodeLate(ctx, rows, result), nil)
}

func (s *session) Script(ctx context.Context, text string) error {
	return s.guard(sql.Statement{Text: text}, func() error { return s.conn.Exec(ctx, text).Close() })
}

// guard makes sure that a statement runs in a transaction exactly when its caller thinks so.
func (s *session) guard(statement sql.Statement, send func() error) error {
	if s.depth > 0 && (s.conn.IsClosed() || s.conn.TxStatus() == idle) {
		return sql.ErrRolledBack
	}
	if err := refuseCopy(s.conn, statement.Text, send); err != nil {
		return explain(err, statement.Args)
	}
	if s.depth == 0 && s.conn.TxStatus() != idle {
		return sql.ErrLeftOpen
	}
	return nil
}

func (s *session) Atomically(ctx context.Context, work func() error) error {
	return s.bracket(ctx, "BEGIN", work)
}

// Exclusively takes the advisory lock that Telo takes for the name, but only for the transaction: behind a
// pooler, a longer one would stay with a server that the next statement does not get. Work must see what
// the last holder did, whatever the server's default isolation is.
func (s *session) Exclusively(ctx context.Context, name string, work func() error) error {
	return s.bracket(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED", func() error {
		if err := s.Script(ctx, "SELECT pg_advisory_xact_lock(hashtext("+quoteText(name)+"))"); err != nil {
			return err
		}
		return work()
	})
}

func (s *session) bracket(ctx context.Context, begin string, work func() error) error {
	commit, rollback := "COMMIT", "ROLLBACK"
	if s.depth > 0 {
		begin, commit, rollback = "SAVEPOINT telo", "RELEASE telo", "ROLLBACK TO telo; RELEASE telo"
	}
	if err := s.conn.Exec(ctx, begin).Close(); err != nil {
		return explain(err, nil)
	}
	s.depth++
	done := false
	defer func() {
		s.depth--
		if !done {
			s.cleanUp(ctx, rollback)
		}
	}()
	if err := work(); err != nil {
		return err
	}
	if s.conn.TxStatus() == failed {
		// The server would answer COMMIT by rolling back, and call that success.
		return sql.ErrRolledBack
	}
	done = true
	return s.Script(ctx, commit)
}

// cleanUp runs a statement even in a cancelled call. If it fails, closing the connection does the same.
func (s *session) cleanUp(ctx context.Context, text string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if s.conn.Exec(ctx, text).Close() != nil {
		_ = s.conn.Close(ctx)
	}
}
