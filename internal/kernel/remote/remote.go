// Package remote fetches the YAML libraries that manifests import from oci:// and https://.
//
// A library is fetched whole, with the files and the libraries that it names by relative paths, so
// that nothing needs the network once its manifests are compiled.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Options configure a Fetcher. Only Network is required.
type Options struct {
	// Network dials every connection.
	Network kernel.Network
	// TLS replaces the system's trust, and Proxy and Credential tell how to reach a server.
	TLS        *tls.Config
	Proxy      func(*http.Request) (*url.URL, error)
	Credential CredentialFunc
	// Cache keeps pinned libraries between runs. Others are fetched by each Fetcher, since they can change.
	Cache Store
	// MaxBytes bounds all the files of a Fetcher together. The default is 64 MiB.
	MaxBytes int
}

// CredentialFunc returns the credential for a repository, or the zero value. It is called when a registry asks for one.
type CredentialFunc func(ctx context.Context, host, repository string) (auth.Credential, error)

// Snapshot holds fetched files by URL, such as oci://example.com/acme/billing@1.2.0/telo.yaml.
type Snapshot map[string][]byte

// Fetcher is a manifest.Fetcher for one revision of an application: what it has fetched never
// changes. It is safe for concurrent use, and holds no connection between calls.
type Fetcher struct {
	options     Options
	unavailable atomic.Bool

	mu      sync.Mutex
	origins map[string]*origin
	// asked holds the manifests that Fetch has returned.
	asked map[string]bool
	spent allowance
}

// New returns a fetcher that has fetched nothing yet.
func New(options Options) *Fetcher {
	return &Fetcher{options: options, origins: map[string]*origin{}, asked: map[string]bool{}, spent: allowance{maxBytes: cmp.Or(options.MaxBytes, 64<<20)}}
}

// Replay returns a fetcher that serves a snapshot, and has no network.
func Replay(snapshot Snapshot) *Fetcher {
	f := New(Options{})
	f.add(snapshot)
	return f
}

// Snapshot returns all that has been fetched. The caller must not change the contents.
func (f *Fetcher) Snapshot() Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	snapshot := Snapshot{}
	for name, o := range f.origins {
		for path, file := range *o.files.Load() {
			snapshot[name+"/"+path] = file.Data
		}
	}
	return snapshot
}

// Manifests returns the keys in the snapshot of the manifests that references have named, in order.
func (f *Fetcher) Manifests() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.asked))
}

// Unavailable reports whether a fetch has failed for a reason that may pass, such as a server that
// is down or a version that is not published yet.
func (f *Fetcher) Unavailable() bool { return f.unavailable.Load() }

// Fetch returns the manifest that a reference names, after checking its pin.
func (f *Fetcher) Fetch(ctx context.Context, reference string) (manifest.Source, error) {
	l, err := locate(reference)
	if err != nil {
		return manifest.Source{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, held := f.held(l); !held {
		files, err := f.obtain(ctx, l)
		if _, passing := errors.AsType[unavailableError](err); passing {
			f.unavailable.Store(true)
		}
		if err != nil {
			return manifest.Source{}, err
		}
		f.add(files)
	}
	f.asked[l.String()] = true
	data, _ := f.held(l)
	return manifest.Source{Bundle: f.origins[l.origin].bundle, Path: l.path}, l.verify(data)
}

func (f *Fetcher) obtain(ctx context.Context, l location) (Snapshot, error) {
	if files := f.cached(l); files != nil {
		return files, nil
	}
	if f.options.Network == nil {
		return nil, fmt.Errorf("%s is not among the libraries that were fetched for this revision", l)
	}
	files, err := download(ctx, f.options, &f.spent, l)
	if err == nil {
		f.cache(l, files)
	}
	return files, err
}

func (f *Fetcher) held(l location) ([]byte, bool) {
	if o := f.origins[l.origin]; o != nil {
		if file := (*o.files.Load())[l.path]; file != nil {
			return file.Data, true
		}
	}
	return nil, false
}

// add keeps the files that are held already, since programs have been compiled from them.
func (f *Fetcher) add(files Snapshot) {
	grown := map[string]fstest.MapFS{}
	for address, data := range files {
		scheme, rest, _ := strings.Cut(address, "://")
		host, path, _ := strings.Cut(rest, "/")
		name := scheme + "://" + host
		if grown[name] == nil {
			grown[name] = fstest.MapFS{}
		}
		grown[name][path] = &fstest.MapFile{Data: data}
	}
	for name, tree := range grown {
		o := f.origins[name]
		if o == nil {
			o = &origin{}
			o.bundle = &manifest.Bundle{Files: o, Origin: name}
			f.origins[name] = o
		} else {
			maps.Copy(tree, *o.files.Load())
		}
		o.files.Store(&tree)
	}
}

// origin is the tree of one server's files. It is replaced as it grows, so that it can be read meanwhile.
type origin struct {
	bundle *manifest.Bundle
	files  atomic.Pointer[fstest.MapFS]
}

func (o *origin) Open(name string) (fs.File, error) { return o.files.Load().Open(name) }
