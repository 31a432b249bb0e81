package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// writers is as many as the manager has workers.
const writers = 16

// cluster is a control plane, and what a watch has shown of its applications.
type cluster struct {
	*testenv.Cluster

	mu sync.Mutex
	// addresses holds where each application that is ready is served.
	addresses map[string]string
	// failed holds the applications whose init has failed.
	failed map[string]bool
	// generations holds the latest generation of each application that has been ready.
	generations map[string]int64
}

func (b benchmark) withCluster(ctx context.Context, use func(context.Context, *cluster) error) (err error) {
	c := &cluster{addresses: map[string]string{}, failed: map[string]bool{}, generations: map[string]int64{}}
	if c.Cluster, err = testenv.Start(testenv.Options{Manager: b.manager}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watcher, err := cache.New(c.Config, cache.Options{Scheme: c.Scheme})
	if err != nil {
		return err
	}
	informer, err := watcher.GetInformer(ctx, &v1alpha1.TeloApplication{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: c.see, UpdateFunc: func(_, next any) { c.see(next) }})
	if err != nil {
		return err
	}
	go func() { cancel(watcher.Start(ctx)) }()
	watcher.WaitForCacheSync(ctx)
	return use(ctx, c)
}

func (c *cluster) see(object any) {
	app, isApp := object.(*v1alpha1.TeloApplication)
	if !isApp {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch ready := meta.FindStatusCondition(app.Status.Conditions, v1alpha1.ReadyCondition); {
	case ready == nil:
	case ready.Status == metav1.ConditionTrue && len(app.Status.Ports) > 0:
		c.addresses[app.Name] = app.Status.Ports[0].Address
		c.generations[app.Name] = app.Status.ObservedGeneration
	case ready.Reason == v1alpha1.InitFailedReason:
		c.failed[app.Name] = true
	}
}

func (c *cluster) runManager() (*testenv.Manager, error) {
	return c.RunManager("--leader-elect", "--runner-memory=4Gi")
}

// awaitReady waits until an application is ready as it was last written.
func (c *cluster) awaitReady(ctx context.Context, app *v1alpha1.TeloApplication) error {
	behind := fmt.Errorf("%s is not ready", app.Name)
	return measure.Await(ctx, time.Millisecond, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.generations[app.Name] < app.Generation {
			return behind
		}
		return nil
	})
}

func (c *cluster) address(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.addresses[name]
}

// edit gives an application a new revision, and does not wait for it.
func (c *cluster) edit(ctx context.Context, app *v1alpha1.TeloApplication) error {
	patch := fmt.Appendf(nil, `{"spec":{"env":[{"name":"EDITION","value":%q}]}}`, rand.Text())
	return c.Client.Patch(ctx, app, client.RawPatch(types.MergePatchType, patch))
}

func (c *cluster) addNamespace(ctx context.Context, name string) error {
	return c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// awaitCount waits until addresses or failed has so many entries.
func awaitCount[T any](ctx context.Context, c *cluster, seen map[string]T, count int) error {
	behind := fmt.Errorf("fewer than %d applications got there", count)
	return measure.Await(ctx, time.Millisecond, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(seen) < count {
			return behind
		}
		return nil
	})
}

// grow applies hello applications until there are so many, and returns how long they took to be ready.
func (c *cluster) grow(ctx context.Context, from, to int) (time.Duration, error) {
	return c.growIn(ctx, []string{metav1.NamespaceDefault}, from, to)
}

// growIn is grow for namespaces that take turns.
func (c *cluster) growIn(ctx context.Context, namespaces []string, from, to int) (time.Duration, error) {
	began := time.Now()
	err := inParallel(ctx, from, to, func(ctx context.Context, i int) error {
		app := hello(i)
		app.Namespace = namespaces[i%len(namespaces)]
		return c.Client.Create(ctx, app)
	})
	if err == nil {
		err = awaitCount(ctx, c, c.addresses, to)
	}
	return time.Since(began), err
}

// hello returns an application whose manifest no other has.
func hello(i int) *v1alpha1.TeloApplication {
	return application(fmt.Sprint("hello-", i), strings.Replace(workloads.Hello, "HelloBench", fmt.Sprint("Hello", i), 1))
}

func application(name, manifest string) *v1alpha1.TeloApplication {
	return &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: manifest},
	}
}

func inParallel(ctx context.Context, from, to int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := from; i < to; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
