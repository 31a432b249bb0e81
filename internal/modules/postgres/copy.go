package postgres

import (
	"bytes"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

var (
	errCopy      = errors.New("COPY FROM STDIN and COPY TO STDOUT are not supported; use INSERT and SELECT")
	mentionsCopy = lazy.Regexp(`(?i)\bcopy\b`)
)

// refuseCopy runs work, which sends the text, and fails it if the server starts to copy.
//
// pgx skips the messages that announce a COPY. So the server would wait for ever for the rows of one
// FROM STDIN, and those of one TO STDOUT would be dropped. Only the server can tell such a statement from
// a comment or a literal, and pgx shows its messages only to a tracer.
func refuseCopy(conn *pgconn.PgConn, text string, work func() error) error {
	// The pattern is too slow to try on every statement.
	if !strings.Contains(strings.ToLower(text), "copy") || !mentionsCopy().MatchString(text) {
		return work()
	}
	watch := &copyWatch{conn: conn}
	conn.Frontend().Trace(watch, pgproto3.TracerOptions{SuppressTimestamps: true})
	err := work()
	// pgx closes a broken connection in the background, where it still traces.
	if !conn.IsClosed() {
		conn.Frontend().Untrace()
	}
	if watch.seen {
		return errCopy
	}
	return err
}

// copyWatch gets a line for each message. Those of the server start with B.
type copyWatch struct {
	conn *pgconn.PgConn
	seen bool
}

func (w *copyWatch) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("B\tCopyOutResponse")) {
		w.seen = true
	}
	if !bytes.HasPrefix(line, []byte("B\tCopyInResponse")) {
		return len(line), nil
	}
	w.seen = true
	refusal, err := (&pgproto3.CopyFail{Message: "the client sends no rows"}).Encode(nil)
	if err == nil {
		_, err = w.conn.Conn().Write(refusal)
	}
	return len(line), err
}
