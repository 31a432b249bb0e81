// Package queuesql is a queue in a SQL table. Each engine's module declares the table.
package queuesql

import (
	"context"
	_ "embed"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/broadcast"
	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "queue-sql".
var Module = kernel.Module{
	Name:     "queue-sql",
	Versions: "<0.4.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Enqueue":     transactional(queue.Enqueue),
		"EnqueueMany": transactional(queue.EnqueueMany),
	},
}

// QueueController is the controller of an engine's Queue kind.
var QueueController = kernel.Configured(newStore)

type config struct {
	queue.Settings
	sqltable.Config
	Retention time.Duration
}

type store struct {
	r         *kernel.Resource
	table     *sqltable.Table
	format    *queue.Format
	name      string
	retention time.Duration
	// purged is when a purge last left nothing behind, in Unix milliseconds.
	purged  atomic.Int64
	changed broadcast.Signal
}

var _ queue.Store = (*store)(nil)

func newStore(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	table, err := sqltable.Open(r, config.Config, "ERR_QUEUE_NAME_DUPLICATE")
	if err != nil {
		return nil, err
	}
	format, err := queue.NewFormat(r, config.Name, config.Settings)
	return &store{r: r, table: table, format: format, name: config.Name, retention: config.Retention}, err
}

func (s *store) Init(ctx context.Context) error { return queue.WatchBacklog(ctx, s.r, s) }

func (s *store) Format() *queue.Format { return s.format }

func (s *store) Changed() <-chan struct{} { return s.changed.Next() }

// wake tells this process's workers to claim, once they can see what ctx has written.
func (s *store) wake(ctx context.Context) {
	s.table.AfterCommit(ctx, s.r, func(context.Context) { s.changed.Fire() })
}

// transactional returns the controller of a kind that refuses a call outside a transaction.
func transactional[In any](call func(context.Context, queue.Store, In) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config struct{ Queue *kernel.Ref }) (kernel.Instance, error) {
		s, err := kernel.As[*store](config.Queue)
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) {
			if err := s.table.RequireTransaction(ctx, r); err != nil {
				return nil, err
			}
			return call(ctx, s, inputs)
		}), err
	})
}
