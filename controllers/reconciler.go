// Package controllers reconciles TeloApplications.
//
// A reconcile is a pass of short stages that decide which boots an application should have. Boots and
// inverses run beside it, as tasks, and wake it when they have news. One place, status.go, turns what
// the stages found into status.
package controllers

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/confine"
	"github.com/telo-operator/telo-operator/cluster/dedicated"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/metrics"
	"github.com/telo-operator/telo-operator/cluster/objects"
	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/cluster/validators"
	"github.com/telo-operator/telo-operator/kernel"
)

// Reconciler runs TeloApplications.
type Reconciler struct {
	log        logr.Logger
	clients    owned.Clients
	recorder   recorder.EventRecorder
	queue      workqueue.TypedDelayingInterface[reconcile.Request]
	runtime    *kernel.Runtime
	ports      *ports.Table
	confiner   *confine.Confiner
	validators *validators.Caches
	ledgers    *ledger.Store
	objects    *objects.Cluster
	deployer   dedicated.Deployer
	metrics    metrics.Applications
	tasks      tasks

	mu            sync.Mutex
	apps          map[types.NamespacedName]*application
	portsRestored bool
}

// pass is one reconcile of one application.
type pass struct {
	*application
	// object is never changed, because tasks read it too.
	object *v1alpha1.TeloApplication
	// version is that of the object after this pass's own writes.
	version string
	// desired is nil if the spec does not resolve to a revision.
	desired *ledger.Revision
	// obstacle is the first thing that a stage found in the way, apart from what boots report.
	obstacle *problem
	// unpublished is why clients cannot reach the application.
	unpublished *problem
	// pods is nil until a stage has looked at them.
	pods *dedicated.Observation
	// gone is set once the finalizer is off.
	gone bool
}

// stage is one step of a pass. An error skips the later ones, and has the pass repeated with backoff.
type stage func(*pass, context.Context) error

// Reconcile never waits for an application.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// What a shutdown interrupts is left to the next manager, and is no error.
	if err := r.reconcile(ctx, req.NamespacedName); ctx.Err() == nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, key types.NamespacedName) error {
	if err := r.restorePorts(ctx); err != nil {
		return err
	}
	object := &v1alpha1.TeloApplication{}
	if err := r.clients.Cached.Get(ctx, key, object); apierrors.IsNotFound(err) {
		if !r.dismiss(key) {
			return nil
		}
		return r.ledgers.ClearIfGone(ctx, key)
	} else if err != nil {
		return err
	}
	a := r.application(object)
	if a.uid != object.UID && r.dismiss(a.key) {
		a = r.application(object)
	}
	if a.uid != object.UID || a.hasNewerThan(object) {
		return nil
	}
	a.latest.Store(object)
	p := &pass{application: a, object: object, version: object.ResourceVersion}
	return p.conclude(ctx, p.run(ctx))
}

func (p *pass) run(ctx context.Context) error {
	p.reap()
	if p.deleting() {
		return p.finalize(ctx)
	}
	if err := p.addFinalizer(ctx); err != nil {
		return err
	}
	err := p.runStages(ctx, (*pass).openLedger, (*pass).forget, (*pass).resolve, (*pass).heedRequest,
		(*pass).resume, (*pass).watchPods, (*pass).promote, (*pass).rollOut, (*pass).grant, (*pass).prune)
	// Clients and autoscalers do not wait for the ledger.
	if routed := p.publish(ctx); p.pods != nil {
		p.deploy(ctx, routed)
	}
	return err
}

func (p *pass) runStages(ctx context.Context, stages ...stage) error {
	for _, run := range stages {
		if err := run(p, ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) deleting() bool { return p.object.DeletionTimestamp != nil }

func (p *pass) obstruct(obstacle *problem) {
	if p.obstacle == nil {
		p.obstacle = obstacle
	}
}

// restorePorts reserves every recorded port before anything listens. Reconciles begin only once the
// lease is won, so the record is final.
func (r *Reconciler) restorePorts(ctx context.Context) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.portsRestored {
		err = r.ports.Restore(ctx, r.clients.Live)
		r.portsRestored = err == nil
	}
	return err
}

func (r *Reconciler) wakeAfter(key types.NamespacedName, delay time.Duration) {
	r.queue.AddAfter(reconcile.Request{NamespacedName: key}, delay)
}
