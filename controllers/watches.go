package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/resolve"
)

const (
	// Reconciles wait only for the API server, so there are more workers than cores.
	workers         = 16
	referencesIndex = "references"
)

// CacheOptions returns the options that the manager's cache must be made with.
func CacheOptions() cache.Options {
	byObject := runners.CacheOptions()
	byObject[&corev1.Service{}] = cache.ByObject{Label: owned.Selector()}
	return cache.Options{NewInformer: newInformer, DefaultTransform: trim, ByObject: byObject}
}

// trim keeps what nothing reads out of the cache. That includes the annotations of Secrets and
// ConfigMaps, where a client-side apply leaves a copy of their data.
func trim(cached any) (any, error) {
	switch object := cached.(type) {
	case *metav1.PartialObjectMetadata:
		object.Annotations, object.ManagedFields = nil, nil
	case *v1alpha1.TeloApplication:
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
		object.ManagedFields = nil
	case client.Object:
		object.SetManagedFields(nil)
	}
	return cached, nil
}

func (r *Reconciler) watch(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.TeloApplication{}).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(generatedFor)).
		Watches(&v1alpha1.TeloApplication{}, handler.EnqueueRequestsFromMapFunc(r.concernedByApplication)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.concernedBySecret), builder.OnlyMetadata).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.concernedByConfigMap), builder.OnlyMetadata).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.concernedByNamespace), builder.OnlyMetadata).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](plan.FirstDelay, plan.LastDelay),
			NewQueue:                r.newQueue,
		}).
		Complete(r)
}

func indexReferences(object client.Object) (keys []string) {
	if app, isApp := object.(*v1alpha1.TeloApplication); isApp {
		for _, ref := range resolve.References(&app.Spec) {
			keys = append(keys, ref.String())
		}
		if ref := app.Spec.SourceRef; ref != nil {
			keys = append(keys, resolve.Reference{Kind: ref.Kind, Name: ref.Name}.String())
		}
		for _, dependency := range app.Spec.DependsOn {
			keys = append(keys, resolve.Reference{Kind: v1alpha1.Kind, Name: dependency.Name}.String())
		}
	}
	return keys
}

// concernedByApplication returns its dependents, and the dependencies whose deletion may wait for it.
func (r *Reconciler) concernedByApplication(ctx context.Context, object client.Object) []reconcile.Request {
	r.noteOrphaning(object)
	requests := r.requests(ctx, referringTo(v1alpha1.Kind, object)...)
	if app, isApp := object.(*v1alpha1.TeloApplication); isApp {
		for _, dependency := range app.Spec.DependsOn {
			requests = append(requests, request(app.Namespace, dependency.Name))
		}
	}
	return requests
}

// concernedBySecret also wakes the application of a ledger, so that one left behind is shown.
func (r *Reconciler) concernedBySecret(ctx context.Context, secret client.Object) []reconcile.Request {
	if key, isLedger := r.ledgers.ApplicationOf(secret); isLedger {
		return []reconcile.Request{{NamespacedName: key}}
	}
	return append(r.requests(ctx, referringTo(resolve.SecretKind, secret)...), generatedFor(ctx, secret)...)
}

func (r *Reconciler) concernedByConfigMap(ctx context.Context, configMap client.Object) []reconcile.Request {
	return append(r.requests(ctx, referringTo(resolve.ConfigMapKind, configMap)...), generatedFor(ctx, configMap)...)
}

func generatedFor(_ context.Context, object client.Object) []reconcile.Request {
	if name := object.GetLabels()[owned.Label]; name != "" {
		return []reconcile.Request{request(object.GetNamespace(), name)}
	}
	return nil
}

func (r *Reconciler) concernedByNamespace(ctx context.Context, namespace client.Object) []reconcile.Request {
	requests := r.unclaimed.in(namespace.GetName())
	if namespace.GetDeletionTimestamp() == nil {
		return requests
	}
	return append(requests, r.requests(ctx, client.InNamespace(namespace.GetName()))...)
}

func referringTo(kind string, object client.Object) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(object.GetNamespace()),
		client.MatchingFields{referencesIndex: resolve.Reference{Kind: kind, Name: object.GetName()}.String()},
	}
}

func (r *Reconciler) requests(ctx context.Context, options ...client.ListOption) (requests []reconcile.Request) {
	var apps v1alpha1.TeloApplicationList
	if err := r.clients.Cached.List(ctx, &apps, append(options, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the applications that a change concerns")
	}
	for i := range apps.Items {
		requests = append(requests, request(apps.Items[i].Namespace, apps.Items[i].Name))
	}
	return requests
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}
