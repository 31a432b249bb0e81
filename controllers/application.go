package controllers

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/metrics"
)

// application is what the manager holds of one TeloApplication between passes.
type application struct {
	r   *Reconciler
	key types.NamespacedName
	uid types.UID
	log logr.Logger

	// Tasks use these too. The ledger is set before the first task starts.
	ledger  *ledger.Ledger
	latest  atomic.Pointer[v1alpha1.TeloApplication]
	ticks   ticks
	metrics *metrics.Application

	// The rest belongs to the pass, of which there is one at a time.

	// serving is the boot of the ready revision, and attempt the one that is to replace it.
	serving, attempt *boot
	// retired boots are being unwound.
	retired []*boot
	sweep   *sweep

	resolved                              *resolution
	intended                              intent
	clock                                 clock
	reboots, rereads, republish, redeploy backoff
	// caughtUp is set once status no longer stands as it was found at firstSeen.
	firstSeen time.Time
	caughtUp  bool
	// settlingSince is when the work in progress began.
	settlingSince time.Time
	// request is the last value of the annotation that asks for a retry.
	request string
	// written is the version of the object that our last write made.
	written string
	// deployed is set while anything written for pods may exist, and retryPods until failing ones are replaced.
	deployed, retryPods bool
	// unwinding is set once a deletion has begun to stop things, and leaving once it has given up.
	unwinding, leaving bool
}

func (r *Reconciler) application(object *v1alpha1.TeloApplication) *application {
	key := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.apps[key] == nil {
		r.apps[key] = &application{
			r: r, key: key, uid: object.UID, firstSeen: time.Now(), request: cmp.Or(requestOf(object), object.Status.LastHandledReconcileAt),
			log: r.log.WithValues("namespace", key.Namespace, "application", key.Name), metrics: r.metrics.Add(key.Namespace, key.Name),
		}
	}
	return r.apps[key]
}

// dismiss stops what is left of an application that is gone, and reports whether that is done. If
// not, its tasks wake the reconciler as they end.
func (r *Reconciler) dismiss(key types.NamespacedName) bool {
	r.mu.Lock()
	a := r.apps[key]
	r.mu.Unlock()
	if a != nil && !a.abandon() {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.apps, key)
	r.ports.Release(key)
	r.metrics.Remove(key.Namespace, key.Name)
	return true
}

// abandon ends every task without insisting on its inverses, and reports whether all have ended.
func (a *application) abandon() bool {
	a.retire(&a.attempt)
	a.retire(&a.serving)
	for _, b := range a.retired {
		b.giveUp()
	}
	if a.sweep != nil {
		a.sweep.cancel()
	}
	a.reap()
	return len(a.retired) == 0 && a.sweep == nil
}

// hasNewerThan reports whether the cache is behind our own last write, whose event will wake us.
func (a *application) hasNewerThan(cached *v1alpha1.TeloApplication) bool {
	order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, a.written)
	return err == nil && order < 0
}

func (a *application) wake() { a.r.wakeAfter(a.key, 0) }

// retire empties a place, and has the boot that was there unwound.
func (a *application) retire(place **boot) {
	if b := *place; b != nil {
		b.cancel()
		*place, a.retired = nil, append(a.retired, b)
	}
}

// reap drops the tasks that have ended.
func (a *application) reap() {
	a.retired = slices.DeleteFunc(a.retired, func(b *boot) bool { return b.ended() })
	if a.sweep != nil && a.sweep.ended() {
		a.sweep = nil
		// A withheld resource may be free to try again.
		if a.attempt != nil {
			a.attempt.poke()
		}
	}
}

// draining reports whether a retired boot may still be at work.
func (a *application) draining() bool {
	return slices.ContainsFunc(a.retired, func(b *boot) bool { return !b.stopped() })
}

// ticks lets each tick of a schedule fire once, however many revisions are alive.
type ticks struct {
	mu   sync.Mutex
	last map[string]time.Time
}

func (t *ticks) claim(schedule string, due time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !due.After(t.last[schedule]) {
		return false
	}
	if t.last == nil {
		t.last = map[string]time.Time{}
	}
	t.last[schedule] = due
	return true
}
