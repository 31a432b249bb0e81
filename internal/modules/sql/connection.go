package sql

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// Connection is the instance of every kind that extends Sql.Connection. It is safe for concurrent use.
type Connection struct {
	Dialect Dialect

	resource *kernel.Resource
	log      *slog.Logger
	open     func(context.Context) (Driver, error)
	driver   Driver
	claims   sync.Map
}

// NewConnection returns an instance whose Init calls open, which records what it opens as an effect.
func NewConnection(r *kernel.Resource, dialect Dialect, open func(context.Context) (Driver, error)) *Connection {
	return &Connection{Dialect: dialect, resource: r, log: r.Logger(), open: open}
}

// Init connects.
func (c *Connection) Init(ctx context.Context) (err error) {
	c.driver, err = c.open(ctx)
	return err
}

// Claim gives a thing in the database to the first owner who asks for it, and returns its owner.
func (c *Connection) Claim(thing, owner string) string {
	claimed, _ := c.claims.LoadOrStore(thing, owner)
	first, _ := claimed.(string)
	return first
}

// Execute runs a statement, in the transaction that ctx has open on this connection if there is one.
func (c *Connection) Execute(ctx context.Context, statement Statement) (result Result, _ error) {
	clock := c.resource.Host().Clock
	began, span := clock.Now(), c.startSpan(ctx, statement)
	err := c.WithSession(ctx, func(session Session) (err error) {
		result, err = session.Execute(ctx, statement)
		return err
	})
	span.Finish(ctx, err)
	if err == nil && c.log.Enabled(ctx, slog.LevelDebug) {
		c.log.DebugContext(ctx, "Statement executed", "db.query.text", statement.Text,
			"db.response.returned_rows", len(result.Rows), "db.client.operation.duration", clock.Now().Sub(began).Seconds())
	}
	return result, err
}

// WithSession lends work the session of the open transaction, or else a free one.
func (c *Connection) WithSession(ctx context.Context, work func(Session) error) error {
	if open := c.zoneOf(ctx); open != nil {
		return open.lend(work)
	}
	session, err := c.driver.Acquire(ctx)
	if err != nil {
		return err
	}
	defer session.Release()
	return work(session)
}

// Transact runs work in a transaction, which travels in its context. It joins one that is open.
func (c *Connection) Transact(ctx context.Context, work func(context.Context) error) error {
	if c.zoneOf(ctx) != nil {
		return work(ctx)
	}
	open := &zone{}
	err := c.WithSession(ctx, func(session Session) error {
		return session.Atomically(ctx, func() error {
			c.log.DebugContext(ctx, "Transaction started")
			open.session = session
			defer open.end()
			return work(context.WithValue(ctx, zoneKey{c}, open))
		})
	})
	if err != nil {
		c.log.DebugContext(ctx, "Transaction rolled back", "error", err)
		return err
	}
	c.log.DebugContext(ctx, "Transaction committed")
	for _, work := range open.afterCommit {
		work(ctx)
	}
	return nil
}

// InTransaction reports whether ctx has a transaction open on this connection.
func (c *Connection) InTransaction(ctx context.Context) bool { return c.zoneOf(ctx) != nil }

// AfterCommit runs work once the transaction that ctx has open has committed, or at once if there is
// none. A transaction keeps one piece of work for each owner. Work gets a context without the transaction.
func (c *Connection) AfterCommit(ctx context.Context, owner *kernel.Resource, work func(context.Context)) {
	open := c.zoneOf(ctx)
	if open == nil {
		work(ctx)
		return
	}
	open.mu.Lock()
	defer open.mu.Unlock()
	if open.session == nil {
		return
	}
	if open.afterCommit == nil {
		open.afterCommit = map[*kernel.Resource]func(context.Context){}
	}
	open.afterCommit[owner] = work
}

// Listen is that of the driver, if it is a Listener.
func (c *Connection) Listen(ctx context.Context, channel string, heard func()) error {
	if listener, is := c.driver.(Listener); is {
		return listener.Listen(ctx, channel, heard)
	}
	return errors.ErrUnsupported
}

type zoneKey struct{ connection *Connection }

func (c *Connection) zoneOf(ctx context.Context) *zone {
	open, _ := ctx.Value(zoneKey{c}).(*zone)
	return open
}

// zone is an open transaction. Steps that run in parallel inside it take turns on its session.
type zone struct {
	mu      sync.Mutex
	session Session
	// afterCommit no longer changes once the session is gone.
	afterCommit map[*kernel.Resource]func(context.Context)
}

func (z *zone) lend(work func(Session) error) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.session == nil {
		return errors.New("the statement belongs to a transaction that is over")
	}
	return work(z.session)
}

func (z *zone) end() {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.session = nil
}
