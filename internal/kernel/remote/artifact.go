package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	registry "oras.land/oras-go/v2/registry/remote"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// The layers that can hold telo.yaml: its own, or the one layer of an artifact in the older format.
const (
	manifestLayer = "application/vnd.telo.module.manifest.v1+tar"
	wholeLayer    = "application/vnd.telo.module.v1+tar"
)

// artifact is one version of a repository.
type artifact struct {
	*downloader
	// entry is its telo.yaml.
	entry      location
	repository *registry.Repository
}

// pull fetches the artifact whose manifest is at l: telo.yaml, and the layers of files that
// telo.yaml lists. The pin covers those through their digests. Layers of code are left alone.
func (d *downloader) pull(ctx context.Context, l location) error {
	name, version, _ := strings.Cut(path.Dir(l.path), "@")
	if path.Base(l.path) != manifest.DefaultFile || version == "" || strings.ContainsAny(version, "/@") {
		return fmt.Errorf("cannot fetch %s: it is neither a file of the library nor a repository@version", l)
	}
	repository, err := d.options.repository(d.client, strings.TrimPrefix(l.origin, "oci://")+"/"+name)
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %w", l, err)
	}
	a := artifact{downloader: d, entry: l, repository: repository}
	if err := a.pullManifest(ctx, version); err != nil {
		return err
	}
	for _, document := range d.documents(l) {
		for _, layer := range document.Get("layers").Elements() {
			if role := layer.Get("role").Text(); isHeader(document) && (role == "assets" || role == "common") {
				if err := a.pullFiles(ctx, layer); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (a artifact) pullManifest(ctx context.Context, version string) error {
	described, body, err := a.repository.FetchReference(ctx, version)
	encoded, err := a.receive(described.Digest, body, err)
	if err != nil {
		return err
	}
	var index oci.Manifest
	if err := json.Unmarshal(encoded, &index); err != nil {
		return a.invalid(err)
	}
	layer := slices.IndexFunc(index.Layers, func(layer oci.Descriptor) bool {
		return layer.MediaType == manifestLayer || layer.MediaType == wholeLayer
	})
	if layer < 0 {
		return a.invalid(errors.New("it has no layer of the type " + manifestLayer))
	}
	files, err := a.pullLayer(ctx, index.Layers[layer].Digest)
	if err != nil {
		return err
	}
	text, found := files[manifest.DefaultFile]
	if !found {
		return a.invalid(errors.New("it has no " + manifest.DefaultFile))
	}
	a.files[a.entry.String()] = text
	return a.entry.verify(text)
}

func (a artifact) pullFiles(ctx context.Context, layer *manifest.Node) error {
	files, err := a.pullLayer(ctx, digest.Digest(layer.Get("blob").Text()))
	if err != nil {
		return err
	}
	delete(files, manifest.DefaultFile)
	if contentDigest(files) != layer.Get("integrity").Text() {
		return a.invalid(fmt.Errorf("the files of its %s layer do not match their `integrity`", layer.Get("role").Text()))
	}
	for name, data := range files {
		file, _ := a.entry.sibling(name)
		a.files[file.String()] = data
	}
	return nil
}

func (a artifact) pullLayer(ctx context.Context, blob digest.Digest) (map[string][]byte, error) {
	if err := blob.Validate(); err != nil {
		return nil, a.invalid(err)
	}
	_, body, err := a.repository.Blobs().FetchReference(ctx, blob.String())
	archive, err := a.receive(blob, body, err)
	if err != nil {
		return nil, err
	}
	files, err := extract(archive, a.spent)
	if err != nil {
		return nil, a.invalid(err)
	}
	return files, nil
}

// receive reads an answer of the registry, and checks it against its digest.
func (a artifact) receive(expected digest.Digest, body io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, unavailable(a.entry, explain(err, fetchAdvice))
	}
	defer func() { _ = body.Close() }()
	data, err := a.spent.peek(body)
	if err != nil {
		return nil, unavailable(a.entry, err)
	}
	if expected.Validate() != nil || expected.Algorithm().FromBytes(data) != expected {
		return nil, a.invalid(fmt.Errorf("the registry sent something else for %s", expected))
	}
	return data, nil
}

func (a artifact) invalid(err error) error {
	return fmt.Errorf("cannot use the artifact %s: %w", strings.TrimSuffix(a.entry.String(), "/"+manifest.DefaultFile), err)
}
