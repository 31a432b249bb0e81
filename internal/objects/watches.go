package objects

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

// watchKey is what the objects that share a watch have in common.
type watchKey struct {
	account   types.NamespacedName
	resource  schema.GroupVersionResource
	namespace string
	// name is set for an account that may watch only objects that it names.
	name string
	// selector is that of a lookup.
	selector string
}

// watches tells followers of changes. One watch, of metadata only, serves all that follow one kind in
// one namespace as one ServiceAccount. It stores nothing, and ends with the last of them.
type watches struct {
	mu   sync.Mutex
	open map[watchKey]*sharedWatch
}

type sharedWatch struct {
	cancel context.CancelFunc
	// failure is set before opened is closed.
	opened  chan struct{}
	failure error
	// byName is guarded by the mutex of watches. Under "" are those who follow every object.
	byName map[string]map[*subscription]bool
}

// subscription is one follower's part of a watch.
type subscription struct {
	// versions holds the newest version of the object that has not been taken. It is closed when the
	// watch ends.
	versions chan string
	stop     func()
}

// offer is called by one goroutine at a time.
func (s *subscription) offer(version string) {
	select {
	case <-s.versions:
	default:
	}
	s.versions <- version
}

// watch returns once no later change to the object can be missed.
func (o *Object) watch(ctx context.Context) (*subscription, error) {
	if err := o.accounts.admit(ctx, o.boot.Account); err != nil {
		return nil, err
	}
	if o.expires {
		return o.watchJob(ctx)
	}
	return o.cluster.subscribe(ctx, watchKey{account: o.accountKey(), resource: o.resource, namespace: o.namespace}, o.name)
}

func (c *Client) accountKey() types.NamespacedName {
	return types.NamespacedName{Namespace: c.app.Namespace, Name: c.boot.Account.Name}
}

// subscribe follows the object with a name, or with "" all that the key stands for.
func (c *Cluster) subscribe(ctx context.Context, key watchKey, name string) (*subscription, error) {
	s, err := c.watches.subscribe(ctx, key, name, c.openWatch)
	if apierrors.IsForbidden(err) && name != "" {
		key.name = name
		return c.watches.subscribe(ctx, key, name, c.openWatch)
	}
	return s, err
}

func (c *Cluster) openWatch(ctx context.Context, key watchKey) (watch.Interface, error) {
	api, err := metadata.NewForConfigAndClient(c.config, c.httpClient(key.account.Namespace, Account{Name: key.account.Name}))
	if err != nil {
		return nil, err
	}
	// Events only prompt a read, so the watch may start from whatever the server has cached.
	options := metav1.ListOptions{ResourceVersion: "0", LabelSelector: key.selector}
	if key.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, key.name).String()
	}
	return api.Resource(key.resource).Namespace(key.namespace).Watch(ctx, options)
}

type watchOpener func(context.Context, watchKey) (watch.Interface, error)

func (all *watches) subscribe(ctx context.Context, key watchKey, name string, open watchOpener) (*subscription, error) {
	all.mu.Lock()
	shared := all.open[key]
	if shared == nil {
		shared = all.start(context.WithoutCancel(ctx), key, open)
	}
	s := &subscription{versions: make(chan string, 1)}
	s.stop = func() { all.unsubscribe(key, shared, name, s) }
	if shared.byName[name] == nil {
		shared.byName[name] = map[*subscription]bool{}
	}
	shared.byName[name][s] = true
	all.mu.Unlock()

	var err error
	select {
	case <-shared.opened:
		err = shared.failure
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// start expects the mutex to be held.
func (all *watches) start(ctx context.Context, key watchKey, open watchOpener) *sharedWatch {
	ctx, cancel := context.WithCancel(ctx)
	shared := &sharedWatch{cancel: cancel, opened: make(chan struct{}), byName: map[string]map[*subscription]bool{}}
	if all.open == nil {
		all.open = map[watchKey]*sharedWatch{}
	}
	all.open[key] = shared
	go func() {
		defer all.end(key, shared)
		watcher, err := open(ctx, key)
		shared.failure = err
		close(shared.opened)
		if err == nil {
			defer watcher.Stop()
			all.relay(shared, watcher.ResultChan())
		}
	}()
	return shared
}

func (all *watches) relay(shared *sharedWatch, events <-chan watch.Event) {
	for event := range events {
		object, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if !isObject {
			return
		}
		all.mu.Lock()
		for _, name := range []string{object.Name, ""} {
			for s := range shared.byName[name] {
				s.offer(object.ResourceVersion)
			}
		}
		all.mu.Unlock()
	}
}

func (all *watches) end(key watchKey, shared *sharedWatch) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.drop(key, shared)
	for _, subscriptions := range shared.byName {
		for s := range subscriptions {
			close(s.versions)
		}
	}
}

func (all *watches) unsubscribe(key watchKey, shared *sharedWatch, name string, s *subscription) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(shared.byName[name], s)
	if len(shared.byName[name]) == 0 {
		delete(shared.byName, name)
	}
	if len(shared.byName) == 0 {
		all.drop(key, shared)
	}
}

func (all *watches) drop(key watchKey, shared *sharedWatch) {
	shared.cancel()
	if all.open[key] == shared {
		delete(all.open, key)
	}
}
