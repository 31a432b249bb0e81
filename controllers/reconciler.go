package controllers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/services"
	"github.com/telo-operator/telo-operator/internal/validators"
)

// maxPlans bounds the changes to the ledger in one pass, each of which calls for a new plan.
const maxPlans = 8

// Reconciler runs TeloApplications.
type Reconciler struct {
	log        logr.Logger
	clients    owned.Clients
	recorder   recorder.EventRecorder
	queue      workqueue.TypedDelayingInterface[reconcile.Request]
	fleet      *fleet.Fleet
	placement  *placement
	validators *validators.Caches
	ledgers    *ledger.Store
	objects    *objects.Cluster
	flux       *fluxClient
	metrics    metrics.Applications
	unclaimed  unclaimedLedgers
	relayed    relayedCounts
	heavy      heavyWork
	permit     time.Duration
	tasks      tasks
	stopped    chan struct{}

	mu   sync.Mutex
	apps map[types.NamespacedName]*application
}

// Reconcile never waits for an application.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// What a shutdown interrupts is left to the next manager, and is no error.
	if err := r.reconcile(ctx, req.NamespacedName); ctx.Err() == nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, key types.NamespacedName) error {
	if err := r.placement.restorePorts(ctx, r.clients.Cached); err != nil {
		return err
	}
	// Nothing changes the object, so it is shared with the cache.
	object := &v1alpha1.TeloApplication{}
	err := r.clients.Cached.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) || err == nil && isReleased(object) {
		if !r.dismiss(key) || err == nil {
			return nil
		}
		return errors.Join(r.reviewLedger(ctx, key), services.WithdrawAnchored(ctx, r.clients, key))
	} else if err != nil {
		return err
	}
	a := r.application(object)
	if a.uid != object.UID && r.dismiss(key) {
		a = r.application(object)
	}
	if a.uid != object.UID || a.writer.hasNewerThan(object) {
		return nil
	}
	return a.pass(ctx, object)
}

// pass is one reconcile. Its error has it repeated with backoff.
func (a *application) pass(ctx context.Context, object *v1alpha1.TeloApplication) error {
	a.latest.Store(object)
	a.writer.begin(object)
	failure := a.prepare(ctx, object)
	switch {
	case errors.Is(failure, ledger.ErrArrived):
		// The next pass starts over, as a new manager would.
		a.r.dismiss(a.key)
		a.wake()
		return nil
	case a.withheld && object.DeletionTimestamp != nil:
		// It has done nothing.
		return a.release(ctx, object)
	}
	var next plan.Plan
	for range maxPlans {
		seen, err := a.observe(ctx, object)
		if err != nil {
			return err
		}
		next = plan.Make(&seen.Snapshot)
		err = a.act(ctx, seen, &next)
		if failure == nil {
			failure = err
		}
		if err != nil || a.ledger == nil || a.ledger.Head() == seen.Head || next.Change == nil {
			break
		}
		// The last change is followed by another pass, if not by another plan.
		next.WakeAt = seen.Now
	}
	// A conflict means that the object has changed, and that change brings another pass.
	if apierrors.IsConflict(failure) || ctx.Err() != nil {
		return nil
	}
	if next.State == plan.Gone {
		err := a.release(ctx, object)
		if err == nil || apierrors.IsConflict(err) {
			return nil
		}
		failure = err
	}
	return a.conclude(ctx, object, &next, failure)
}

// tasks owns the goroutines that work beside the passes.
type tasks struct {
	ctx     context.Context //nolint:containedctx // Tasks outlive the passes that start them.
	cancel  context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

// start does nothing once the tasks have been stopped.
func (t *tasks) start(work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		t.running.Go(work)
	}
}

// stop cancels all tasks and waits for them.
func (t *tasks) stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}
