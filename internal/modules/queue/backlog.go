package queue

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
)

// WatchBacklog shows a store's messages in the host's metrics. A store calls it from its Init, so that a
// queue shows whether or not the application has a worker for it.
func WatchBacklog(ctx context.Context, r *kernel.Resource, store Store) error {
	return r.WatchBacklog(ctx, func(ctx context.Context) (kernel.Backlog, error) {
		stats, err := store.Stats(ctx)
		backlog := kernel.Backlog{
			Kind: kernel.QueueMessages, Pending: stats.Pending, Waiting: stats.Scheduled, Running: stats.Running, Stuck: stats.Dead,
		}
		if stats.OldestPendingAge != nil {
			backlog.OldestPending = *stats.OldestPendingAge
		}
		return backlog, err
	})
}
