// Package pod is what the manager and `telo run` in a dedicated pod have in common: the bundle that
// goes in, the report that comes out, and the pod's host. It links no Kubernetes client.
package pod

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/cluster/archive"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/remote"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// The two files that a pod mounts. Only the environment holds secrets.
const (
	BundleFile      = "bundle.tar.gz"
	EnvironmentFile = "environment.tar.gz"
)

const (
	format       = 1
	settingsFile = "settings.json"
	// maxPacked leaves room for the rest of a ConfigMap, which may have 1 MiB.
	maxPacked = 1000 << 10
)

// Bundle is a revision as a pod runs it.
type Bundle struct {
	Format    int    `json:"format"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Revision  string `json:"revision"`
	Entry     string `json:"entry"`
	// Sensitive names the variables that come from Secrets.
	Sensitive []string `json:"sensitive,omitempty"`
	// Ports are those that the Service leads to.
	Ports []int32 `json:"ports,omitempty"`

	Files, Imports, Validators, Env map[string][]byte `json:"-"`
}

// Packed is a bundle's two files. The same bundle always packs to the same bytes.
type Packed struct {
	Bundle, Environment []byte
}

// Digest is the SHA-256 of the bundle. It stands for the environment too, as the revision's id does,
// but confirms no guess at it.
func (p Packed) Digest() string {
	sum := sha256.Sum256(p.Bundle)
	return hex.EncodeToString(sum[:])
}

// Pack leaves out the validators if they do not fit. The pods then compile them.
func (b Bundle) Pack() (packed Packed, err error) {
	b.Format = format
	settings, err := json.Marshal(b)
	if err != nil {
		return packed, err
	}
	parts := archive.Folders{"": {settingsFile: settings}, "files": b.Files, "imports": b.Imports, "validators": b.Validators}
	if packed.Bundle, err = parts.Pack(); err == nil && len(packed.Bundle) > maxPacked {
		delete(parts, "validators")
		packed.Bundle, err = parts.Pack()
	}
	if err == nil {
		packed.Environment, err = archive.Folders{"env": b.Env}.Pack()
	}
	return packed, err
}

// Read reads the bundle in a folder. The digest comes from the pod's spec, so that whoever may
// replace a ConfigMap cannot thereby run code with the application's secrets.
func Read(folder, digest string) (*Bundle, error) {
	var packed Packed
	var errs [2]error
	packed.Bundle, errs[0] = os.ReadFile(filepath.Join(folder, BundleFile))
	packed.Environment, errs[1] = os.ReadFile(filepath.Join(folder, EnvironmentFile))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if packed.Digest() != digest {
		return nil, fmt.Errorf("%s is not what the manager wrote; delete its ConfigMap to have it written again", BundleFile)
	}
	parts, err := archive.Unpack(packed.Bundle)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", BundleFile, err)
	}
	environment, err := archive.Unpack(packed.Environment)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", EnvironmentFile, err)
	}
	b := &Bundle{Files: parts["files"], Imports: parts["imports"], Validators: parts["validators"], Env: environment["env"]}
	if json.Unmarshal(parts[""][settingsFile], b) != nil || b.Format != format {
		return nil, errors.New("the bundle is of another release; start the manager with a --runtime-image of its own version")
	}
	return b, nil
}

// Bake compiles the bundle just as a pod will, and keeps every validator that this asks for.
func (b *Bundle) Bake(ctx context.Context, runtime *kernel.Runtime) {
	baked := &entries{all: map[string][]byte{}}
	b.Compile(ctx, runtime, schema.NewCache(schema.CacheOptions{Store: baked}))
	b.Validators = baked.all
}

// Cache returns a cache that starts with the baked validators.
func (b *Bundle) Cache() *schema.Cache {
	baked := &entries{all: map[string][]byte{}}
	maps.Copy(baked.all, b.Validators)
	return schema.NewCache(schema.CacheOptions{Store: baked})
}

// Compile needs no network, since the bundle has the imports.
func (b *Bundle) Compile(ctx context.Context, runtime *kernel.Runtime, validators *schema.Cache) *program.Program {
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: b.files(), WorkDir: path.Dir(b.Entry)}, Path: b.Entry}
	return runtime.Compile(ctx, entry, kernel.Host{Validators: validators, Fetcher: remote.Replay(b.Imports)})
}

func (b *Bundle) files() fs.FS {
	files := make(fstest.MapFS, len(b.Files))
	for name, data := range b.Files {
		files[path.Clean(name)] = &fstest.MapFile{Data: data, Mode: 0o444}
	}
	return files
}

// entries is a schema.Store in memory.
type entries struct {
	mu  sync.Mutex
	all map[string][]byte
}

func (e *entries) Load(key string) ([]byte, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	entry, found := e.all[key]
	return entry, found
}

func (e *entries) Save(key string, entry []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all[key] = entry
	return nil
}
