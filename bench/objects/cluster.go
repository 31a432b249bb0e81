package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// clients is how many applications are created or deleted at a time.
const clients = 16

type cluster struct {
	*testenv.Cluster
	rounds int
}

// cost counts the requests of all clients, as the API server does.
type cost struct {
	time          time.Duration
	writes, reads float64
}

func (c cost) String() string {
	if c.time == 0 {
		return ""
	}
	return fmt.Sprintf("%s, %.0f writes, %.0f reads", measure.Time(c.time), c.writes, c.reads)
}

type result struct{ apply, remove cost }

type results map[shape]result

// operator returns the application with a name, of some shape.
type operator func(s shape, name string) *unstructured.Unstructured

var requestSeries = regexp.MustCompile(`(?m)^apiserver_request_total\{.*[{,]resource="([a-z]*)".*,verb="([A-Z]+)".*\} (\S+)$`)

func (c *cluster) requestsSoFar(ctx context.Context) (total cost, _ error) {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return total, err
	}
	metrics, err := server.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	for _, series := range requestSeries.FindAllStringSubmatch(string(metrics), -1) {
		count, _ := strconv.ParseFloat(series[3], 64)
		switch resource, verb := series[1], series[2]; {
		case resource == "leases" || resource == "":
			// The API server renews a lease of its own, and these metrics are a request too.
		case verb == "GET" || verb == "LIST" || verb == "WATCH":
			total.reads += count
		default:
			total.writes += count
		}
	}
	return total, err
}

func (c *cluster) costOf(ctx context.Context, work func() error) (cost, error) {
	before, err := c.requestsSoFar(ctx)
	if err != nil {
		return cost{}, err
	}
	began := time.Now()
	if err := work(); err != nil {
		return cost{}, err
	}
	took := time.Since(began)
	// What follows the end, such as an Event, counts too, and must not slow the next measure down.
	if err := measure.Pause(ctx, time.Second); err != nil {
		return cost{}, err
	}
	after, err := c.requestsSoFar(ctx)
	return cost{time: took, writes: after.writes - before.writes, reads: after.reads - before.reads}, err
}

// medians goes by time.
func (c *cluster) medians(shapes []shape, once func(shape) (result, error)) (results, error) {
	byTime := func(a, b cost) int { return cmp.Compare(a.time, b.time) }
	all := results{}
	for _, s := range shapes {
		var applies, removals []cost
		for range c.rounds {
			measured, err := once(s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name(), err)
			}
			applies, removals = append(applies, measured.apply), append(removals, measured.remove)
		}
		slices.SortFunc(applies, byTime)
		slices.SortFunc(removals, byTime)
		all[s] = result{applies[c.rounds/2], removals[c.rounds/2]}
		fmt.Fprintf(os.Stderr, "%s: applied in %s\n", s.name(), all[s].apply)
	}
	return all, nil
}

// addNamespace lets the default ServiceAccount do anything in it.
func (c *cluster) addNamespace(ctx context.Context, name string) error {
	inside := metav1.ObjectMeta{Namespace: name, Name: "default"}
	return errors.Join(
		c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}),
		c.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: inside}),
		c.Client.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: inside, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: name, Name: inside.Name}},
		}),
	)
}

func (o operator) applications(s shape) (all []*unstructured.Unstructured) {
	for i := range s.applications {
		all = append(all, o(s, fmt.Sprint(s.name(), "-", i)))
	}
	return all
}

func (c *cluster) measureOperator(ctx context.Context, o operator, shapes ...shape) (results, error) {
	if err := c.create(ctx, o.applications(resident)); err != nil {
		return nil, err
	}
	return c.medians(shapes, func(s shape) (measured result, err error) {
		apps := o.applications(s)
		if measured.apply, err = c.costOf(ctx, func() error { return c.create(ctx, apps) }); err != nil {
			return measured, err
		}
		if err := c.expectObjects(ctx, apps[0].GetNamespace(), s, s.applications*s.objects); err != nil {
			return measured, err
		}
		if measured.remove, err = c.costOf(ctx, func() error { return c.remove(ctx, apps) }); err != nil {
			return measured, err
		}
		return measured, c.expectObjects(ctx, apps[0].GetNamespace(), s, 0)
	})
}

func (c *cluster) expectObjects(ctx context.Context, namespace string, s shape, want int) error {
	var found corev1.ConfigMapList
	if err := c.Client.List(ctx, &found, client.InNamespace(namespace), client.MatchingLabels{shapeLabel: s.name()}); err != nil {
		return err
	}
	if len(found.Items) != want {
		return fmt.Errorf("there are %d objects, not %d", len(found.Items), want)
	}
	return nil
}

func (c *cluster) create(ctx context.Context, apps []*unstructured.Unstructured) error {
	return c.change(ctx, apps, isReady, func(app client.Object) error { return c.Client.Create(ctx, app) })
}

func (c *cluster) remove(ctx context.Context, apps []*unstructured.Unstructured) error {
	isGone := func(event watch.Event) bool { return event.Type == watch.Deleted }
	return c.change(ctx, apps, isGone, func(app client.Object) error { return c.Client.Delete(ctx, app) })
}

func isReady(event watch.Event) bool {
	object, isObject := event.Object.(*unstructured.Unstructured)
	if !isObject {
		return false
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == "Ready" && fields["status"] == "True"
	})
}

// change makes a request for each application, and watches until all have arrived.
func (c *cluster) change(ctx context.Context, apps []*unstructured.Unstructured, arrived func(watch.Event) bool, request func(client.Object) error) error {
	ctx, cancel := context.WithTimeout(ctx, measure.Patience)
	defer cancel()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(apps[0].GroupVersionKind())
	namespace := client.InNamespace(apps[0].GetNamespace())
	if err := c.Client.List(ctx, list, namespace, client.Limit(1)); err != nil {
		return err
	}
	// The API server ends a watch that falls behind, and this one then goes on where it was.
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.Client.Watch(ctx, list.DeepCopy(), namespace, &client.ListOptions{Raw: &options})
		},
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	var requests errgroup.Group
	requests.SetLimit(clients)
	awaited := map[string]bool{}
	for _, app := range apps {
		awaited[app.GetName()] = true
		requests.Go(func() error { return request(app.DeepCopy()) })
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	for event := range watcher.ResultChan() {
		if object, isObject := event.Object.(client.Object); isObject && arrived(event) {
			delete(awaited, object.GetName())
		}
		if len(awaited) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the watch has ended with %d of them still on their way", len(awaited))
}
