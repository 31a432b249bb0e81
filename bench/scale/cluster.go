package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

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
}

func (b benchmark) withCluster(ctx context.Context, use func(context.Context, *cluster) error) (err error) {
	c := &cluster{addresses: map[string]string{}, failed: map[string]bool{}}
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
	case ready.Reason == v1alpha1.InitFailedReason:
		c.failed[app.Name] = true
	}
}

func (c *cluster) runManager() (*testenv.Manager, error) {
	// All applications share one runner.
	return c.RunManager("--runner-memory=4Gi")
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
	began := time.Now()
	err := inParallel(ctx, from, to, func(ctx context.Context, i int) error { return c.Client.Create(ctx, hello(i)) })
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
