//go:build linux

package controllers_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
)

const (
	runnerImage = "registry.example/telo:1"
	// absentImage is the one that the node cannot pull.
	absentImage   = "registry.example/absent:1"
	defaultRunner = "telo-runner-default"
)

// node plays what the test's control plane lacks: the Deployments' controller, a kubelet and a proxy.
// Its pods are real runners, each on a loopback address of its own, which only Linux has enough of.
type node struct {
	f     *fixture
	cache cache.Cache
	// undo is the namespace of the stand-ins.
	undo string
	// claims has a folder for each PersistentVolumeClaim, and folder one for each pod.
	claims, folder string
	// gateway is the pods' way to the world.
	gateway string
	running sync.WaitGroup

	// mu also guards every pod.
	mu   sync.Mutex
	pods []*pod
	// deeds has what pods have asked of the world, and refuses says what they may not.
	deeds   []podDeed
	refuses func(podDeed) bool
}

type podDeed struct {
	pod *pod
	at  time.Time
	call
}

// newPodFixture starts a manager whose runners are pods, in a namespace that admits only restricted ones.
func newPodFixture(t *testing.T, options ...func(*fixture)) (*fixture, *node) {
	t.Helper()
	n := &node{}
	return newFixture(t, append([]func(*fixture){n.start}, options...)...), n
}

func (n *node) start(f *fixture) {
	n.undo = cluster.Namespace(f)
	f.elsewhere = append(f.elsewhere, n.undo)
	with(func(o *controllers.Options) {
		o.Pods.Shared, o.Pods.Image, o.Pods.UndoNamespace = true, runnerImage, n.undo
	})(f)
	change(f, f.ns, func(namespace *corev1.Namespace) {
		namespace.Labels["pod-security.kubernetes.io/enforce"] = "restricted"
	})
	n.f, n.claims, n.folder = f, f.TempDir(), f.TempDir()
	gateway := httptest.NewServer(n.routes())
	n.gateway = gateway.URL

	var err error
	n.cache, err = cache.New(cluster.Config, cache.Options{Scheme: cluster.Scheme, DefaultNamespaces: map[string]cache.Config{f.ns: {}, n.undo: {}}})
	require.NoError(f, err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(f.Context()))
	f.Cleanup(func() {
		cancel()
		n.running.Wait()
		gateway.Close()
	})
	for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.Pod{}, &corev1.Secret{}, &corev1.Service{}, &corev1.PersistentVolumeClaim{}} {
		_, err := n.cache.GetInformer(ctx, kind)
		require.NoError(f, err)
	}
	n.running.Go(func() { assert.NoError(f, n.cache.Start(ctx)) })
	require.True(f, n.cache.WaitForCacheSync(ctx))
	n.running.Go(func() { n.controlDeployments(ctx) })
}

// routes passes calls on to the world, and notes which pod each came from.
func (n *node) routes() http.Handler {
	routes := http.NewServeMux()
	// The kubelet looks after these processes, so the world need not.
	routes.HandleFunc("GET /{pod}/runner/{pid}", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("POST /{pod}/{sort}", func(response http.ResponseWriter, request *http.Request) {
		deed := podDeed{at: time.Now(), pod: n.podsWhere(func(p *pod) bool { return p.name == request.PathValue("pod") })[0]}
		if json.NewDecoder(request.Body).Decode(&deed.call) != nil {
			return
		}
		// Only a request that has been read whole is cancelled when its client goes.
		_, _ = io.Copy(io.Discard, request.Body)
		if !n.note(deed) {
			http.Error(response, "this pod cannot "+deed.Op+" "+deed.Key, http.StatusConflict)
		} else if err := post(request.Context(), n.f.world.address+"/"+request.PathValue("sort"), deed.call); err != nil {
			http.Error(response, err.Error(), http.StatusConflict)
		}
	})
	return routes
}

func (n *node) note(deed podDeed) (allowed bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.refuses != nil && n.refuses(deed) {
		return false
	}
	n.deeds = append(n.deeds, deed)
	return true
}

// refuse has a deed fail in some pods only.
func (n *node) refuse(deed string, in func(*pod) bool) {
	n.change(func() { n.refuses = func(d podDeed) bool { return d.Op+" "+d.Key == deed && in(d.pod) } })
}

func (n *node) refuseNothing() { n.change(func() { n.refuses = nil }) }

// deedsOf returns the deeds that have an op, oldest first.
func (n *node) deedsOf(op string) (deeds []podDeed) {
	n.change(func() { deeds = slices.DeleteFunc(slices.Clone(n.deeds), func(d podDeed) bool { return d.Op != op }) })
	return deeds
}

func (n *node) change(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

// podsWhere looks at every pod that there has been, oldest first.
func (n *node) podsWhere(holds func(*pod) bool) (found []*pod) {
	n.change(func() { found = slices.DeleteFunc(slices.Clone(n.pods), func(p *pod) bool { return !holds(p) }) })
	return found
}

// starts counts the processes that there have been.
func (n *node) starts() (count int) {
	n.change(func() {
		for _, p := range n.pods {
			count += p.starts
		}
	})
	return count
}

// awaitPods returns a Deployment's pods once so many are ready, none of them is old, and no other is left.
func (n *node) awaitPods(deployment string, count int, old ...*pod) (found []*pod) {
	n.f.Helper()
	n.f.until(deployment+" has the expected pods", func() bool {
		found = n.podsWhere(func(p *pod) bool { return p.deployment.Name == deployment && !p.gone })
		ready := n.podsWhere(func(p *pod) bool {
			return slices.Contains(found, p) && !slices.Contains(old, p) && !p.ending && !p.readySince.IsZero()
		})
		return len(found) == count && len(ready) == count
	}, n.show)
	return found
}

// show is for a wait that has timed out.
func (n *node) show() any {
	return cluster.Kubectl(n.f, "get", "pods,deployments,services,telo", "-n", n.f.ns, "-o", "wide")
}

// deletePod is graceful, as an eviction is.
func (n *node) deletePod(p *pod) {
	n.f.Helper()
	n.f.remove(&corev1.Pod{ObjectMeta: n.f.named(p.name)})
	n.f.until("the kubelet has heard", func() bool { return len(n.podsWhere(func(q *pod) bool { return q == p && p.ending })) == 1 })
}

func (f *fixture) deployment(name string) *appsv1.Deployment { return get[appsv1.Deployment](f, name) }

func (f *fixture) service(name string) *corev1.Service { return get[corev1.Service](f, name) }

// setRunner creates a TeloRunner, or replaces its spec.
func (f *fixture) setRunner(name, spec string) {
	f.Helper()
	wanted := &v1alpha1.TeloRunner{ObjectMeta: f.named(name)}
	require.NoError(f, yaml.UnmarshalStrict([]byte(spec), &wanted.Spec))
	if get[v1alpha1.TeloRunner](f, name) == nil {
		f.add(wanted)
	} else {
		change(f, name, func(r *v1alpha1.TeloRunner) { r.Spec = wanted.Spec })
	}
}

// rollPods does what `kubectl rollout restart` does.
func (f *fixture) rollPods(deployment string) {
	f.Helper()
	change(f, deployment, func(d *appsv1.Deployment) {
		d.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = time.Now().Format(time.RFC3339Nano)
	})
}

func onRunner(name string) edit {
	return func(a *app) { a.Spec.Runner, a.Spec.Dedicated = name, nil }
}

func dedicated(replicas int32) edit {
	return func(a *app) { a.Spec.Runner, a.Spec.Dedicated = "", &v1alpha1.Dedicated{Replicas: &replicas} }
}

// losePods ends every pod at once, as the loss of their node does.
func (n *node) losePods() {
	n.f.Helper()
	lost := n.podsWhere(func(p *pod) bool { return !p.gone })
	for _, p := range lost {
		object := &corev1.Pod{ObjectMeta: n.f.named(p.name)}
		require.NoError(n.f, client.IgnoreNotFound(cluster.Client.Delete(n.f.Context(), object, client.GracePeriodSeconds(0))))
	}
	n.f.until("the pods are gone", func() bool {
		return len(n.podsWhere(func(p *pod) bool { return !p.gone && slices.Contains(lost, p) })) == 0
	})
}
