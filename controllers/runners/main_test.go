package runners_test

import (
	"context"
	"flag"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

const (
	patience, tick = time.Minute, 20 * time.Millisecond
	image          = "registry.example/telo:1"
	defaultName    = "telo-runner-default"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are cores, unless the command line says otherwise.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(testenv.Run(m, testenv.Options{}, &cluster))
}

// fixture is a namespace with a manager of its own, which has the rights that it is installed with.
// The test plays the applications' reconciler, the Deployment's controller and the kubelet.
type fixture struct {
	*testing.T
	ns        string
	options   runners.Options
	authority *pki.Authority
	writes    atomic.Int64

	fleet    *fleet.Fleet
	provider *runners.Reconciler
	stop     func()

	mu     sync.Mutex
	roster []string
}

func newFixture(t *testing.T, adjust ...func(*runners.Options)) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, ns: cluster.Namespace(t), stop: func() {}}
	f.options = runners.Options{Image: image, Shared: true, StateNamespace: cluster.Namespace(t), UndoNamespace: cluster.Namespace(t)}
	for _, change := range adjust {
		change(&f.options)
	}
	var err error
	f.authority, err = pki.NewAuthority()
	require.NoError(t, err)
	t.Cleanup(func() { f.stop() })
	f.restart()
	return f
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// restart replaces the manager with one that has heard from no application.
func (f *fixture) restart() {
	f.stop()
	connection := rest.CopyConfig(cluster.ManagerConfig)
	connection.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				f.writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	mgr, err := ctrl.NewManager(connection, ctrl.Options{
		Scheme: cluster.Scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{
			ByObject:          runners.CacheOptions(),
			DefaultNamespaces: map[string]cache.Config{f.ns: {}, f.options.StateNamespace: {}, f.options.UndoNamespace: {}},
		},
	})
	require.NoError(f, err)
	provider, authority := runners.New(f.options), f.authority
	members := fleet.New(fleet.Options{
		Authority: func(context.Context) (*pki.Authority, error) { return authority, nil },
		Provider:  func(fleet.Key) fleet.Provider { return provider },
		Roster: func(string) []string {
			f.mu.Lock()
			defer f.mu.Unlock()
			return slices.Clone(f.roster)
		},
		Wake: func(types.NamespacedName) {},
		// No process runs in these pods, and a manager that does not lead dials none.
		Leading: func() bool { return false },
		Log:     logr.Discard(),
	})
	ctx, cancel := context.WithCancel(context.WithoutCancel(f.Context()))
	require.NoError(f, provider.Setup(ctx, mgr, members))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f, mgr.Start(ctx)) })
	f.fleet, f.provider = members, provider
	f.stop = func() {
		cancel()
		running.Wait()
		members.Close()
	}
}

func (f *fixture) shared(name string) fleet.Key { return fleet.Key{Namespace: f.ns, Name: name} }

func (f *fixture) app(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: f.ns, Name: name}
}

// use has an application need one runner.
func (f *fixture) use(app string, key fleet.Key, dedicated *fleet.Dedicated) {
	f.mu.Lock()
	f.roster = append(f.roster, app)
	f.mu.Unlock()
	f.fleet.Use(f.app(app), map[fleet.Key]fleet.Use{key: {Needed: true, Dedicated: dedicated}})
}

func (f *fixture) leave(app string) {
	f.mu.Lock()
	f.roster = slices.DeleteFunc(f.roster, func(name string) bool { return name == app })
	f.mu.Unlock()
	f.fleet.Remove(f.app(app))
}

// seen waits until the observation of an application's runner passes check.
func (f *fixture) seen(app string, check func(*assert.CollectT, fleet.Observation)) {
	f.Helper()
	require.EventuallyWithT(f, func(c *assert.CollectT) {
		views := f.fleet.Views(f.app(app))
		require.Len(c, views, 1)
		require.True(c, views[0].Known || len(views[0].Places) > 0, "the provider has not looked")
		check(c, views[0].Observation)
	}, patience, tick)
}

// troubled waits for a trouble that contains a text, or for none if that is empty.
func (f *fixture) troubled(app, text string) {
	f.Helper()
	f.seen(app, func(c *assert.CollectT, seen fleet.Observation) {
		assert.Contains(c, seen.Trouble, text)
		assert.Equal(c, text == "", seen.Trouble == "", seen.Trouble)
	})
}

type object[T any] interface {
	*T
	client.Object
}

// await returns an object once it exists and every condition holds.
func await[T any, P object[T]](f *fixture, namespace, name string, conditions ...func(P) bool) (found P) {
	f.Helper()
	require.EventuallyWithT(f, func(c *assert.CollectT) {
		found = new(T)
		require.NoError(c, cluster.Client.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: name}, found))
		for _, holds := range conditions {
			require.True(c, holds(found), "%v", found)
		}
	}, patience, tick)
	return found
}

func (f *fixture) exists(namespace, name string, object client.Object) bool {
	err := cluster.Client.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
	return !apierrors.IsNotFound(err)
}

func (f *fixture) awaitGone(namespace, name string, object client.Object) {
	f.Helper()
	require.Eventually(f, func() bool { return !f.exists(namespace, name, object) }, patience, tick, "%T %s stays", object, name)
}

// briefly checks that something holds for long enough that a reconcile would have changed it.
func (f *fixture) briefly(holds func() bool) {
	f.Helper()
	for range 25 {
		require.True(f, holds())
		time.Sleep(tick)
	}
}

func (f *fixture) deployment(name string, conditions ...func(*appsv1.Deployment) bool) *appsv1.Deployment {
	f.Helper()
	return await(f, f.ns, name, conditions...)
}

func hasReplicas(count int32) func(*appsv1.Deployment) bool {
	return func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == count }
}

func (f *fixture) apply(documents string) {
	f.Helper()
	cluster.Apply(f, f.ns, documents)
}

func (f *fixture) kubectl(args ...string) string {
	f.Helper()
	return cluster.Kubectl(f, append([]string{"--namespace", f.ns}, args...)...)
}

func (f *fixture) teloRunner(name, spec string) {
	f.Helper()
	f.apply("apiVersion: telo.run/v1alpha1\nkind: TeloRunner\nmetadata: { name: " + name + " }\nspec: " + spec)
}

// pod makes a pod of a Deployment, with a status. It has a node, so it is deleted gracefully.
func (f *fixture) pod(d *appsv1.Deployment, status corev1.PodStatus) *corev1.Pod {
	f.Helper()
	template := d.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName, pod.Spec.NodeName = d.Namespace, d.Name+"-", "node"
	require.NoError(f, cluster.Client.Create(f.Context(), pod))
	setStatus(f, pod, func() { pod.Status = status })
	return pod
}

func setStatus(f *fixture, object client.Object, mutate func()) {
	f.Helper()
	require.NoError(f, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		require.NoError(f, cluster.Client.Get(f.Context(), client.ObjectKeyFromObject(object), object))
		mutate()
		return cluster.Client.Status().Update(f.Context(), object)
	}))
}

func (f *fixture) rollOut(d *appsv1.Deployment) {
	f.Helper()
	setStatus(f, d, func() {
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
	})
}

func (f *fixture) isEnding(pod *corev1.Pod) bool {
	current := &corev1.Pod{}
	return f.exists(pod.Namespace, pod.Name, current) && current.DeletionTimestamp != nil
}

// end removes a pod, as its kubelet does at last.
func (f *fixture) end(pod *corev1.Pod) {
	f.Helper()
	require.NoError(f, cluster.Client.Delete(f.Context(), pod, client.GracePeriodSeconds(0)))
}

func withContainer(status corev1.ContainerStatus) corev1.PodStatus {
	status.Name, status.Image = "telo", image
	ready := corev1.ConditionFalse
	if status.Ready {
		ready = corev1.ConditionTrue
	}
	return corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: "127.0.0.1", ContainerStatuses: []corev1.ContainerStatus{status},
		Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: ready}},
	}
}

func serving() corev1.PodStatus {
	return withContainer(corev1.ContainerStatus{Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
}

func waiting(reason string) corev1.PodStatus {
	status := withContainer(corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}})
	status.Phase = corev1.PodPending
	return status
}

func killedForMemory(restarts int32) corev1.PodStatus {
	exit := &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137, StartedAt: metav1.Now(), FinishedAt: metav1.Now()}
	return withContainer(corev1.ContainerStatus{RestartCount: restarts, State: corev1.ContainerState{Terminated: exit}})
}
