// Command manager is the operator that runs TeloApplications.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cmd/internal/heap"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/modules/standard"
	"github.com/telo-operator/telo-operator/version"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=telo-system
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=telo-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

type options struct {
	controllers.Options
	log          zap.Options
	metrics      metricsserver.Options
	probeAddress string
	leaderElect  bool
	version      bool
}

func (o *options) bindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics, such as :8443; 0 serves none")
	flags.BoolVar(&o.metrics.SecureServing, "metrics-secure", true, "serve metrics over HTTPS, and only to authorized clients")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 serves none")
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "act only while holding a lease, so that several replicas can run")
	flags.StringVar(&o.StateNamespace, "state-namespace", "telo-system", "the namespace for the ledgers and the lease")
	flags.TextVar(&o.Advertise, "advertise-address", netip.Addr{}, "the IP to publish for shared applications; without it they bind loopback and get no Service")
	flags.StringVar(&o.RuntimeImage, "runtime-image", "", "the image of dedicated pods; by default that of the pod that $POD_NAMESPACE and $POD_NAME name")
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	o.Confinement.BindFlags(flags)
	o.log.BindFlags(flags)
}

func main() {
	var o options
	o.bindFlags(flag.CommandLine)
	flag.Parse()
	if o.version {
		fmt.Println(version.String())
		return
	}
	heap.AddHeadroom(32 << 20)
	log := newLogger(&o.log)
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	log.Info("Starting", "version", version.String())
	if err := run(ctrl.SetupSignalHandler(), o); err != nil {
		log.Error(err, "The manager has stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	mgr, err := newManager(o)
	if err != nil {
		return err
	}
	if o.RuntimeImage == "" {
		if o.RuntimeImage, err = ownImage(ctx, mgr.GetAPIReader()); err != nil {
			return err
		}
	}
	o.Modules = standard.Modules()
	reconciler, err := controllers.Setup(ctx, mgr, o.Options)
	if err != nil {
		return err
	}
	metrics.Registry.MustRegister(reconciler.Collectors()...)
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(o options) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	if o.metrics.SecureServing {
		o.metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Cache: controllers.CacheOptions(), Metrics: o.metrics, HealthProbeBindAddress: o.probeAddress,
		LeaderElection: o.leaderElect, LeaderElectionID: "telo-manager", LeaderElectionNamespace: o.StateNamespace,
		// Safe because the process exits as soon as the manager has stopped.
		LeaderElectionReleaseOnCancel: true,
	})
}
