package validators

import (
	"context"
	"maps"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/owned"
)

// maxBytes keeps the ConfigMap under 1 MiB even as JSON, where entries are in base64.
const maxBytes = 640 << 10

// snapshot is one version of the ConfigMap, and is not changed. The zero value stands for none.
type snapshot struct {
	version string
	entries entries
	// foreign is set if it is not the application's, and untidy if it needs a write whatever its entries.
	foreign, untidy bool
}

func snapshotOf(app client.Object, configMap *corev1.ConfigMap) snapshot {
	s := snapshot{version: configMap.ResourceVersion, foreign: !owned.By(app, configMap)}
	if s.foreign {
		return s
	}
	s.untidy = len(configMap.Data) > 0 || !metav1.IsControlledBy(configMap, app)
	s.entries = make(entries, len(configMap.BinaryData))
	for key, entry := range configMap.BinaryData {
		s.entries[key] = unique.Make(string(entry))
	}
	return s
}

// Sync makes the ConfigMap hold what the application's live revisions use, once they are compiled.
// If it does already, or none is live, Sync makes no request. An error, such as an
// *owned.ConflictError, costs only the time of compiling again at the next boot.
func (c *Caches) Sync(ctx context.Context, app client.Object) error {
	c.mu.Lock()
	state := c.apps[app.GetUID()]
	if state == nil {
		c.mu.Unlock()
		return nil
	}
	wanted := state.fitting()
	c.mu.Unlock()

	stored, err := c.refresh(ctx, app, state)
	switch {
	case err != nil:
		return err
	case stored.foreign:
		return &owned.ConflictError{Kind: "ConfigMap", Name: Name(app)}
	case !stored.untidy && maps.Equal(stored.entries, wanted):
		return nil
	}
	written, err := c.write(ctx, app, stored.version != "", wanted)
	if err != nil {
		return err
	}
	c.remember(state, snapshotOf(app, written))
	return nil
}

// refresh reads the ConfigMap, unless the cache of metadata shows the version that is known.
func (c *Caches) refresh(ctx context.Context, app client.Object, state *application) (snapshot, error) {
	c.mu.Lock()
	known := state.stored
	c.mu.Unlock()
	key := client.ObjectKey{Namespace: app.GetNamespace(), Name: Name(app)}
	metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	if err := c.clients.Cached.Get(ctx, key, metadata); client.IgnoreNotFound(err) != nil || metadata.ResourceVersion == known.version {
		return known, client.IgnoreNotFound(err)
	}
	configMap := &corev1.ConfigMap{}
	switch err := c.clients.Live.Get(ctx, key, configMap); {
	case apierrors.IsNotFound(err):
		known = snapshot{}
	case err != nil:
		return known, err
	default:
		known = snapshotOf(app, configMap)
	}
	c.remember(state, known)
	return known, nil
}

func (c *Caches) remember(state *application, stored snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state.stored = stored
}

func (c *Caches) write(ctx context.Context, app client.Object, exists bool, wanted entries) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.GetNamespace(), Name: Name(app)}}
	if exists {
		if err := c.clients.Live.Get(ctx, client.ObjectKeyFromObject(configMap), configMap); err != nil {
			return nil, err
		}
		if !owned.By(app, configMap) {
			return nil, &owned.ConflictError{Kind: "ConfigMap", Name: Name(app)}
		}
	}
	owned.Mark(app, configMap)
	configMap.Data, configMap.BinaryData = nil, make(map[string][]byte, len(wanted))
	for key, entry := range wanted {
		configMap.BinaryData[key] = []byte(entry.Value())
	}
	if exists {
		return configMap, c.clients.Cached.Update(ctx, configMap)
	}
	return configMap, c.clients.Cached.Create(ctx, configMap)
}
