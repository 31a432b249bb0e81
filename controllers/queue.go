package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fairqueue"
)

// newQueue is called as the controller starts, when the cache is filled.
func (r *Reconciler) newQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	queue := fairqueue.New(name, limiter, r.awaitsAnswer)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = queue
	return queue
}

// awaitsAnswer reports whether an application has had its first pass, and its status is behind its spec.
// Such a one goes first in its namespace. So a new leader acts on an edit before it looks at what is settled.
// And when many applications arrive at once, those that have begun finish before more begin. Each is then
// Ready within a second of its first pass, which saves the write of a Progressing status.
func (r *Reconciler) awaitsAnswer(request reconcile.Request) bool {
	var object v1alpha1.TeloApplication
	err := r.clients.Cached.Get(r.tasks.ctx, request.NamespacedName, &object, client.UnsafeDisableDeepCopy)
	return err == nil && object.Generation != object.Status.ObservedGeneration && slices.Contains(object.Finalizers, v1alpha1.Finalizer)
}

func (r *Reconciler) wake(key types.NamespacedName) { r.wakeAfter(key, 0) }

func (r *Reconciler) wakeAfter(key types.NamespacedName, delay time.Duration) {
	r.mu.Lock()
	queue := r.queue
	r.mu.Unlock()
	// Until the controller has started, every application is still to have its first pass.
	if queue != nil {
		queue.AddAfter(reconcile.Request{NamespacedName: key}, delay)
	}
}
