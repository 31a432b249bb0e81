// Package resolve turns an application's spec, and the Secrets and ConfigMaps that it names, into a revision.
package resolve

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// The kinds of sources.
const (
	SecretKind    = "Secret"
	ConfigMapKind = "ConfigMap"
)

// Reference is an object in the application's namespace that its spec names.
type Reference struct{ Kind, Name string }

func (r Reference) String() string { return r.Kind + " " + r.Name }

// References returns the Secrets and ConfigMaps that a spec takes files or variables from.
func References(spec *v1alpha1.TeloApplicationSpec) (refs []Reference) {
	for _, from := range spec.FilesFrom {
		refs = append(refs, Reference{ConfigMapKind, from.ConfigMapRef.Name})
	}
	for _, from := range spec.EnvFrom {
		for _, ref := range wholeSources(from) {
			refs = append(refs, ref.Reference)
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom != nil {
			refs = append(refs, keySource(variable.ValueFrom).Reference)
		}
	}
	return refs
}

// Sources are the Secrets and ConfigMaps that a spec refers to. A missing one has no entry.
type Sources map[Reference]sourceData

type sourceData struct {
	uid     types.UID
	version string
	data    map[string][]byte
}

// Read takes a client without a cache, because the manager's holds nobody's data.
func Read(ctx context.Context, live client.Reader, app *v1alpha1.TeloApplication) (Sources, error) {
	const maxRead = revision.MaxFiles + 2*maxEnvironment
	read, size := Sources{}, 0
	for _, ref := range References(&app.Spec) {
		if _, done := read[ref]; done || ref.Name == "" {
			continue
		}
		found, err := readSource(ctx, live, app.Namespace, ref)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the %s: %w", ref, err)
		}
		read[ref] = found
		for key, data := range found.data {
			size += revision.FileCost/8 + len(key) + len(data)
		}
		if size > maxRead {
			return read, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(fault.Limit("the Secrets and ConfigMaps of an application may hold %d MiB", maxRead>>20)))
		}
	}
	return read, nil
}

func readSource(ctx context.Context, live client.Reader, namespace string, ref Reference) (sourceData, error) {
	key := types.NamespacedName{Namespace: namespace, Name: ref.Name}
	if ref.Kind == SecretKind {
		var secret corev1.Secret
		err := live.Get(ctx, key, &secret)
		return sourceData{uid: secret.UID, version: secret.ResourceVersion, data: secret.Data}, err
	}
	var configMap corev1.ConfigMap
	err := live.Get(ctx, key, &configMap)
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

// Versions returns the resource version of each source.
func (s Sources) Versions() map[Reference]string {
	versions := map[Reference]string{}
	for ref, found := range s {
		versions[ref] = found.version
	}
	return versions
}

// Salt returns the UIDs of the Secrets, by their names. Only a reader of those knows them, so a digest
// that includes them confirms no guess at what they hold.
func (s Sources) Salt() map[string]types.UID {
	salt := map[string]types.UID{}
	for ref, found := range s {
		if ref.Kind == SecretKind {
			salt[ref.Name] = found.uid
		}
	}
	return salt
}
