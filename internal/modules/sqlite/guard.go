package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// progressCost is the work that is charged for a thousand of SQLite's instructions.
const progressCost = 250

// watch is the context that SQLite polls, after every thousand instructions and whenever it is entered.
type watch struct {
	context.Context //nolint:containedctx // It stands in for the context of the statement that runs.
	database        *database
	closing         atomic.Bool
	// free is set if no work has been done before the next poll.
	free bool
	// cause says why the statement was interrupted.
	cause        error
	waitingSince time.Time
}

func (w *watch) Err() error {
	switch {
	case w.cause != nil:
	case w.closing.Load():
		w.cause = errClosed
	case w.Context.Err() != nil:
		w.cause = context.Cause(w.Context)
	case !w.free:
		w.database.memory.settle()
		w.cause = expr.Spend(w.Context, progressCost, 0)
	}
	w.free = false
	return w.cause
}

// waitForLock is called while another connection, such as that of another revision, holds the file.
func (w *watch) waitForLock(_ context.Context, attempt int) bool {
	if attempt == 0 {
		w.waitingSince = time.Now()
	}
	time.Sleep(time.Millisecond)
	w.free = true
	return time.Since(w.waitingSince) < lockWait
}

// guard is the way into SQLite. It ties work to the call, and gives its failure a cause.
func (d *database) guard(ctx context.Context, work func() error) (err error) {
	switch {
	case d.unusable != nil:
		return d.unusable
	case d.depth > 0 && d.conn.GetAutocommit():
		return sql.ErrRolledBack
	}
	d.watch.Context, d.watch.cause, d.watch.free, d.files.refusal = ctx, nil, true, nil
	d.memory.settle()
	defer func() {
		d.watch.Context = context.Background()
		d.memory.settle()
	}()
	defer d.catchPanic(&err)
	return d.explain(work())
}

// catchPanic handles how the library reports a lack of memory, which leaves the connection in order.
func (d *database) catchPanic(err *error) {
	panicked := recover()
	switch failure, _ := panicked.(error); {
	case panicked == nil:
	case failure != nil && failure.Error() == "sqlite3: out of memory":
		*err = d.memory.exhausted()
	default:
		d.unusable = fmt.Errorf("SQLite has crashed: %v", panicked)
		*err = d.unusable
	}
}

func (d *database) explain(err error) error {
	var code sqlite3.ErrorCode
	switch {
	case err == nil || !errors.As(err, &code):
		return err
	case d.watch.cause != nil:
		return d.watch.cause
	case d.files.refusal != nil:
		return d.files.refusal
	case code == sqlite3.TOOBIG:
		return fault.Limit("one value may hold %d MiB", value.MaxBytes>>20)
	case code == sqlite3.FULL && len(d.files.located) == 0 && maxPages(d.resource) > 0:
		return d.memory.exhausted()
	}
	// Manifests match on SQLite's own message, which the library puts behind the name of its code.
	message, found := strings.CutPrefix(err.Error(), code.Error()+": ")
	if !found {
		message = strings.TrimPrefix(message, "sqlite3: ")
	}
	refused := &refusal{message: message}
	errors.As(err, &refused.code)
	return refused
}
