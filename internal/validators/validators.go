// Package validators keeps each application's baked validators in the ConfigMap <name>-validators.
//
// Runners bake them, and the manager only signs and stores them. A signature covers the application's
// name, so an entry that one runner has made is of no use to another application.
package validators

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
)

// maxBytes keeps the ConfigMap under 1 MiB even as JSON, where entries are in base64.
const maxBytes = 640 << 10

// Entries go by their keys. They are interned, because most applications have the same ones.
type Entries map[string]unique.Handle[string]

// Caches is safe for concurrent use.
type Caches struct {
	clients owned.Clients
	key     signingKey

	mu sync.Mutex
	// known is what each ConfigMap held when it was last read or written.
	known map[types.UID]snapshot
}

// snapshot is one version of a ConfigMap, and is not changed. The zero value stands for none.
type snapshot struct {
	version string
	// entries are those whose signatures hold.
	entries Entries
	// foreign is set if it is not the application's, and untidy if it needs a write whatever its entries.
	foreign, untidy bool
}

// New returns caches whose entries are signed with a key that is kept in the manager's namespace.
func New(clients owned.Clients, stateNamespace string) *Caches {
	return &Caches{clients: clients, key: signingKey{clients: clients, namespace: stateNamespace}, known: map[types.UID]snapshot{}}
}

// Name returns the name of an application's ConfigMap.
func Name(app client.Object) string { return app.GetName() + "-validators" }

// Load returns the stored entries that nobody has tampered with.
func (c *Caches) Load(ctx context.Context, app client.Object) (map[string][]byte, error) {
	stored, err := c.refresh(ctx, app)
	loaded := make(map[string][]byte, len(stored.entries))
	for key, entry := range stored.entries {
		loaded[key] = []byte(entry.Value())
	}
	return loaded, err
}

// Sync makes the ConfigMap hold the entries, as far as they fit. If it does already, Sync makes no
// request. An error, such as an *owned.ConflictError, costs only the time of compiling again.
func (c *Caches) Sync(ctx context.Context, app client.Object, used Entries) error {
	wanted := fitting(used)
	stored, err := c.refresh(ctx, app)
	switch {
	case err != nil:
		return err
	case stored.foreign:
		return &owned.ConflictError{Kind: "ConfigMap", Name: Name(app)}
	case !stored.untidy && maps.Equal(stored.entries, wanted):
		return nil
	}
	version, err := c.write(ctx, app, stored.version != "", wanted)
	if err == nil {
		c.remember(app, snapshot{version: version, entries: wanted})
	}
	return err
}

// Forget is for an application that is gone.
func (c *Caches) Forget(app types.UID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, app)
}

// fitting makes a choice that depends only on the entries, so that a restart makes the same one.
func fitting(all Entries) Entries {
	fit, room := Entries{}, maxBytes
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if size := len(key) + sha256.Size + len(all[key].Value()); size <= room {
			room -= size
			fit[key] = all[key]
		}
	}
	return fit
}

// refresh reads the ConfigMap, unless the cache of metadata shows the version that is known.
func (c *Caches) refresh(ctx context.Context, app client.Object) (snapshot, error) {
	c.mu.Lock()
	known := c.known[app.GetUID()]
	c.mu.Unlock()
	key := client.ObjectKey{Namespace: app.GetNamespace(), Name: Name(app)}
	metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	if err := c.clients.Cached.Get(ctx, key, metadata); client.IgnoreNotFound(err) != nil || metadata.ResourceVersion == known.version {
		return known, client.IgnoreNotFound(err)
	}
	secret, err := c.key.get(ctx)
	if err != nil {
		return known, err
	}
	configMap := &corev1.ConfigMap{}
	switch err := c.clients.Live.Get(ctx, key, configMap); {
	case apierrors.IsNotFound(err):
		known = snapshot{}
	case err != nil:
		return known, err
	default:
		known = snapshotOf(app, configMap, secret)
	}
	c.remember(app, known)
	return known, nil
}

func snapshotOf(app client.Object, configMap *corev1.ConfigMap, secret []byte) snapshot {
	s := snapshot{version: configMap.ResourceVersion, foreign: !owned.By(app, configMap), entries: Entries{}}
	if s.foreign {
		return s
	}
	for key, signed := range configMap.BinaryData {
		if len(signed) > sha256.Size && hmac.Equal(signed[:sha256.Size], sign(secret, app, key, signed[sha256.Size:])) {
			s.entries[key] = unique.Make(string(signed[sha256.Size:]))
		}
	}
	s.untidy = len(configMap.Data) > 0 || len(s.entries) < len(configMap.BinaryData) || !metav1.IsControlledBy(configMap, app)
	return s
}

func sign(secret []byte, app client.Object, key string, entry []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	// None of these names can hold a slash.
	fmt.Fprintf(mac, "%s/%s/%s/", app.GetNamespace(), app.GetName(), key)
	mac.Write(entry)
	return mac.Sum(nil)
}

func (c *Caches) remember(app client.Object, stored snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[app.GetUID()] = stored
}

func (c *Caches) write(ctx context.Context, app client.Object, exists bool, wanted Entries) (version string, _ error) {
	secret, err := c.key.get(ctx)
	if err != nil {
		return "", err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.GetNamespace(), Name: Name(app)}}
	if exists {
		if err := c.clients.Live.Get(ctx, client.ObjectKeyFromObject(configMap), configMap); err != nil {
			return "", err
		}
		if !owned.By(app, configMap) {
			return "", &owned.ConflictError{Kind: "ConfigMap", Name: Name(app)}
		}
	}
	owned.Mark(app, configMap)
	configMap.Data, configMap.BinaryData = nil, make(map[string][]byte, len(wanted))
	for key, entry := range wanted {
		data := []byte(entry.Value())
		configMap.BinaryData[key] = append(sign(secret, app, key, data), data...)
	}
	if exists {
		err = c.clients.Cached.Update(ctx, configMap)
	} else {
		err = c.clients.Cached.Create(ctx, configMap)
	}
	return configMap.ResourceVersion, err
}
