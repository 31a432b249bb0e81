package controllers

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/children"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/flux"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/statedir"
	"github.com/telo-operator/telo-operator/internal/targetports"
	"github.com/telo-operator/telo-operator/internal/validators"
)

// +kubebuilder:rbac:groups=telo.run,resources=teloapplications,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=telo.run,resources=teloapplications/status,verbs=patch
// +kubebuilder:rbac:groups=telo.run,resources=teloapplications/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;update;delete,namespace=telo-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;impersonate
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// defaultPermit outlasts a change of leader.
const defaultPermit = time.Minute

// Options configure the reconciler.
type Options struct {
	// Pods says how runners' pods are made, and whether shared runners are pods. Its namespace also
	// holds the ledgers.
	Pods runners.Options
	// StateDir is a persistent folder for applications' files.
	StateDir string
	// FluxSourceHost is the one host that artifacts come from. If it is empty, none does.
	FluxSourceHost string
	// Child is for shared runners that are not pods.
	Child ChildOptions
	// Permit is how long a runner may go on with durable work after it last heard from a manager.
	Permit time.Duration
	// Leading reports whether the manager holds its lease. Nil is for one that has no rivals.
	Leading func() bool
}

// ChildOptions configure runners that are child processes.
type ChildOptions struct {
	// Command is `telo runner` if it is empty.
	Command []string
	Memory  resource.QuantityValue
	// Outlast is how long they wait for the next leader once the manager is gone.
	Outlast time.Duration
	// Output gets their logs, or else standard error does.
	Output *os.File
}

// BindFlags adds the flags that administrators set.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Pods.StateNamespace, "state-namespace", "telo-system", "the namespace for the ledgers and the lease")
	flags.StringVar(&o.Pods.Image, "runtime-image", "", "the image of runners' pods; by default that of the pod that $POD_NAMESPACE and $POD_NAME name")
	flags.StringVar(&o.StateDir, "state-dir", "", "a persistent `folder` for applications' files; in a cluster they are copied from it to claims")
	flags.Var((*runner.Prefixes)(&o.Pods.AllowEgress), "allow-egress",
		"comma-separated `CIDRs` that shared applications may dial although they are loopback, link-local or their runner's own")
	flags.StringVar(&o.FluxSourceHost, "flux-source-host", flux.DefaultHost, "the one `host`, or host:port, that the artifacts of Flux's sources are fetched from")
	o.Child.Memory.Quantity = resource.MustParse("512Mi")
	flags.Var(&o.Child.Memory, "runner-memory", "the memory of each runner that is a child process")
	o.Pods.BindFlags(flags)
}

// Setup adds the reconcilers to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) (*Reconciler, error) {
	clients, state := owned.Clients{Cached: mgr.GetClient(), Live: mgr.GetAPIReader()}, options.Pods.StateNamespace
	r := &Reconciler{
		log: mgr.GetLogger(), clients: clients, recorder: mgr.GetEventRecorder("telo-manager"), validators: validators.New(clients, state),
		placement: &placement{shared: options.Pods.Shared}, permit: cmp.Or(options.Permit, defaultPermit),
		stopped: make(chan struct{}), apps: map[types.NamespacedName]*application{},
	}
	r.tasks.ctx, r.tasks.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if options.Leading == nil {
		options.Leading = func() bool { return true }
	}
	r.fleet = fleet.New(fleet.Options{
		Authority: (&pki.Store{Clients: clients, Namespace: state}).Load, Provider: r.placement.provider, Roster: r.roster,
		Wake: r.wake, Leading: options.Leading, Desk: r.desk(), Permit: r.permit, Log: r.log,
		Relay: r.relay, Relays: func(key fleet.Key) bool { return !r.placement.isPods(key) },
	})
	var errs [4]error
	r.placement.stateDir, errs[0] = statedir.Open(options.StateDir)
	r.ledgers, errs[1] = ledger.NewStore(ctx, clients, mgr.GetFieldIndexer(), state)
	r.objects, errs[2] = objects.NewCluster(mgr.GetConfig(), mgr.GetHTTPClient(), clients.Live)
	r.flux, errs[3] = r.newFluxClient(mgr, options.FluxSourceHost)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return r, errors.Join(
		r.setUpProviders(ctx, mgr, options),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.TeloApplication{}, referencesIndex, indexReferences),
		mgr.Add(manager.RunnableFunc(r.stopWithManager)),
		r.watch(mgr),
	)
}

func (r *Reconciler) setUpProviders(ctx context.Context, mgr ctrl.Manager, options Options) error {
	p := r.placement
	p.ports, p.nowhere = targetports.ForPods(), noImage{fleet: r.fleet, tasks: &r.tasks}
	if !p.shared {
		command := options.Child.Command
		if len(command) == 0 {
			command = children.FindTelo()
		}
		p.ports, p.children = targetports.ForMachine(), children.New(children.Options{
			Command: command, Outlast: options.Child.Outlast, Leading: options.Leading, Output: cmp.Or(options.Child.Output, os.Stderr), Log: r.log,
			Arguments: func(ctx context.Context, namespace string) ([]string, error) {
				return r.childArguments(ctx, namespace, &options)
			},
		}, r.fleet)
	}
	if options.Pods.Image == "" {
		return nil
	}
	options.Pods.MayWrite = options.Pods.MayWrite || options.StateDir != ""
	pods := runners.New(options.Pods)
	p.pods = pods
	return pods.Setup(ctx, mgr, r.fleet)
}

func (r *Reconciler) childArguments(ctx context.Context, namespace string, options *Options) ([]string, error) {
	arguments := []string{fmt.Sprint("--memory=", options.Child.Memory.Value())}
	if allowed := runner.Prefixes(options.Pods.AllowEgress); len(allowed) > 0 {
		arguments = append(arguments, "--allow-egress="+allowed.String())
	}
	if r.placement.stateDir == "" {
		return arguments, nil
	}
	found, err := namespaceOf(ctx, r.clients.Cached, namespace)
	folder, location := r.placement.stateDir.Namespace(found.UID)
	return append(arguments, "--files="+folder, "--location="+location), err
}

// roster names the applications of a namespace that the manager has to look after.
func (r *Reconciler) roster(namespace string) (names []string) {
	var apps v1alpha1.TeloApplicationList
	if err := r.clients.Cached.List(r.tasks.ctx, &apps, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		// No application has this name, so the roll call is never complete.
		return []string{"?"}
	}
	for i := range apps.Items {
		if !isReleased(&apps.Items[i]) {
			names = append(names, apps.Items[i].Name)
		}
	}
	return names
}

// stopWithManager lets go of the runners before the lease is released. Pods go on serving.
func (r *Reconciler) stopWithManager(ctx context.Context) error {
	defer close(r.stopped)
	// Made now, the authority keeps no application waiting. If this fails, its first user says why.
	_, _ = r.fleet.Authority(ctx)
	<-ctx.Done()
	r.tasks.stop()
	r.fleet.Close()
	if r.placement.children != nil {
		r.placement.children.Close()
	}
	return nil
}

// Stopped is closed once a reconciler that has been started has let go of its runners.
func (r *Reconciler) Stopped() <-chan struct{} { return r.stopped }
