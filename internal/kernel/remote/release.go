package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"slices"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const (
	filesLayer     = "application/vnd.telo.module.layer.v1+tar"
	roleAnnotation = "run.telo.layer.role"
)

// annotationOf has the annotations that registries show, by the fields of `metadata` that fill them.
var annotationOf = map[string]string{
	"name": oci.AnnotationTitle, "version": oci.AnnotationVersion, "description": oci.AnnotationDescription,
	"repository": oci.AnnotationSource, "license": oci.AnnotationLicenses, "documentation": oci.AnnotationDocumentation,
}

// Release is a library in the form of an artifact. The same files always make the same release.
//
// Its telo.yaml has a layer of its own, and lists the digests of the others. So the pin, which is the
// digest of that one file, covers them all.
type Release struct {
	// files are as an importer gets them.
	files       map[string][]byte
	layers      []blob
	annotations map[string]string
}

type blob struct {
	oci.Descriptor
	data []byte
}

// NewRelease takes a manifest, and the other files of its folder that go with it, by their paths from there.
func NewRelease(entry manifest.Source, others map[string][]byte) (*Release, error) {
	if _, taken := others[manifest.DefaultFile]; taken {
		return nil, fmt.Errorf("%s is published as %s, and it reads another file of that name", entry, manifest.DefaultFile)
	}
	if len(others) >= maxFiles {
		return nil, fault.Limit("fetched libraries may hold %d files", maxFiles)
	}
	text, err := readPublished(entry)
	if err != nil {
		return nil, err
	}
	r := &Release{files: map[string][]byte{}, annotations: map[string]string{}}
	for field, annotation := range annotationOf {
		if written := text.header.Get("metadata").Get(field).Text(); written != "" {
			r.annotations[annotation] = written
		}
	}
	var index []layerEntry
	byRole := splitByRole(others, text)
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		layer, err := r.addLayer(filesLayer, byRole[role])
		if err != nil {
			return nil, err
		}
		layer.Annotations = map[string]string{roleAnnotation: role}
		r.layers = append(r.layers, layer)
		index = append(index, layerEntry{Role: role, Blob: layer.Digest.String(), Integrity: contentDigest(byRole[role])})
	}
	published, err := text.render(index)
	if err != nil {
		return nil, err
	}
	first, err := r.addLayer(manifestLayer, map[string][]byte{manifest.DefaultFile: published})
	r.layers = slices.Insert(r.layers, 0, first)
	return r, err
}

// splitByRole leaves out the partial files, which become part of telo.yaml.
func splitByRole(files map[string][]byte, text *publishedText) map[string]map[string][]byte {
	assets := glob.Compile(textsOf(text.header.Get("assets"))...)
	byRole := map[string]map[string][]byte{}
	for name, data := range files {
		if text.isPartial(name) {
			continue
		}
		role := "common"
		if assets.Match(name) {
			role = "assets"
		}
		if byRole[role] == nil {
			byRole[role] = map[string][]byte{}
		}
		byRole[role][name] = data
	}
	return byRole
}

// addLayer packs files without times or owners.
func (r *Release) addLayer(mediaType string, files map[string][]byte) (blob, error) {
	maps.Copy(r.files, files)
	var packed bytes.Buffer
	deflated := gzip.NewWriter(&packed)
	entries := tar.NewWriter(deflated)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o644}); err != nil {
			return blob{}, err
		}
		if _, err := entries.Write(files[name]); err != nil {
			return blob{}, err
		}
	}
	err := errors.Join(entries.Close(), deflated.Close())
	return blob{Descriptor: content.NewDescriptorFromBytes(mediaType, packed.Bytes()), data: packed.Bytes()}, err
}

// Import returns the pinned reference to the release at a destination.
func (r *Release) Import(at Destination) string {
	return at.String() + "#" + pinOf(r.files[manifest.DefaultFile])
}

// Snapshot returns what fetching the release from a destination would bring.
func (r *Release) Snapshot(at Destination) Snapshot {
	snapshot := Snapshot{}
	for name, data := range r.files {
		snapshot[at.String()+"/"+name] = data
	}
	return snapshot
}
