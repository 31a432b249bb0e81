package resolve

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const manifestFile = "telo.yaml"

// Placement returns the settings that a spec has whether or not its sources can be read.
func Placement(spec *v1alpha1.TeloApplicationSpec) revision.Settings {
	settings := revision.Settings{Entry: path.Clean(cmp.Or(spec.ManifestPath, manifestFile)), ServiceAccount: spec.ServiceAccountOrDefault()}
	if spec.Dedicated != nil {
		settings.Pods, _ = json.Marshal(spec.Dedicated.PodSettings) // It was decoded from JSON.
	} else if spec.Runner != v1alpha1.DefaultRunner {
		settings.Runner = spec.Runner
	}
	return settings
}

// Contents resolves a spec with its files. Fields that only say how to operate the application are no part of it.
func Contents(spec *v1alpha1.TeloApplicationSpec, read Sources, files map[string][]byte) (*revision.Contents, *runner.Problem) {
	contents := &revision.Contents{Settings: Placement(spec)}
	env, trouble := NewEnvironment(spec, read)
	if trouble != nil {
		return nil, trouble
	}
	contents.Files, contents.Env, contents.Sensitive = files, env.Values, slices.Sorted(maps.Keys(env.Sensitive))
	// Ledgers hold this digest, and a job runs again if it changes. So its parts stay as they are, the last included.
	contents.Spec = Digest(contents.Entry, files, spec.Env, spec.EnvFrom, contents.ServiceAccount, nil)
	if len(spec.Args) > 0 {
		contents.Args, contents.Spec = spec.Args, Digest(contents.Spec, spec.Args)
	}
	// The id is public, and so it is salted.
	contents.ID = Digest(contents.Spec, env.Values, read.Salt())
	if contents.Runner != "" || contents.Pods != nil {
		contents.ID = Digest(contents.ID, contents.Runner, contents.Pods)
	}
	return contents, nil
}

// Digest stands for values that can be written as JSON.
func Digest(parts ...any) string {
	hash := sha256.New()
	utilruntime.Must(json.NewEncoder(hash).Encode(parts))
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Files gathers those of a spec without a sourceRef.
func Files(spec *v1alpha1.TeloApplicationSpec, read Sources) (map[string][]byte, *runner.Problem) {
	entry := Placement(spec).Entry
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
		ref := Reference{ConfigMapKind, from.ConfigMapRef.Name}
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

func retryable(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func final(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Final: true}
}
