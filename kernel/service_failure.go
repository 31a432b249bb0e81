package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Fail reports that a service has stopped serving by itself, after its Run had returned. The report
// shows it as a target that has failed, and App.Run ends with the error.
func (r *Resource) Fail(err error) {
	a := r.app
	if a.undoing.Load() || r.lifetime.Err() != nil {
		return
	}
	err = r.node.locate(err)
	// The report goes into imports, but not into scopes or the bodies of templated resources.
	reported := r.node
	for owner := reported.in.owner; owner != nil; owner = owner.in.owner {
		if owner.decl.Import == nil {
			reported = owner
		}
	}
	a.mu.Lock()
	reported.outcome = outcome{state: Failed, err: err, ran: true}
	a.mu.Unlock()
	a.fail(a.userError(err, fault.ExecutionFailed))
	a.host.Changed()
}

// Failed returns a channel that is closed once a service has failed while it served.
func (a *App) Failed() <-chan struct{} { return a.failed.Done() }

// Failure returns the error of the first service that failed while it served, or nil.
func (a *App) Failure() error { return context.Cause(a.failed) }
