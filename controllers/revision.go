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
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/runner"
)

const manifestFile = "telo.yaml"

// placementOf returns the settings that a spec has whether or not its sources can be read.
func placementOf(spec *v1alpha1.TeloApplicationSpec) revision.Settings {
	settings := revision.Settings{Entry: path.Clean(cmp.Or(spec.ManifestPath, manifestFile)), ServiceAccount: spec.ServiceAccountOrDefault()}
	if spec.Dedicated != nil {
		settings.Pods, _ = json.Marshal(spec.Dedicated.PodSettings) // It was decoded from JSON.
	} else if spec.Runner != v1alpha1.DefaultRunner {
		settings.Runner = spec.Runner
	}
	return settings
}

// newRevision resolves a spec. Fields that only say how to operate the application are no part of it.
func newRevision(spec *v1alpha1.TeloApplicationSpec, read sources, folder *sourceFolder) (*revision.Revision, *runner.Problem) {
	contents := &revision.Contents{Settings: placementOf(spec)}
	var files map[string][]byte
	var trouble *runner.Problem
	if folder != nil {
		files, trouble = unpackFiles(folder, contents.Entry)
	} else {
		files, trouble = gatherFiles(spec, contents.Entry, read)
	}
	if trouble != nil {
		return nil, trouble
	}
	env, trouble := resolveEnvironment(spec, read)
	if trouble != nil {
		return nil, trouble
	}
	contents.Files, contents.Env, contents.Sensitive = files, env.values, slices.Sorted(maps.Keys(env.sensitive))
	// Ledgers hold this digest, and a job runs again if it changes. So its parts stay as they are, the last included.
	contents.Spec = digestOf(contents.Entry, files, spec.Env, spec.EnvFrom, contents.ServiceAccount, nil)
	// The id is public. Salted with what only a reader of the Secrets knows, it confirms no guess at them.
	salt := map[string]types.UID{}
	for ref, found := range read {
		if ref.kind == secretKind {
			salt[ref.name] = found.uid
		}
	}
	contents.ID = digestOf(contents.Spec, env.values, salt)
	if contents.Runner != "" || contents.Pods != nil {
		contents.ID = digestOf(contents.ID, contents.Runner, contents.Pods)
	}
	packed, err := contents.Pack()
	if err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
	}
	return packed, nil
}

// intentOf stands for a spec without its replicas.
func intentOf(spec v1alpha1.TeloApplicationSpec) string {
	if spec.Dedicated != nil {
		spec.Dedicated = &v1alpha1.Dedicated{PodSettings: spec.Dedicated.PodSettings}
	}
	return digestOf(spec)
}

func digestOf(parts ...any) string {
	hash := sha256.New()
	utilruntime.Must(json.NewEncoder(hash).Encode(parts))
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// unpackFiles returns only names and contents, so a revision does not depend on the artifact that brought them.
func unpackFiles(folder *sourceFolder, entry string) (map[string][]byte, *runner.Problem) {
	contents, err := revision.Unpack(folder.packed)
	if err == nil {
		_, err = revision.NewFiles(contents.Files)
	}
	if err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "the artifact %s of the %s is refused: %v", folder.artifact.Revision, folder.source, err)
	}
	if _, found := contents.Files[entry]; !found {
		return nil, final(v1alpha1.InvalidSpecReason, "the artifact %s of the %s has no %s: set spec.sourceRef.path to the folder that holds the manifest",
			folder.artifact.Revision, folder.source, path.Join(folder.path, entry))
	}
	return contents.Files, nil
}

func gatherFiles(spec *v1alpha1.TeloApplicationSpec, entry string, read sources) (map[string][]byte, *runner.Problem) {
	files, origins := map[string][]byte{}, map[string]string{}
	var twice *runner.Problem
	size := 0
	add := func(origin, folder string, added map[string][]byte) {
		for _, key := range slices.Sorted(maps.Keys(added)) {
			name := path.Join(folder, key)
			size += revision.FileCost + len(name) + len(added[key])
			if size > revision.MaxFiles {
				return
			}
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
			return nil, retryable(v1alpha1.SourceUnavailableReason, "the %s, which spec.filesFrom names, does not exist", ref)
		}
		if size <= revision.MaxFiles {
			add("the "+ref.String(), from.Path, found.data)
		}
	}
	if size > revision.MaxFiles {
		return nil, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(fault.Limit("an application's files may take %d MiB", revision.MaxFiles>>20)))
	}
	if _, err := revision.NewFiles(files); err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "%v", err)
	}
	if _, found := files[entry]; !found {
		return nil, final(v1alpha1.InvalidSpecReason, "there is no %s: set spec.manifest, or supply the file in spec.filesFrom", entry)
	}
	return files, twice
}
