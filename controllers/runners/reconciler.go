// Package runners makes runners exist as pods.
//
// The reconciler of applications tells the fleet which runners it needs. This one reads that demand,
// writes each runner's Deployment and what its pods depend on, and tells the fleet how the pods are
// doing. It knows nothing of what runs in them.
package runners

import (
	"cmp"
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/text"
)

const (
	// recheckEvery is how often to look at what no watch reports.
	recheckEvery = 5 * time.Second
	// reconcileTimeout keeps a webhook that hangs for one namespace from holding a worker for long.
	reconcileTimeout = time.Minute
)

// Reconciler is the fleet.Provider of pods.
type Reconciler struct {
	options  Options
	clients  owned.Clients
	fleet    *fleet.Fleet
	inbox    *inbox
	memories *memories
}

// New returns a reconciler that takes the fleet's calls at once, and acts on them after Setup.
func New(options Options) *Reconciler {
	return &Reconciler{options: options, inbox: newInbox(), memories: &memories{byKey: map[fleet.Key]*memory{}}}
}

// Changed has a runner reconciled.
func (r *Reconciler) Changed(key fleet.Key) {
	r.inbox.add(key)
	if key.Undoing && !key.Dedicated {
		// The TeloRunner is in use for as long as its stand-in is.
		r.inbox.add(fleet.Key{Namespace: key.Namespace, Name: key.Name})
	}
}

// Replace has a pod deleted, with its grace period.
func (r *Reconciler) Replace(key fleet.Key, place string) {
	r.inbox.putUnwanted(key, place)
	r.inbox.add(key)
}

// Reconcile brings one runner in line with the demand for it. Whatever cannot be written, the fleet
// is told how its pods are doing.
func (r *Reconciler) Reconcile(ctx context.Context, key fleet.Key) (reconcile.Result, error) {
	if !key.Dedicated && !r.options.Shared {
		return reconcile.Result{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	m := r.memories.of(key)
	s, err := r.snapshot(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}

	// The finalizer comes first, so that no pod runs for a TeloRunner that could vanish.
	holdErr := r.holdTeloRunner(ctx, s)
	writeErr := r.write(ctx, s, m)
	m.noteWrite(writeErr)
	seen, eventsErr := r.observe(ctx, s, m)
	// The fleet must learn of a pod's last exit before the pod goes.
	r.fleet.Observe(key, seen)
	replaceErr := r.replacePods(ctx, s, &m.replacer)
	statusErr := r.reportTeloRunner(ctx, s, seen)

	if err := errors.Join(holdErr, writeErr, eventsErr, replaceErr, statusErr); err != nil {
		return retry(ctx, err, m)
	}
	switch {
	case s.isIdle() && s.demand.Complete:
		r.memories.forget(key)
		return reconcile.Result{}, nil
	case !s.demand.Complete || s.isNeeded() && !s.ending && !s.IsServing():
		return reconcile.Result{RequeueAfter: recheckEvery}, nil
	}
	return reconcile.Result{RequeueAfter: pki.RenewEvery}, nil
}

// retry logs as an error only what is neither in a condition already, nor a race with the cache.
func retry(ctx context.Context, err error, m *memory) (reconcile.Result, error) {
	switch {
	case refusalIn(err) != "":
		ctrl.LoggerFrom(ctx).V(1).Info("Cannot provide a runner", "cause", err.Error())
		// The longer that it has lasted, the less often it is tried.
		return reconcile.Result{RequeueAfter: min(time.Second+time.Since(m.refusedSince)/2, lastRetry)}, nil
	case isRace(err):
		return reconcile.Result{RequeueAfter: firstRetry}, nil
	}
	return reconcile.Result{}, err
}

// write makes, keeps or removes the runner's objects.
func (r *Reconciler) write(ctx context.Context, s *snapshot, m *memory) error {
	switch {
	case s.ending:
		return nil // Nothing can be created, and all is being deleted.
	case s.isNeeded():
		return r.provide(ctx, s, m)
	case s.demand.Complete:
		return r.remove(ctx, s)
	}
	return nil
}

func (r *Reconciler) observe(ctx context.Context, s *snapshot, m *memory) (seen fleet.Observation, err error) {
	seen.Places = s.Places()
	if s.ending {
		return seen, nil
	}
	seen.Wanted = s.wanted()
	trouble := cmp.Or(m.refusal, s.id.Trouble(s.Workload), m.replacer.trouble(s.Workload))
	if trouble == "" {
		trouble, err = m.events.trouble(ctx, r.clients.Live, s.Creating())
	}
	seen.Trouble = text.Printable(trouble, text.MaxMessage)
	return seen, err
}

// replacePods deletes the pods that the fleet has given up on, and those that a new one would beat.
func (r *Reconciler) replacePods(ctx context.Context, s *snapshot, replacer *replacer) error {
	var errs []error
	for _, pod := range replacer.choose(s, r.inbox.takeUnwanted(s.id.Key), time.Now()) {
		if err := deleteExactly(ctx, r.clients.Cached, pod); err != nil {
			r.inbox.putUnwanted(s.id.Key, pod.Name)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
