// Package validators keeps each application's baked validators in the ConfigMap <name>-validators.
package validators

import (
	"context"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Caches gives each revision its validator cache. It is a prometheus.Collector, and is safe for
// concurrent use.
type Caches struct {
	clients owned.Clients
	key     signingKey
	pool    *schema.Pool

	// mu also guards every application and Revision.
	mu   sync.Mutex
	apps map[types.UID]*application
}

// entries are signed, and interned because most applications have the same ones.
type entries map[string]unique.Handle[string]

// application exists while it has a live revision.
type application struct {
	revisions []*Revision
	// stored is what the ConfigMap held when it was last read or written.
	stored snapshot
}

// Revision is the part of an application's cache that one revision uses.
type Revision struct {
	// Cache is for the host's Validators.
	Cache *schema.Cache

	caches *Caches
	uid    types.UID
	app    *application
	used   entries
}

// New returns caches whose entries are signed with a key that is kept in the manager's namespace.
func New(clients owned.Clients, stateNamespace string) *Caches {
	return &Caches{
		clients: clients, key: signingKey{clients: clients, namespace: stateNamespace},
		pool: schema.NewPool(), apps: map[types.UID]*application{},
	}
}

// Name returns the name of an application's ConfigMap.
func Name(app client.Object) string { return app.GetName() + "-validators" }

// Open returns the cache for a revision that is about to be compiled; the caller closes it. What
// cannot be read is compiled in memory.
func (c *Caches) Open(ctx context.Context, app client.Object) *Revision {
	r := &Revision{caches: c, uid: app.GetUID(), used: entries{}}
	c.mu.Lock()
	if c.apps[r.uid] == nil {
		c.apps[r.uid] = &application{}
	}
	r.app = c.apps[r.uid]
	r.app.revisions = append(r.app.revisions, r)
	c.mu.Unlock()

	options := schema.CacheOptions{Pool: c.pool}
	key, err := c.key.get(ctx)
	if err == nil {
		options.Store = schema.Signed(store{r}, key)
		_, err = c.refresh(ctx, app, r.app)
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot read the validator cache")
	}
	r.Cache = schema.NewCache(options)
	return r
}

// Close lets the next Sync drop the entries that no other revision uses.
func (r *Revision) Close() {
	r.Cache.Close()
	r.caches.mu.Lock()
	defer r.caches.mu.Unlock()
	r.app.revisions = slices.DeleteFunc(r.app.revisions, func(other *Revision) bool { return other == r })
	if len(r.app.revisions) == 0 && r.caches.apps[r.uid] == r.app {
		delete(r.caches.apps, r.uid)
	}
}

// store works in memory, so that compiling never waits for the API server.
type store struct{ *Revision }

// Load counts what it finds as used. If that is damaged, a Save replaces it.
func (s store) Load(key string) ([]byte, bool) {
	s.caches.mu.Lock()
	defer s.caches.mu.Unlock()
	entry, found := s.app.wanted(key)
	if !found {
		if entry, found = s.app.stored.entries[key]; !found {
			return nil, false
		}
	}
	s.used[key] = entry
	return []byte(entry.Value()), true
}

func (s store) Save(key string, entry []byte) error {
	s.caches.mu.Lock()
	defer s.caches.mu.Unlock()
	s.used[key] = unique.Make(string(entry))
	return nil
}

// wanted returns a live revision's entry, which is sound whatever became of the ConfigMap.
func (a *application) wanted(key string) (unique.Handle[string], bool) {
	for _, r := range a.revisions {
		if entry, found := r.used[key]; found {
			return entry, true
		}
	}
	return unique.Handle[string]{}, false
}

// fitting returns the entries of the live revisions, as far as they fit. The choice depends only on
// the entries, so that a restart makes the same one.
func (a *application) fitting() entries {
	all := entries{}
	for _, r := range a.revisions {
		maps.Copy(all, r.used)
	}
	room := maxBytes
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if size := len(key) + len(all[key].Value()); size <= room {
			room -= size
		} else {
			delete(all, key)
		}
	}
	return all
}
