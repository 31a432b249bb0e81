// Package kube declares Kubernetes objects. The host reaches the cluster, so it links no client.
package kube

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kube".
var Module = kernel.Module{
	Name:        "kube",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Object": kernel.Configured(newObject)},
}

var errNoCluster = errors.New("a Kube.Object runs only in a TeloApplication, where the operator can undo it")

type objectConfig struct {
	Object                 *value.Map
	When                   *bool
	ReadyWhen              kernel.Template
	CreateOnly             []string
	Retain, Adopt, Replace bool
}

// absent is an object whose `when` is false. It declares no effect, so one that was applied is pruned.
type absent struct{ kernel.NoInit }

func (absent) Snapshot() (*value.Map, error) { return value.MapOf("object", nil), nil }

func (absent) Provide(context.Context) (any, error) { return nil, nil } //nolint:nilnil // Readers see null.

func newObject(ctx context.Context, r *kernel.Resource, config objectConfig) (kernel.Instance, error) {
	if r.Config().Has("when") && (config.When == nil || !*config.When) {
		return absent{}, nil
	}
	cluster := r.Host().Durable.Objects
	if cluster == nil {
		return nil, errNoCluster
	}
	hideSecretData(r, config.Object)
	declared, kept, err := shape(config.Object, r.Source().At("object"), config.CreateOnly)
	if err != nil {
		return nil, err
	}
	for i, field := range kept {
		// Two resources may draw their names by one expression.
		if field.IsName() && field.Origin != "" {
			kept[i].Origin = r.Identity() + " " + field.Origin
		}
	}
	read := r.FieldsRead()
	remote, err := cluster.Resolve(ctx, declared, kernel.ObjectOptions{Adopt: config.Adopt, Replace: config.Replace, Kept: kept, Read: len(read) > 0})
	if err != nil {
		return nil, err
	}
	o := &object{r: r, remote: remote, readyWhen: config.ReadyWhen, read: read}
	o.declared, err = r.Declare(ctx, "object/"+remote.Key(), effects.Record{Description: remote.Description(), Retain: config.Retain})
	if err != nil {
		return nil, err
	}
	// The watch belongs to the creation, because it must outlast an init that waits.
	_, err = r.Effect(ctx, "watch "+o.declared.Description, func(context.Context) (effects.Inverse, error) {
		return o.stopFollowing, nil
	})
	return o, err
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
