package controllers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/confine"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// newRevision resolves a spec. Fields that only say how to operate the application are no part of it.
func newRevision(spec *v1alpha1.TeloApplicationSpec, read sources) (*ledger.Revision, *problem) {
	entry := path.Clean(cmp.Or(spec.ManifestPath, manifest.DefaultFile))
	files, trouble := gatherFiles(spec, entry, read)
	if trouble != nil {
		return nil, trouble
	}
	env, trouble := resolveEnvironment(spec, read)
	if trouble != nil {
		return nil, trouble
	}
	revision := &ledger.Revision{
		Entry: entry, ServiceAccount: spec.ServiceAccountOrDefault(), Files: files,
		Env: env.values, Sensitive: slices.Sorted(maps.Keys(env.sensitive)),
	}
	if spec.Dedicated != nil {
		revision.Pods = &spec.Dedicated.PodSettings
	}
	revision.Spec = digestOf(entry, files, spec.Env, spec.EnvFrom, revision.ServiceAccount, revision.Pods)
	// The id is public. Salted with what only a reader of the Secrets knows, it confirms no guess at them.
	salt := map[string]types.UID{}
	for ref, found := range read {
		if ref.kind == secretKind {
			salt[ref.name] = found.uid
		}
	}
	revision.ID = digestOf(revision.Spec, env.values, salt)
	return revision, nil
}

// intent stands for one generation's spec but its replicas. An autoscaler makes new generations, and
// must neither put a timeout off nor retry what was rolled back.
type intent struct {
	generation int64
	digest     string
}

func (p *pass) intent() string {
	if p.intended.generation != p.object.Generation {
		spec := p.object.Spec
		if spec.Dedicated != nil {
			spec.Dedicated = &v1alpha1.Dedicated{PodSettings: spec.Dedicated.PodSettings}
		}
		p.intended = intent{generation: p.object.Generation, digest: digestOf(spec)}
	}
	return p.intended.digest
}

func digestOf(parts ...any) string {
	hash := sha256.New()
	utilruntime.Must(json.NewEncoder(hash).Encode(parts))
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func gatherFiles(spec *v1alpha1.TeloApplicationSpec, entry string, read sources) (map[string][]byte, *problem) {
	files, origins := map[string][]byte{}, map[string]string{}
	var twice *problem
	add := func(origin, folder string, added map[string][]byte) {
		for _, key := range slices.Sorted(maps.Keys(added)) {
			name := path.Join(folder, key)
			if first, taken := origins[name]; taken && twice == nil {
				twice = final(v1alpha1.InvalidSpecReason, "the file %q comes from both %s and %s", name, first, origin)
			}
			files[name], origins[name] = added[key], origin
		}
	}
	if spec.Manifest != "" {
		add("spec.manifest", "", map[string][]byte{entry: []byte(spec.Manifest)})
	}
	add("spec.files", "", asBytes(spec.Files))
	add("spec.binaryFiles", "", spec.BinaryFiles)
	for _, from := range spec.FilesFrom {
		ref := reference{configMapKind, from.ConfigMapRef.Name}
		found, exists := read[ref]
		if !exists {
			return nil, passing(v1alpha1.SourceUnavailableReason, "the %s, which spec.filesFrom names, does not exist", ref)
		}
		add("the "+ref.String(), from.Path, found.data)
	}
	if _, err := confine.NewFiles(files); err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "%v", err)
	}
	if _, found := files[entry]; !found {
		return nil, final(v1alpha1.InvalidSpecReason, "there is no %s: set spec.manifest, or supply the file in spec.filesFrom", entry)
	}
	return files, twice
}
