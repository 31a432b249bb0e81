package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
)

var _ sql.Listener = (*pool)(nil)

// Listen takes a connection out of the pool, so that it does not count against `pool.max`.
func (p *pool) Listen(ctx context.Context, channel string, heard func()) error {
	lent, err := p.connections.Acquire(ctx)
	if err != nil {
		return explainConnecting(err)
	}
	conn := lent.Hijack()
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		_ = conn.Close(closing) // The socket is closed whatever the server says.
	}()

	// A pooler gives its clients a process id of its own. Behind one, LISTEN would stay with a server
	// that other clients get next.
	results, err := conn.PgConn().Exec(ctx, fmt.Sprintf("SELECT 1 WHERE pg_backend_pid() = %d", conn.PgConn().PID())).ReadAll()
	if err != nil {
		return explain(err, nil)
	}
	if len(results) == 0 || len(results[0].Rows) == 0 {
		return errors.ErrUnsupported
	}

	err = conn.PgConn().Exec(ctx, "LISTEN "+sql.Quote(channel)).Close()
	for err == nil {
		heard()
		_, err = conn.WaitForNotification(ctx)
	}
	return explain(err, nil)
}
