package controllers_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

var cluster *testenv.Cluster

// TestMain is also the runner that the tests' managers start, since only this binary has builtin:world.
func TestMain(m *testing.M) {
	if address, isRunner := strings.CutPrefix(os.Args[min(1, len(os.Args)-1)], worldFlag); isRunner {
		os.Exit(runRunner(address, os.Args[2:]))
	}
	// These tests mostly wait, so more run at once than there are cores, unless the command line says otherwise.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(testenv.Run(m, testenv.Options{}, &cluster))
}

// fixture is a namespace with a manager of its own, which a test can stop and start.
type fixture struct {
	*testing.T
	ns, state string
	// elsewhere are more namespaces for the manager to look after.
	elsewhere []string
	// configure changes the options of each manager that starts.
	configure []func(*controllers.Options)
	// hanging is a write that stalls until it is cancelled, and hangs tells that one has.
	hanging string
	hangs   atomic.Bool
	world   *world
	log     kerneltest.Buffer
	// output is the runners' log.
	output *os.File

	mu          sync.Mutex
	manager     *process
	killManager func()
	// writes lists the manager's write requests, and its calls to the world.
	writes []string
	// reads lists the paths of its other requests, with "WATCH " before that of a watch.
	reads []string
	// crashAfter is asked after each of those.
	crashAfter func(write string) victims
}

// victims are what a crash takes.
type victims struct{ manager, runner bool }

// process is one life of a manager. Once it is dead, nothing that it does has any effect.
type process struct {
	ctrl.Manager
	reconciler *controllers.Reconciler
	dead       context.Context // A flag with a channel.
	kill       context.CancelFunc
	cancel     context.CancelFunc
	ended      chan error
}

var errDead = errors.New("the manager is dead")

// newFixture starts a manager. The namespace's default ServiceAccount may do anything in it.
func newFixture(t *testing.T, options ...func(*fixture)) *fixture {
	t.Helper()
	t.Parallel()
	return newFixtureAlone(t, options...)
}

// newFixtureAlone is for a test whose ports no other manager may take during a restart.
func newFixtureAlone(t *testing.T, options ...func(*fixture)) *fixture {
	t.Helper()
	f := &fixture{T: t, ns: cluster.Namespace(t), state: cluster.Namespace(t), world: newWorld()}
	var err error
	f.output, err = os.Create(filepath.Join(t.TempDir(), "runners.log"))
	require.NoError(t, err)
	t.Cleanup(func() { f.output.Close() })
	f.world.serve(t, func(name string, change func() error) error { return f.act(nil, name, change) })
	for _, option := range options {
		option(f)
	}
	installed := &rbacv1.Role{}
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: testenv.StateNamespace, Name: "telo-manager"}, installed))
	f.grant(f.state, "manager", testenv.ManagerUser, installed.Rules...)
	cluster.AwaitAccess(t, testenv.ManagerUser, f.state, "update", true)
	f.allow("default", "*")
	t.Cleanup(func() {
		f.stop()
		assert.NotContains(t, f.runnersLog(), "DATA RACE")
		if t.Failed() {
			log := f.log.String()
			t.Logf("the end of the manager's log:\n%s", log[max(0, len(log)-2500):])
			log = f.runnersLog()
			t.Logf("the end of the runners' log:\n%s", log[max(0, len(log)-2500):])
		}
	})
	f.start()
	return f
}

func with(change func(*controllers.Options)) func(*fixture) {
	return func(f *fixture) { f.configure = append(f.configure, change) }
}

// outlasting lets a runner go on while its manager restarts, as a pod would.
func outlasting(f *fixture) {
	with(func(o *controllers.Options) { o.Child.Outlast = time.Hour })(f)
}

func (f *fixture) runnersLog() string {
	log, err := os.ReadFile(f.output.Name())
	require.NoError(f, err)
	return string(log)
}

func (f *fixture) user(serviceAccount string) string {
	return "system:serviceaccount:" + f.ns + ":" + serviceAccount
}

// allow sets the verbs that a ServiceAccount may use in the namespace, whether it exists or not.
func (f *fixture) allow(serviceAccount string, verbs ...string) {
	f.Helper()
	f.allowIn(f.ns, serviceAccount, verbs...)
}

func (f *fixture) allowIn(namespace, serviceAccount string, verbs ...string) {
	f.Helper()
	user := f.user(serviceAccount)
	f.grant(namespace, serviceAccount, user, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: verbs})
	cluster.AwaitAccess(f, user, namespace, verbs[0], true)
	cluster.AwaitAccess(f, user, namespace, "delete", slices.Contains(verbs, "*") || slices.Contains(verbs, "delete"))
}

func (f *fixture) grant(namespace, name, user string, rules ...rbacv1.PolicyRule) {
	f.Helper()
	named := metav1.ObjectMeta{Namespace: namespace, Name: name}
	role := &rbacv1.Role{ObjectMeta: named}
	_, err := ctrl.CreateOrUpdate(f.Context(), cluster.Client, role, func() error { role.Rules = rules; return nil })
	require.NoError(f, err)
	require.NoError(f, client.IgnoreAlreadyExists(cluster.Client.Create(f.Context(), &rbacv1.RoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})))
}

func (f *fixture) start() {
	f.Helper()
	p := &process{ended: make(chan error, 1)}
	p.dead, p.kill = context.WithCancel(context.Background())
	api := rest.CopyConfig(cluster.ManagerConfig)
	api.Wrap(func(next http.RoundTripper) http.RoundTripper { return wire{f, p, next} })
	caching := controllers.CacheOptions()
	caching.DefaultNamespaces = map[string]cache.Config{f.ns: {}, f.state: {}}
	for _, namespace := range f.elsewhere {
		caching.DefaultNamespaces[namespace] = cache.Config{}
	}
	var err error
	p.Manager, err = ctrl.NewManager(api, ctrl.Options{
		Scheme: cluster.Scheme, Cache: caching, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Logger:     funcr.New(f.record, funcr.Options{}),
	})
	require.NoError(f, err)
	var ctx context.Context
	ctx, p.cancel = context.WithCancel(p.dead)
	self, err := os.Executable()
	require.NoError(f, err)
	options := controllers.Options{
		Pods:    runners.Options{StateNamespace: f.state},
		Child:   controllers.ChildOptions{Command: []string{self, worldFlag + f.world.address}, Output: f.output},
		Leading: func() bool { return p.dead.Err() == nil },
	}
	for _, change := range f.configure {
		change(&options)
	}
	p.reconciler, err = controllers.Setup(ctx, p.Manager, options)
	require.NoError(f, err)
	go func() { p.ended <- p.Start(ctx) }()
	f.manager = p
	f.mu.Lock()
	defer f.mu.Unlock()
	f.killManager = p.kill
}

// record leaves out what controller-runtime says as it starts and stops.
func (f *fixture) record(_, line string) {
	if !lifecycleChatter.MatchString(line) {
		fmt.Fprintln(&f.log, line)
	}
}

var lifecycleChatter = regexp.MustCompile(`"msg"="(Starting|Stopping|Shutdown|All workers|Wait completed)`)

func (f *fixture) stop() {
	f.Helper()
	if p := f.manager; p != nil {
		p.cancel()
		if err := <-p.ended; p.dead.Err() == nil {
			require.NoError(f, err)
		}
		p.kill()
		f.manager = nil
	}
}

func (f *fixture) restart() {
	f.Helper()
	f.stop()
	f.start()
}

// act lets a living manager, or with nil a runner, change something. If it dies of that, it never
// learns the result.
func (f *fixture) act(p *process, name string, change func() error) error {
	if p != nil && p.dead.Err() != nil {
		return errDead
	}
	err := change()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes = append(f.writes, name)
	if f.crashAfter == nil {
		return err
	}
	dying := f.crashAfter(name)
	if dying.manager {
		f.killManager()
	}
	if dying.runner {
		f.world.signalRunner(syscall.SIGKILL)
	}
	if dying.manager && p != nil {
		return errDead
	}
	return err
}

// takeWrites returns the writes since the last call.
func (f *fixture) takeWrites() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	writes := f.writes
	f.writes = nil
	return writes
}

// wire is a manager's way to the API server.
type wire struct {
	f    *fixture
	p    *process
	next http.RoundTripper
}

func (w wire) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if request.Method == http.MethodGet {
		w.f.noteRead(request)
		return w.next.RoundTrip(request)
	}
	_, path, _ := strings.Cut(request.URL.Path, "/namespaces/")
	path = strings.NewReplacer(w.f.state+"/", "state/", w.f.ns+"/", "").Replace(path)
	if request.Method+" "+path == w.f.hanging {
		w.f.hangs.Store(true)
		<-request.Context().Done()
	}
	err = w.f.act(w.p, request.Method+" "+path, func() (err error) {
		response, err = w.next.RoundTrip(request) //nolint:bodyclose // The caller does.
		return err
	})
	if err != nil && response != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, err
}
