package sql

import (
	"context"
	"errors"
)

// Driver is an engine's side of a Connection. It is safe for concurrent use.
type Driver interface {
	// Acquire waits for a session, which is the caller's alone until it releases it.
	Acquire(ctx context.Context) (Session, error)
}

// Listener is a Driver whose database passes notifications between processes.
type Listener interface {
	// Listen calls heard once it is listening, and then for each notification on the channel, until ctx
	// ends or the connection fails. It fails with errors.ErrUnsupported if none could ever arrive.
	Listen(ctx context.Context, channel string, heard func()) error
}

// Session is one line to a database. It is not safe for concurrent use.
type Session interface {
	Execute(ctx context.Context, statement Statement) (Result, error)
	// Script runs any number of statements, which take no values.
	Script(ctx context.Context, text string) error
	// Atomically keeps all that work does on the session if it succeeds, and nothing otherwise. It nests.
	Atomically(ctx context.Context, work func() error) error
	// Exclusively is Atomically for changes to the schema. It waits while another session of any process
	// is in it under that name.
	Exclusively(ctx context.Context, name string, work func() error) error
	Release()
}

// ErrRolledBack is what a transaction fails with if its steps go on after the database gave it up.
var ErrRolledBack = errors.New("the transaction has ended early, because one of its statements failed or ended it")

// ErrLeftOpen is what a statement such as BEGIN fails with. Its transaction is rolled back.
var ErrLeftOpen = errors.New("a statement may not leave a transaction open, since connections are shared between calls; use Sql.Transaction")

// Statement is one statement with the values for its placeholders.
type Statement struct {
	Text string
	Args []any
	// Declared asks for columns as a declared table types them: every number as a number, and
	// dates and intervals as text.
	Declared bool
}
