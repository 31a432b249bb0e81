package controllers

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/services"
)

// application is what the manager holds of one TeloApplication between passes.
type application struct {
	r   *Reconciler
	key types.NamespacedName
	uid types.UID
	log logr.Logger

	// Sweeps and requests use these too. The ledger is set before any of them can reach it.
	ledger  *ledger.Ledger
	latest  atomic.Pointer[v1alpha1.TeloApplication]
	boots   boots
	sweeper sweeper
	metrics *metrics.Application
	// orphaning is set once a deletion is known to have --cascade=orphan.
	orphaning atomic.Bool
	// loops and eventLimits bound what its objects can cause, across boots.
	loops       objects.Loops
	eventLimits eventLimits

	// The rest belongs to the pass, of which there is one at a time.

	memory plan.Memory
	// crashes wait for a plan that acts on them.
	crashes []fleet.Crash
	// ledgerFailed is set if the last write of the ledger has failed.
	ledgerFailed bool
	// lastReady is the ready revision as it was last read.
	lastReady *revision.Settings
	// withheld is set while the ledger of its name may be an earlier owner's.
	withheld bool
	// awaitingSince is when the wait for a restored ledger began.
	awaitingSince    time.Time
	checkedOrphaning bool
	// anchor is the second owner of its Service and its pods, if it needs one.
	anchor     types.UID
	rereads    plan.Backoff
	resolver   resolver
	publisher  publisher
	stocktaker stocktaker
	writer     writer
	debounce   debounce
}

func (r *Reconciler) application(object *v1alpha1.TeloApplication) *application {
	key := client.ObjectKeyFromObject(object)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.apps[key] == nil {
		log := r.log.WithValues("namespace", key.Namespace, "application", key.Name)
		source := follower{flux: r.flux, wakeAfter: func(delay time.Duration) { r.wakeAfter(key, delay) }}
		r.apps[key] = &application{
			r: r, key: key, uid: object.UID, log: log, metrics: r.metrics.Add(key.Namespace, key.Name),
			resolver: resolver{clients: r.clients, heavy: &r.heavy, source: source},
			writer:   writer{client: r.clients.Cached, recorder: r.recorder, log: log, key: key, uid: object.UID},
			debounce: debounce{firstSeen: time.Now()},
		}
	}
	return r.apps[key]
}

func (a *application) wake() { a.r.wake(a.key) }

// isReleased reports whether only other people's finalizers keep an application.
func isReleased(object *v1alpha1.TeloApplication) bool {
	return object.DeletionTimestamp != nil && !slices.Contains(object.Finalizers, v1alpha1.Finalizer)
}

// prepare does what comes before any plan. If it fails, the plan goes by what there is.
func (a *application) prepare(ctx context.Context, object *v1alpha1.TeloApplication) error {
	// The finalizer comes before anything that would have to be undone.
	if !slices.Contains(object.Finalizers, v1alpha1.Finalizer) {
		if err := a.writer.setFinalizers(ctx, append(slices.Clone(object.Finalizers), v1alpha1.Finalizer)); err != nil {
			return err
		}
	}
	var err error
	if a.ledger == nil {
		err = a.openLedger(ctx, object)
	} else {
		err = a.ledger.Mend(ctx, object)
	}
	if a.withheld {
		a.r.showUnclaimed(ctx, a.key, ledger.AwaitsApproval, &a.writer)
	} else {
		a.r.showUnclaimed(ctx, a.key, "", &a.writer)
	}
	if errors.Is(err, ledger.ErrArrived) && a.ledger != nil {
		return err
	} else if err != nil {
		a.ledgerFailed = true
		return ledgerError(err)
	}
	return a.forget(ctx, object)
}

// forget drops the refusing effects that the annotation lists, and then the annotation, so that it
// cannot drop one that refuses later.
func (a *application) forget(ctx context.Context, object *v1alpha1.TeloApplication) error {
	if _, asked := object.Annotations[v1alpha1.ForgetAnnotation]; !asked {
		return nil
	}
	listed := toForget(object)
	forgotten, err := a.ledger.Forget(ctx, listed)
	if err != nil {
		return ledgerError(err)
	}
	for _, record := range forgotten {
		a.writer.event(corev1.EventTypeWarning, "Forgotten", record.Description+" was forgotten, and is not undone")
	}
	if len(forgotten) == 0 && !slices.Contains(listed, forgetLedger) {
		a.writer.event(corev1.EventTypeNormal, "NothingForgotten", v1alpha1.ForgetAnnotation+" names no effect that is refusing")
	}
	return a.writer.annotate(ctx, v1alpha1.ForgetAnnotation, nil)
}

func toForget(object *v1alpha1.TeloApplication) []string {
	return strings.Fields(strings.ReplaceAll(object.Annotations[v1alpha1.ForgetAnnotation], ",", " "))
}

// release takes the finalizer off. The ledger is cleared only after that, so that a crash in between is
// not taken for its loss. One with effects that were neither undone nor orphaned stays.
func (a *application) release(ctx context.Context, object *v1alpha1.TeloApplication) error {
	if a.r.placement.hasServices() {
		if err := services.Withdraw(ctx, a.r.clients, a.r.clients.Live, object); err != nil {
			return err
		}
	}
	if err := a.dropWitness(ctx, object); err != nil {
		return err
	}
	if a.ledger != nil {
		// A ledger that cannot be written must not hold the application. After a crash it would show as unclaimed.
		_ = a.ledger.End(ctx)
	}
	rest := slices.DeleteFunc(slices.Clone(object.Finalizers), func(name string) bool { return name == v1alpha1.Finalizer })
	if err := a.writer.setFinalizers(ctx, rest); err != nil {
		return client.IgnoreNotFound(err)
	}
	switch isOrphaned := object.Spec.DeletionPolicy == v1alpha1.Orphan || a.orphaning.Load(); {
	case a.ledger == nil && isOrphaned:
		return a.r.ledgers.ClearUnreadable(ctx, object)
	case a.ledger != nil && (isOrphaned || len(a.ledger.Head().Effects) == 0):
		return a.ledger.Clear(ctx)
	}
	return nil
}

// dismiss stops what is left of an application that is gone, and reports whether that is done. If
// not, its sweep wakes the reconciler as it ends.
func (r *Reconciler) dismiss(key types.NamespacedName) bool {
	for _, order := range plan.Dismiss(r.fleet.Views(key)) {
		r.send(key.Name, order)
	}
	r.mu.Lock()
	a := r.apps[key]
	r.mu.Unlock()
	if a != nil {
		if a.sweeper.stop() {
			return false
		}
		if a.ledger != nil {
			a.ledger.Close()
		}
		a.resolver.source.stop()
		r.validators.Forget(a.uid)
	}
	r.mu.Lock()
	delete(r.apps, key)
	r.mu.Unlock()
	r.fleet.Remove(key)
	r.placement.ports.Keep(key, nil)
	r.metrics.Remove(key.Namespace, key.Name)
	return true
}
