package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/lease"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=telo-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

const leaseName = "telo-manager"

// run returns when ctx is done, or the manager has failed. A pod that loses its lease exits, and the
// kubelet starts it again. Outside a cluster nobody would, and its children would end with it, so there
// the manager stands for election again.
func run(ctx context.Context, o options) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	for {
		led, err := runTerm(ctx, cluster, o)
		if !led || !o.leaderElect || o.Pods.Shared || ctx.Err() != nil {
			return err
		}
		ctrl.Log.Error(err, "Standing for election again")
		if err := awaitServer(ctx, cluster); err != nil {
			return nil //nolint:nilerr // It was told to stop.
		}
	}
}

// runTerm runs one manager, and reports whether that came to lead.
func runTerm(ctx context.Context, cluster *rest.Config, o options) (led bool, _ error) {
	mgr, err := newManager(cluster, &o)
	if err != nil {
		return false, err
	}
	if o.Pods.Image == "" {
		if o.Pods.Image, err = ownImage(ctx, mgr.GetAPIReader()); err != nil {
			return false, err
		}
	}
	if o.Pods.Shared && o.Pods.Image == "" {
		return false, errors.New("--runner-pods needs --runtime-image")
	}
	reconciler, err := controllers.Setup(ctx, mgr, o.Options)
	if err != nil {
		return false, err
	}
	for _, collector := range reconciler.Collectors() {
		metrics.Registry.MustRegister(collector)
		defer metrics.Registry.Unregister(collector)
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return false, err
	}
	err = mgr.Start(ctx)
	select {
	case <-mgr.Elected():
	default:
		return false, err
	}
	// A manager that has lost its lease returns without waiting for what it has started.
	select {
	case <-reconciler.Stopped():
	case <-time.After(lease.Duration):
	}
	return true, err
}

// newManager completes the options with what follows from the election.
func newManager(cluster *rest.Config, o *options) (ctrl.Manager, error) {
	if o.metrics.SecureServing {
		o.metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	settings := ctrl.Options{
		Scheme: newScheme(), Cache: controllers.CacheOptions(), Metrics: o.metrics, HealthProbeBindAddress: o.probeAddress,
		// Each term has controllers of the same names.
		Controller: config.Controller{SkipNameValidation: new(true)},
	}
	if !o.leaderElect {
		return ctrl.NewManager(cluster, settings)
	}
	host, _ := os.Hostname() // It is only for people.
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, o.Pods.StateNamespace, leaseName,
		resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()}, cluster, lease.RenewDeadline)
	if err != nil {
		return nil, err
	}
	guard, guarded := lease.NewGuard(lock), rest.CopyConfig(cluster)
	guarded.Wrap(guard.Transport)
	o.Leading, o.Child.Outlast = guard.Leading, 2*lease.Duration
	settings.LeaderElection, settings.LeaderElectionID, settings.LeaderElectionResourceLockInterface = true, leaseName, guard
	settings.LeaseDuration, settings.RenewDeadline = new(lease.Duration), new(lease.RenewDeadline)
	// Safe because the guard refuses every write from then on.
	settings.LeaderElectionReleaseOnCancel = true
	return ctrl.NewManager(guarded, settings)
}

// awaitServer waits until the API server answers, or ctx is done.
func awaitServer(ctx context.Context, cluster *rest.Config) error {
	server, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
		return server.RESTClient().Get().AbsPath("/version").Do(ctx).Error() == nil, nil
	})
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	return scheme
}
