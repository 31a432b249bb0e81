package objects

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Round undoes objects of one application. It asks for each kind once, so it serves for one try at each
// object. It is safe for concurrent use.
type Round struct {
	*Cluster
	app      types.NamespacedName
	accounts accounts

	mu        sync.Mutex
	endpoints map[schema.GroupVersionKind]func() (endpoint, error)
}

// Round begins a round of undoing.
func (c *Cluster) Round(app types.NamespacedName) *Round {
	return &Round{
		Cluster: c, app: app, accounts: accounts{live: c.live, namespace: app.Namespace},
		endpoints: map[schema.GroupVersionKind]func() (endpoint, error){},
	}
}

// HasAccount reports whether a ServiceAccount exists in the application's namespace.
func (r *Round) HasAccount(ctx context.Context, name string) (bool, error) {
	return r.accounts.exists(ctx, name)
}

func (r *Round) discover(kind schema.GroupVersionKind) (endpoint, error) {
	r.mu.Lock()
	if r.endpoints[kind] == nil {
		r.endpoints[kind] = sync.OnceValues(func() (endpoint, error) { return r.kinds.discoverAnyVersion(kind) })
	}
	find := r.endpoints[kind]
	r.mu.Unlock()
	return find()
}
