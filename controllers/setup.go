package controllers

import (
	"context"
	"errors"
	"net/netip"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/confine"
	"github.com/telo-operator/telo-operator/cluster/dedicated"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/objects"
	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/cluster/validators"
	"github.com/telo-operator/telo-operator/kernel"
)

// +kubebuilder:rbac:groups=telo.run,resources=teloapplications,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=telo.run,resources=teloapplications/status,verbs=patch
// +kubebuilder:rbac:groups=telo.run,resources=teloapplications/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=update,namespace=telo-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;impersonate
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	// Reconciles wait only for the API server, so there are more workers than cores.
	workers         = 16
	referencesIndex = "references"
)

// Options configure the reconciler.
type Options struct {
	// StateNamespace holds the ledgers.
	StateNamespace string
	// Advertise is the address at which shared applications are published, if it is valid.
	Advertise netip.Addr
	// RuntimeImage is the image of dedicated pods.
	RuntimeImage string
	Confinement  confine.Options
	Modules      []kernel.Module
}

// CacheOptions returns the options that the manager's cache must be made with.
func CacheOptions() cache.Options {
	return cache.Options{
		NewInformer:      newInformer,
		DefaultTransform: trim,
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.Deployment{}:         {Label: owned.Selector()},
			&corev1.Pod{}:                {Label: owned.Selector()},
			&corev1.Service{}:            {Label: owned.Selector()},
			&discoveryv1.EndpointSlice{}: {Label: owned.Selector()},
		},
	}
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
	case *corev1.Pod:
		object.Spec, object.Annotations, object.ManagedFields = corev1.PodSpec{}, nil, nil
	case client.Object:
		object.SetManagedFields(nil)
	}
	return cached, nil
}

// Setup adds the reconciler to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) (*Reconciler, error) {
	clients := owned.Clients{Cached: mgr.GetClient(), Live: mgr.GetAPIReader()}
	r := &Reconciler{
		log: mgr.GetLogger(), clients: clients, recorder: mgr.GetEventRecorder("telo-manager"), runtime: kernel.NewRuntime(options.Modules...),
		ports:      ports.NewTable(ports.Options{Advertise: options.Advertise}),
		validators: validators.New(clients, options.StateNamespace),
		deployer:   dedicated.Deployer{Clients: clients, Image: options.RuntimeImage},
		apps:       map[types.NamespacedName]*application{},
	}
	r.tasks.ctx, r.tasks.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var errs [3]error
	r.confiner, errs[0] = confine.New(options.Confinement, clients, r.ports, mgr.GetLogger().WithName("application"))
	r.ledgers, errs[1] = ledger.NewStore(ctx, clients, mgr.GetFieldIndexer(), options.StateNamespace)
	r.objects, errs[2] = objects.NewCluster(mgr.GetConfig(), mgr.GetHTTPClient(), clients.Live)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return r, errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.TeloApplication{}, referencesIndex, indexReferences),
		mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, dedicated.PodIndex, dedicated.IndexPod),
		mgr.Add(manager.RunnableFunc(r.stopWithManager)),
		r.watch(mgr),
	)
}

// stopWithManager unwinds every application's process effects before the lease is released.
func (r *Reconciler) stopWithManager(ctx context.Context) error {
	<-ctx.Done()
	r.tasks.stop()
	r.ports.Close()
	return nil
}

func (r *Reconciler) watch(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.TeloApplication{}).
		Owns(&corev1.Service{}).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(generatedFor)).
		Owns(&discoveryv1.EndpointSlice{}).
		Watches(&v1alpha1.TeloApplication{}, handler.EnqueueRequestsFromMapFunc(r.concernedByApplication)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.concernedBySecret), builder.OnlyMetadata).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.concernedByConfigMap), builder.OnlyMetadata).
		Watches(&networkingv1.NetworkPolicy{}, handler.EnqueueRequestsFromMapFunc(r.concernedByPolicy), builder.OnlyMetadata).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = queue // Workers start only after every source has.
			return nil
		})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstDelay, lastDelay),
		}).
		Complete(r)
}

func indexReferences(object client.Object) (keys []string) {
	if app, isApp := object.(*v1alpha1.TeloApplication); isApp {
		for _, ref := range referencesOf(&app.Spec) {
			keys = append(keys, ref.String())
		}
		for _, dependency := range app.Spec.DependsOn {
			keys = append(keys, reference{v1alpha1.Kind, dependency.Name}.String())
		}
	}
	return keys
}

// concernedByApplication returns its dependents, and the dependencies whose deletion may wait for it.
func (r *Reconciler) concernedByApplication(ctx context.Context, object client.Object) []reconcile.Request {
	requests := r.requests(ctx, referringTo(v1alpha1.Kind, object)...)
	if app, isApp := object.(*v1alpha1.TeloApplication); isApp {
		for _, dependency := range app.Spec.DependsOn {
			requests = append(requests, request(app.Namespace, dependency.Name))
		}
	}
	return requests
}

// concernedBySecret also wakes the application of a ledger, so that one left behind is cleared.
func (r *Reconciler) concernedBySecret(ctx context.Context, secret client.Object) []reconcile.Request {
	if key, isLedger := r.ledgers.ApplicationOf(secret); isLedger {
		return []reconcile.Request{{NamespacedName: key}}
	}
	return append(r.requests(ctx, referringTo(secretKind, secret)...), generatedFor(ctx, secret)...)
}

func (r *Reconciler) concernedByConfigMap(ctx context.Context, configMap client.Object) []reconcile.Request {
	return append(r.requests(ctx, referringTo(configMapKind, configMap)...), generatedFor(ctx, configMap)...)
}

func generatedFor(_ context.Context, object client.Object) []reconcile.Request {
	if name := object.GetLabels()[owned.Label]; name != "" {
		return []reconcile.Request{request(object.GetNamespace(), name)}
	}
	return nil
}

func (r *Reconciler) concernedByPolicy(ctx context.Context, policy client.Object) []reconcile.Request {
	return r.requests(ctx, client.InNamespace(policy.GetNamespace()))
}

func referringTo(kind string, object client.Object) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(object.GetNamespace()),
		client.MatchingFields{referencesIndex: reference{kind, object.GetName()}.String()},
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
