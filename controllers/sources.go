package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// reference is an object in the application's namespace that its spec names.
type reference struct{ kind, name string }

func (r reference) String() string { return r.kind + " " + r.name }

func referencesOf(spec *v1alpha1.TeloApplicationSpec) (refs []reference) {
	for _, from := range spec.FilesFrom {
		refs = append(refs, reference{configMapKind, from.ConfigMapRef.Name})
	}
	for _, from := range spec.EnvFrom {
		for _, ref := range wholeSources(from) {
			refs = append(refs, ref.reference)
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom != nil {
			refs = append(refs, keySource(variable.ValueFrom).reference)
		}
	}
	return refs
}

// sources are the Secrets and ConfigMaps that a spec refers to. A missing one has no entry.
type sources map[reference]sourceData

type sourceData struct {
	uid     types.UID
	version string
	data    map[string][]byte
}

// readSources goes to the API server, because the cache holds nobody's data.
func (a *application) readSources(ctx context.Context, spec *v1alpha1.TeloApplicationSpec) (sources, error) {
	read := sources{}
	for _, ref := range referencesOf(spec) {
		if _, done := read[ref]; done || ref.name == "" {
			continue
		}
		found, err := a.readSource(ctx, ref)
		if err == nil {
			read[ref] = found
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("cannot read the %s: %w", ref, err)
		}
	}
	return read, nil
}

func (a *application) readSource(ctx context.Context, ref reference) (sourceData, error) {
	key := types.NamespacedName{Namespace: a.key.Namespace, Name: ref.name}
	if ref.kind == secretKind {
		var secret corev1.Secret
		err := a.r.clients.Live.Get(ctx, key, &secret)
		return sourceData{uid: secret.UID, version: secret.ResourceVersion, data: secret.Data}, err
	}
	var configMap corev1.ConfigMap
	err := a.r.clients.Live.Get(ctx, key, &configMap)
	data := asBytes(configMap.Data)
	maps.Copy(data, configMap.BinaryData)
	return sourceData{uid: configMap.UID, version: configMap.ResourceVersion, data: data}, err
}

func asBytes(texts map[string]string) map[string][]byte {
	data := make(map[string][]byte, len(texts))
	for name, text := range texts {
		data[name] = []byte(text)
	}
	return data
}

// resolution is what a spec resolved to. It holds until the spec or one of its sources changes.
type resolution struct {
	generation int64
	versions   map[reference]string
	// Exactly one of these is set.
	revision *ledger.Revision
	problem  *problem
}

// resolve finds the desired revision.
func (p *pass) resolve(ctx context.Context) error {
	if !p.resolved.holds(ctx, p) {
		read, err := p.readSources(ctx, &p.object.Spec)
		if err != nil {
			// What is ready must still come back, so the pass goes on.
			p.obstruct(problemOf(err, v1alpha1.SourceUnavailableReason))
			p.r.wakeAfter(p.key, p.rereads.next())
			return nil
		}
		p.resolved = &resolution{generation: p.object.Generation, versions: map[reference]string{}}
		for ref, found := range read {
			p.resolved.versions[ref] = found.version
		}
		p.resolved.revision, p.resolved.problem = newRevision(&p.object.Spec, read)
	}
	p.desired = p.resolved.revision
	p.obstruct(p.resolved.problem)
	return nil
}

func (r *resolution) holds(ctx context.Context, p *pass) bool {
	return r != nil && r.generation == p.object.Generation && !slices.ContainsFunc(referencesOf(&p.object.Spec), func(ref reference) bool {
		cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.kind}}
		err := p.r.clients.Cached.Get(ctx, types.NamespacedName{Namespace: p.key.Namespace, Name: ref.name}, cached)
		return client.IgnoreNotFound(err) != nil || cached.ResourceVersion != r.versions[ref]
	})
}
