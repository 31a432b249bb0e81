package runners

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// +kubebuilder:rbac:groups=telo.run,resources=telorunners,verbs=list;watch;patch
// +kubebuilder:rbac:groups=telo.run,resources=telorunners/status,verbs=patch
// +kubebuilder:rbac:groups=telo.run,resources=teloapplications,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create
// +kubebuilder:rbac:groups="",resources=limitranges,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;update;delete

const (
	// Reconciles wait only for the API server, so there are more workers than cores.
	workers               = 8
	firstRetry, lastRetry = 100 * time.Millisecond, 30 * time.Second
)

// CacheOptions returns what the manager's cache must be made with.
func CacheOptions() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&appsv1.Deployment{}:            {Label: pods.Selector()},
		&corev1.PersistentVolumeClaim{}: {Label: pods.Selector()},
		&corev1.Pod{}: {Label: pods.Selector(), Transform: func(cached any) (any, error) {
			if pod, isPod := cached.(*corev1.Pod); isPod {
				pods.Trim(pod)
			}
			return cached, nil
		}},
	}
}

// Setup adds the reconciler to a manager, as a provider of the fleet.
func (r *Reconciler) Setup(_ context.Context, mgr ctrl.Manager, f *fleet.Fleet) error {
	if r.options.undoNamespace() == r.options.StateNamespace {
		return errors.New("--undo-namespace must not be the manager's namespace, since tenants' code runs there")
	}
	r.clients, r.fleet = owned.Clients{Cached: mgr.GetClient(), Live: mgr.GetAPIReader()}, f
	keys := handler.TypedEnqueueRequestsFromMapFunc[client.Object, fleet.Key]
	b := builder.TypedControllerManagedBy[fleet.Key](mgr).Named("telorunner").
		Watches(&appsv1.Deployment{}, keys(r.labelled)).
		Watches(&corev1.Pod{}, keys(r.labelled)).
		Watches(&corev1.PersistentVolumeClaim{}, keys(r.labelled)).
		Watches(&corev1.Secret{}, keys(r.concernedBySecret), builder.OnlyMetadata).
		Watches(&corev1.Namespace{}, keys(r.concernedByNamespace), builder.OnlyMetadata).
		Watches(&corev1.LimitRange{}, keys(r.concernedByPolicy)).
		Watches(&networkingv1.NetworkPolicy{}, keys(r.concernedByPolicy)).
		Watches(&policyv1.PodDisruptionBudget{}, keys(r.concernedByPolicy), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.TypedFunc[fleet.Key](r.inbox.start))
	if r.options.Shared {
		b = b.Watches(&v1alpha1.TeloRunner{}, keys(configuredBy)).
			Watches(&v1alpha1.TeloApplication{}, keys(namedBy), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	return b.WithLogConstructor(func(key *fleet.Key) logr.Logger {
		log := mgr.GetLogger().WithValues("controller", "telorunner")
		if key == nil {
			return log
		}
		return log.WithValues("namespace", key.Namespace, "runner", r.options.identify(*key).Name())
	}).WithOptions(controller.TypedOptions[fleet.Key]{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[fleet.Key](firstRetry, lastRetry),
	}).Complete(r)
}

func (r *Reconciler) labelled(_ context.Context, object client.Object) []fleet.Key {
	if key, found := pods.KeyOf(object, r.options.undoNamespace()); found {
		return []fleet.Key{key}
	}
	return nil
}

func (r *Reconciler) concernedBySecret(ctx context.Context, secret client.Object) []fleet.Key {
	if secret.GetNamespace() == r.options.StateNamespace && slices.Contains(r.options.PullSecrets, secret.GetName()) {
		return r.memories.keys(func(fleet.Key) bool { return true })
	}
	return r.labelled(ctx, secret)
}

func (r *Reconciler) concernedByNamespace(_ context.Context, namespace client.Object) []fleet.Key {
	return r.memories.keys(func(key fleet.Key) bool { return key.Namespace == namespace.GetName() })
}

// concernedByPolicy returns the runners whose pods an object of their namespace may govern.
func (r *Reconciler) concernedByPolicy(ctx context.Context, policy client.Object) []fleet.Key {
	governed := r.memories.keys(func(key fleet.Key) bool { return r.options.identify(key).Namespace == policy.GetNamespace() })
	return append(governed, r.labelled(ctx, policy)...)
}

func configuredBy(_ context.Context, teloRunner client.Object) []fleet.Key {
	return []fleet.Key{{Namespace: teloRunner.GetNamespace(), Name: teloRunner.GetName()}}
}

func namedBy(_ context.Context, object client.Object) []fleet.Key {
	if app, isApp := object.(*v1alpha1.TeloApplication); isApp && app.Spec.Dedicated == nil {
		return []fleet.Key{keyFor(app)}
	}
	return nil
}

// keyFor returns the runner that an application's spec asks for.
func keyFor(app *v1alpha1.TeloApplication) fleet.Key {
	if app.Spec.Dedicated != nil {
		return fleet.Key{Namespace: app.Namespace, Name: app.Name, Dedicated: true}
	}
	return fleet.Key{Namespace: app.Namespace, Name: app.Spec.RunnerOrDefault()}
}
