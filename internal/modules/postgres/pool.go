package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	maxConnections = 1000
	never          = time.Duration(math.MaxInt64)
)

// poolConfig has pointers where 0 differs from the default. Without a `pool`, no default is filled.
type poolConfig struct {
	Min               *int32
	Max               int32
	IdleTimeout       *time.Duration `telo:"idleTimeoutMs"`
	HealthCheck       *time.Duration `telo:"healthCheckMs"`
	ConnectionTimeout time.Duration  `telo:"connectionTimeoutMs"`
	MaxLifetime       time.Duration  `telo:"maxLifetimeMs"`
}

func (p poolConfig) apply(config *pgxpool.Config) error {
	if p.Max > maxConnections {
		return fault.Limit("a pool may have %d connections", maxConnections)
	}
	config.MaxConns = cmp.Or(max(p.Max, 0), 10)
	config.MinConns = min(max(*cmp.Or(p.Min, new(int32(1))), 0), config.MaxConns)
	config.MaxConnIdleTime = cmp.Or(*cmp.Or(p.IdleTimeout, new(10*time.Second)), never)
	config.MaxConnLifetime = p.MaxLifetime
	config.ConnConfig.ConnectTimeout = cmp.Or(p.ConnectionTimeout, config.ConnConfig.ConnectTimeout, 30*time.Second)
	config.PingTimeout = 5 * time.Second

	checkEvery := *cmp.Or(p.HealthCheck, new(time.Minute))
	config.ShouldPing = func(_ context.Context, idle pgxpool.ShouldPingParams) bool {
		return checkEvery > 0 && idle.IdleDuration > min(checkEvery, time.Second)
	}
	// The pool's one sweep also closes idle connections.
	config.HealthCheckPeriod = max(min(cmp.Or(checkEvery, time.Minute), config.MaxConnIdleTime), 100*time.Millisecond)
	return nil
}

type pool struct {
	connections *pgxpool.Pool
	// wait bounds Acquire, unless it is 0.
	wait time.Duration
}

func open(ctx context.Context, r *kernel.Resource, at address, config poolConfig) (*pool, error) {
	settings, err := configure(r.Host(), at.text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.field, err)
	}
	if err := config.apply(settings); err != nil {
		return nil, err
	}
	connections, err := pgxpool.NewWithConfig(r.Context(), settings) //nolint:contextcheck // The pool outlives the init.
	if err != nil {
		return nil, err
	}
	if err := connections.Ping(ctx); err != nil {
		connections.Close()
		return nil, explainConnecting(err)
	}
	opened := &pool{connections: connections, wait: config.ConnectionTimeout}
	if err := opened.observe(ctx, at.need); err != nil {
		connections.Close()
		return nil, err
	}
	return opened, nil
}

func (p *pool) Close() error {
	p.connections.Close()
	return nil
}

func (p *pool) Acquire(ctx context.Context) (sql.Session, error) {
	waiting := ctx
	if p.wait > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, p.wait)
		defer cancel()
	}
	lent, err := p.connections.Acquire(waiting)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && p.wait > 0 {
		return nil, fmt.Errorf("timeout exceeded: no connection to the database was free within %s", p.wait)
	}
	if err != nil {
		return nil, explainConnecting(err)
	}
	return &session{lent: lent, conn: lent.Conn().PgConn()}, nil
}
