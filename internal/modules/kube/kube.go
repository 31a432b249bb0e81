// Package kube declares Kubernetes objects, looks them up, and shows results in an application's status.
// The host reaches the cluster, so it links no client.
package kube

import (
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kube".
var Module = kernel.Module{
	Name:     "kube",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Object":  conditional(newObject),
		"Objects": conditional(newObjects),
		"Lookup":  conditional(kernel.Configured(newLookup)),
		"Output":  conditional(newOutput),
	},
	Checks: map[string]kernel.Check{"Objects": checkObjects, "Lookup": checkLookup, "Output": checkOutput},
}

// conditional gives a kind its `when`. One that is evaluated for each item is left to the controller.
func conditional(create kernel.Controller) kernel.Controller {
	return func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		r.FollowInputs()
		if when, has := r.Config().Get("when"); has && (when == nil || when == false) {
			return absent{}, nil
		}
		return create(ctx, r)
	}
}

// absent is a resource whose `when` is false. It declares no effect, so what it has applied is pruned.
type absent struct{ kernel.NoInit }

func (absent) Snapshot() (*value.Map, error) {
	return value.MapOf("object", nil, "objects", nil, "value", nil), nil
}

func (absent) Provide(context.Context) (any, error) { return nil, nil } //nolint:nilnil // Readers see null.

func errNoCluster(kind string) error {
	return fmt.Errorf("a Kube.%s runs only in a TeloApplication, where the operator reaches the cluster for it", kind)
}

// watchers are the goroutines that follow a resource's objects.
type watchers struct {
	// cancel is nil until they have started.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// stopWith has them end when the resource is unwound. It is called at its creation, because a watch must
// outlast an init that waits.
func (w *watchers) stopWith(ctx context.Context, r *kernel.Resource) error {
	_, err := r.Effect(ctx, "watch the cluster", func(context.Context) (effects.Inverse, error) {
		return func(context.Context) error {
			if w.cancel != nil {
				w.cancel()
				w.running.Wait()
			}
			return nil
		}, nil
	})
	return err
}

func (w *watchers) hasStarted() bool { return w.cancel != nil }

func (w *watchers) start(r *kernel.Resource, count int, watch func(ctx context.Context, i int)) {
	ctx, cancel := context.WithCancel(r.Context())
	w.cancel = cancel
	for i := range count {
		w.running.Go(func() { watch(ctx, i) })
	}
}

// hideSecretData keeps the values of a Secret out of messages, encoded or not.
func hideSecretData(r *kernel.Resource, object *value.Map) {
	if object.Text("apiVersion") != "v1" || object.Text("kind") != "Secret" {
		return
	}
	r.Secrets().Add([]any{object.At("stringData"), object.At("data")})
	for _, key := range object.Map("data").Keys() {
		if decoded, err := base64.StdEncoding.DecodeString(object.Map("data").Text(key)); err == nil {
			r.Secrets().Add(decoded)
		}
	}
}
