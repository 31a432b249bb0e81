package kernel

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// BacklogKind tells what a backlog consists of.
type BacklogKind string

// The kinds of backlog.
const (
	QueueMessages BacklogKind = "queue"
	WorkflowRuns  BacklogKind = "workflow"
)

// Backlog counts the unfinished work in a store. Replicas that share the store count the same.
type Backlog struct {
	Kind BacklogKind
	// Pending work could run now. Waiting work is for a time or a signal that has not come.
	Pending, Waiting, Running int64
	// Stuck work goes no further until somebody acts, such as a dead message.
	Stuck int64
	// OldestPending is how long the oldest pending work has been due.
	OldestPending time.Duration
}

// MeasureBacklog asks a store for its backlog.
type MeasureBacklog func(context.Context) (Backlog, error)

// WatchBacklog lets the host measure the resource's backlog every few seconds, one call at a time, until
// the frame that ctx belongs to is unwound. It does nothing on a host without metrics, or in a `with`
// scope. If stuck work should make the application unhealthy, measure calls SetHealth.
func (r *Resource) WatchBacklog(ctx context.Context, measure MeasureBacklog) error {
	watch := r.app.host.WatchBacklog
	if watch == nil || r.node.in.perCall {
		return nil
	}
	_, err := r.Effect(ctx, "watch the backlog", func(context.Context) (effects.Inverse, error) {
		stop := watch(r.Identity(), r.guardedMeasure(measure))
		return func(context.Context) error {
			stop()
			return nil
		}, nil
	})
	return err
}

// guardedMeasure gives each measurement a budget, and logs once if they keep failing. The first few may
// fail only because a target has yet to create the store's table.
func (r *Resource) guardedMeasure(measure MeasureBacklog) MeasureBacklog {
	const toleratedFailures = 2
	failures := 0
	return func(ctx context.Context) (backlog Backlog, _ error) {
		ctx, release := r.Budgeted(ctx)
		defer release()
		err := r.guard(ctx, func(ctx context.Context) (err error) {
			backlog, err = measure(ctx)
			return err
		})
		if err == nil {
			failures = 0
			return backlog, nil
		}
		failures++
		if failures == toleratedFailures+1 {
			r.Logger().Warn("Cannot count its backlog for the metrics", "error", fault.Describe(err))
		}
		return Backlog{}, err
	}
}

// backlogsOfChild returns the hook for an application that the resource starts. It puts the resource's
// name before those of the child's, which could otherwise be the same as the parent's.
func (r *Resource) backlogsOfChild() func(string, MeasureBacklog) func() {
	watch := r.app.host.WatchBacklog
	if watch == nil || r.node.in.perCall {
		return nil
	}
	return func(resource string, measure MeasureBacklog) func() {
		return watch(r.Identity()+"."+resource, measure)
	}
}
