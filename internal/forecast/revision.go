package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// resolved is a revision as far as the user can see it. Its ID is the real one only if it is whole, but
// two have the same ID only if the real ones would.
type resolved struct {
	*revision.Contents
	spec *v1alpha1.TeloApplicationSpec
	salt inventory.Salt
	// hidden has an unknown for each source that the user may not read.
	hidden map[resolve.Reference]string
	// readable has a digest of each of the others.
	readable []string
	// whyNoFiles is set if the files cannot be known.
	whyNoFiles string
}

func newResolved(spec *v1alpha1.TeloApplicationSpec) *resolved {
	return &resolved{spec: spec, hidden: map[resolve.Reference]string{}}
}

func (r *resolved) isWhole() bool { return len(r.hidden) == 0 && r.whyNoFiles == "" }

// resolve reads a spec's sources, with the given objects laid over those in the cluster.
func (u *update) resolve(ctx context.Context, app *v1alpha1.TeloApplication, given givenObjects) (*resolved, error) {
	spec := &app.Spec
	r := newResolved(spec)
	read, err := resolve.Read(ctx, sourceReader{Reader: u.client, given: given, into: r}, app)
	if err != nil {
		return nil, err
	}
	r.salt = inventory.NewSalt(read.Salt())
	files, err := u.filesOf(r, read)
	if err != nil {
		return nil, err
	}
	contents, problem := resolve.Contents(spec, read, files)
	if problem != nil {
		return nil, problem
	}
	r.Contents = contents
	for _, name := range contents.Sensitive {
		u.secrets.own.Add(contents.Env[name])
	}
	return r, nil
}

func (p *planner) filesOf(r *resolved, read resolve.Sources) (map[string][]byte, error) {
	if ref := r.spec.SourceRef; ref != nil && p.Source != nil {
		return readFolder(p.Source, ref.Path, resolve.Placement(r.spec).Entry)
	} else if ref != nil {
		r.whyNoFiles = fmt.Sprintf("its files are in the %s %s; name a checkout of that with --source", ref.Kind, ref.Name)
		return map[string][]byte{"sourceRef": []byte(resolve.Digest(ref))}, nil
	}
	var hidden []string
	for _, from := range r.spec.FilesFrom {
		if unknown := r.hidden[resolve.Reference{Kind: resolve.ConfigMapKind, Name: from.ConfigMapRef.Name}]; unknown != "" {
			r.whyNoFiles = "you may not read the ConfigMap " + from.ConfigMapRef.Name + ", which has files of it"
			hidden = append(hidden, unknown)
		}
	}
	if hidden != nil {
		return map[string][]byte{"filesFrom": []byte(resolve.Digest(hidden, r.spec.FilesFrom, r.spec.Manifest, r.spec.Files, r.spec.BinaryFiles, r.readable))}, nil
	}
	files, problem := resolve.Files(r.spec, read)
	if problem != nil {
		return nil, problem
	}
	return files, nil
}

// versionControl has the names that Flux leaves out of every artifact.
var versionControl = []string{".git", ".gitignore", ".gitmodules", ".gitattributes"}

// readFolder returns the files that the manager would take from an artifact of a checkout.
func readFolder(checkout fs.FS, folder, entry string) (map[string][]byte, error) {
	folder = cmp.Or(strings.TrimPrefix(path.Clean("/"+folder), "/"), ".")
	if _, err := fs.Stat(checkout, path.Join(folder, entry)); err != nil {
		return nil, fmt.Errorf("--source must be the root of the source, with %s in it: %w", path.Join(folder, entry), err)
	}
	inside, err := fs.Sub(checkout, folder)
	if err != nil {
		return nil, err
	}
	files, room := map[string][]byte{}, int64(revision.MaxFiles)
	return files, fs.WalkDir(inside, ".", func(name string, found fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(versionControl, found.Name()) && found.IsDir():
			return fs.SkipDir
		case slices.Contains(versionControl, found.Name()) || !found.Type().IsRegular():
			return nil
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		room -= revision.FileCost + int64(len(name)) + info.Size()
		if room < 0 {
			return errors.New(fault.Describe(fault.Limit("an application's files may take %d MiB, and with %q they take more", revision.MaxFiles>>20, name)))
		}
		files[name], err = fs.ReadFile(inside, name)
		return err
	})
}

// variable returns the unknown for a variable that a hidden source may have a part in, or "".
func (r *resolved) variable(name string) string {
	var decidedBy []string
	text, isSet := r.Env[name]
	if kernel.IsUnknown(string(text)) {
		decidedBy = append(decidedBy, string(text))
	}
	isWritten, expands := false, false
	for _, variable := range r.spec.Env {
		if variable.Name == name {
			// An optional key that is missing leaves the variable to envFrom.
			from := variable.ValueFrom
			isWritten, expands = from == nil || isSet && !isOptional(from), strings.Contains(variable.Value, "$(")
		}
	}
	for _, from := range r.spec.EnvFrom {
		for _, ref := range resolve.References(&v1alpha1.TeloApplicationSpec{EnvFrom: []corev1.EnvFromSource{from}}) {
			if unknown := r.hidden[ref]; unknown != "" && (expands || !isWritten && strings.HasPrefix(name, from.Prefix)) {
				decidedBy = append(decidedBy, unknown, name, string(text), resolve.Digest(r.spec.EnvFrom))
			}
		}
	}
	if decidedBy == nil {
		return ""
	} else if expands {
		decidedBy = append(decidedBy, resolve.Digest(r.spec.Env))
	}
	// An argument wins over the variable.
	return kernel.Unknown(append(decidedBy, resolve.Digest(r.Args))...)
}

func isOptional(from *v1alpha1.EnvVarSource) bool {
	if ref := from.SecretKeyRef; ref != nil {
		return ref.Optional != nil && *ref.Optional
	}
	return from.ConfigMapKeyRef != nil && from.ConfigMapKeyRef.Optional != nil && *from.ConfigMapKeyRef.Optional
}

// sourceReader reads Secrets and ConfigMaps as they would be. One that the user may not read has an
// unknown under each key that the spec names.
type sourceReader struct {
	client.Reader
	given givenObjects
	into  *resolved
}

func (s sourceReader) Get(ctx context.Context, key types.NamespacedName, object client.Object, _ ...client.GetOption) error {
	ref := resolve.Reference{Kind: resolve.ConfigMapKind, Name: key.Name}
	secret, isSecret := object.(*corev1.Secret)
	if isSecret {
		ref.Kind = resolve.SecretKind
	}
	var err error
	unknown := kernel.Unknown(ref.String())
	switch given := s.given.core(ref.Kind, key.Namespace, key.Name); {
	case given == nil || !given.mayChange():
		err = s.Reader.Get(ctx, key, object)
	case given.after != nil:
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(given.after.Object, object)
	default:
		unknown, err = kernel.NewUnknown(), given.refusal
	}
	if !lacksRight(err) {
		s.into.readable = append(s.into.readable, resolve.Digest(object))
		return err
	}
	s.into.hidden[ref] = unknown
	data := map[string][]byte{}
	for _, variable := range s.into.spec.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case isSecret && from.SecretKeyRef != nil && from.SecretKeyRef.Name == key.Name:
			data[from.SecretKeyRef.Key] = []byte(kernel.Unknown(unknown, from.SecretKeyRef.Key))
		case !isSecret && from.ConfigMapKeyRef != nil && from.ConfigMapKeyRef.Name == key.Name:
			data[from.ConfigMapKeyRef.Key] = []byte(kernel.Unknown(unknown, from.ConfigMapKeyRef.Key))
		}
	}
	if configMap, isConfigMap := object.(*corev1.ConfigMap); isConfigMap {
		// This key stands for all the others, so that the revision's ID depends on them.
		data[unknown] = []byte(unknown)
		configMap.BinaryData = data
	} else if isSecret {
		secret.UID, secret.Data = types.UID(unknown), data
	}
	return nil
}
