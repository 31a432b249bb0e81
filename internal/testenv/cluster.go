// Package testenv runs a real control plane, kubectl and the manager on loopback, for tests and
// for the demo.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// StateNamespace is the manager's own namespace.
const StateNamespace = "telo-system"

// patience is long enough for a busy machine. Nothing waits for it unless something is broken.
const patience = 3 * time.Minute

// Options choose the parts of a control plane.
type Options struct {
	// Controllers adds the garbage collector, and the controllers of namespaces, ServiceAccounts and
	// aggregated roles.
	Controllers bool
	// Bare leaves out the CRD and the manager's namespace and roles, for a test of installing them.
	Bare bool
	// Manager is a binary to run in place of one that is built on first use.
	Manager string
}

// Cluster is a control plane with the CRD installed. It has no node, so no pod runs.
type Cluster struct {
	// Config, Client and the file Kubeconfig act as the cluster's administrator.
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string
	Scheme     *runtime.Scheme
	// ManagerConfig has only the rights that the manager is installed with.
	ManagerConfig *rest.Config
	// Assets is the folder of kubectl and the servers.
	Assets string

	env               *envtest.Environment
	dir               string
	managerKubeconfig string
	managerBinary     func() (string, error)
	controllers       *process
	// managers counts those whose tests have not ended.
	managers atomic.Int64
}

// Run runs a package's tests against one cluster, and returns the exit code for TestMain.
func Run(m *testing.M, options Options, cluster **Cluster) int {
	started, err := Start(options)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot start the control plane:", err)
		return 1
	}
	*cluster = started
	code := m.Run()
	if err := started.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot stop the control plane:", err)
		return 1
	}
	return code
}

// Start starts a control plane from the binaries in KUBEBUILDER_ASSETS, or else from those that
// `make test` gets.
func Start(options Options) (*Cluster, error) {
	// Only the first logger counts, so one that the caller has set stays.
	log.SetLogger(logr.Discard())
	assets, err := Tool("kubernetes")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Assets: assets, Scheme: runtime.NewScheme()}
	c.managerBinary = sync.OnceValues(c.buildManager)
	if options.Manager != "" {
		c.managerBinary = func() (string, error) { return options.Manager, nil }
	}
	if c.dir, err = os.MkdirTemp("", "telo-cluster-"); err != nil {
		return nil, err
	}
	if err := c.start(options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(options Options) (err error) {
	c.env = &envtest.Environment{
		BinaryAssetsDirectory:    c.Assets,
		UseExistingCluster:       new(false),
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ErrorIfCRDPathMissing:    true,
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	if !options.Bare {
		c.env.CRDDirectoryPaths = []string{filepath.Join(Root(), "config", "crd", "bases")}
	}
	c.env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// No controller here would remove this plugin's finalizer, so a deleted claim would stay forever.
		Append("disable-admission-plugins", "StorageObjectInUseProtection")
	if c.Config, err = c.env.Start(); err != nil {
		return err
	}
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := types.AddToScheme(c.Scheme); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: c.Scheme}); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return err
	}
	if !options.Bare {
		err = c.addManagerIdentity(context.Background())
	}
	if err != nil || !options.Controllers {
		return err
	}
	return c.startControllers()
}

func (c *Cluster) startControllers() (err error) {
	c.controllers, err = startProcess(io.Discard, exec.Command(filepath.Join(c.Assets, "kube-controller-manager"),
		"--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400",
		"--controllers=garbage-collector-controller,namespace-controller,serviceaccount-controller,clusterrole-aggregation-controller"))
	if err != nil {
		return err
	}
	return c.controllers.await(func(ctx context.Context) error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}

// Another starts a second control plane, with the same manager, that ends with the test.
func (c *Cluster) Another(t testing.TB) *Cluster {
	t.Helper()
	binary, err := c.managerBinary()
	require.NoError(t, err)
	another, err := Start(Options{Manager: binary})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, another.Stop()) })
	return another
}

// Stop ends the control plane and the runners that are left, and removes its files.
func (c *Cluster) Stop() error {
	c.endRunners()
	if c.controllers != nil {
		c.controllers.Kill()
	}
	return errors.Join(c.env.Stop(), os.RemoveAll(c.dir))
}

// Namespace makes a namespace for one test, with its default ServiceAccount. It lasts as long as the cluster.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, c.Client.Create(t.Context(), namespace))
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
	require.NoError(t, client.IgnoreAlreadyExists(c.Client.Create(t.Context(), account)))
	return namespace.Name
}
