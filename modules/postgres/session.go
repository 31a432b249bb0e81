package postgres

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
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
	// depth counts the open calls of Atomically.
	depth int
}

func (s *session) Release() { s.lent.Release() }

// Execute exchanges values as text, and leaves their types to the server. It prepares nothing by name,
// so it works behind a pooler.
func (s *session) Execute(ctx context.Context, statement sql.Statement) (result sql.Result, _ error) {
	// Cancelling ends a result that is past a limit, which would otherwise be read to its end.
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows := decoding{types: s.lent.Conn().TypeMap(), declared: statement.Declared}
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
	err := s.guard(func() (err error) {
		if len(statement.Args) > 0 {
			params, err := s.encodeAll(ctx, statement)
			if err != nil {
				return err
			}
			return read(s.conn.ExecParams(ctx, statement.Text, params.values, nil, params.formats, nil))
		}
		results := s.conn.Exec(ctx, statement.Text)
		for err == nil && results.NextResult() {
			err = read(results.ResultReader())
		}
		return cmp.Or(err, results.Close())
	})
	return result, err
}

func (s *session) Script(ctx context.Context, text string) error {
	return s.guard(func() error { return s.conn.Exec(ctx, text).Close() })
}

// guard makes sure that a statement runs in a transaction exactly when its caller thinks so.
func (s *session) guard(work func() error) error {
	if s.depth > 0 && (s.conn.IsClosed() || s.conn.TxStatus() == idle) {
		return sql.ErrRolledBack
	}
	if err := work(); err != nil {
		return explain(err)
	}
	if s.depth == 0 && s.conn.TxStatus() != idle {
		return errors.New("a statement may not leave a transaction open, since the next may get another connection; use Sql.Transaction")
	}
	return nil
}

// explain gives the server's own message, which manifests match on.
func explain(err error) error {
	if refusal, found := errors.AsType[*pgconn.PgError](err); found {
		return errors.New(refusal.Message)
	}
	if _, found := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); found {
		return fault.Limit("one row may hold %d MiB", value.MaxBytes>>20)
	}
	return err
}

func (s *session) Atomically(ctx context.Context, work func() error) error {
	begin, commit, rollback := "BEGIN", "COMMIT", "ROLLBACK"
	if s.depth > 0 {
		begin, commit, rollback = "SAVEPOINT telo", "RELEASE telo", "ROLLBACK TO telo; RELEASE telo"
	}
	if err := s.conn.Exec(ctx, begin).Close(); err != nil {
		return explain(err)
	}
	s.depth++
	done := false
	defer func() {
		if s.depth--; !done {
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

// Exclusively takes the advisory lock that Telo takes for the name.
func (s *session) Exclusively(ctx context.Context, name string, work func() error) error {
	key := "(hashtext(" + quoteText(name) + "))"
	lock := "SELECT pg_advisory_lock"
	if s.depth > 0 {
		lock = "SELECT pg_advisory_xact_lock"
	}
	if err := s.Script(ctx, lock+key); err != nil {
		return err
	}
	if s.depth == 0 {
		defer s.cleanUp(ctx, "SELECT pg_advisory_unlock"+key)
	}
	return work()
}

// cleanUp runs a statement even in a cancelled call. If it fails, closing the connection does the same.
func (s *session) cleanUp(ctx context.Context, text string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if s.conn.Exec(ctx, text).Close() != nil {
		_ = s.conn.Close(ctx)
	}
}
