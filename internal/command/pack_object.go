package command

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const (
	// maxCompressedBytes is the operator's limit on a revision's files.
	maxCompressedBytes = 900 << 10
	// maxObjectBytes is etcd's default of 1.5 MiB, less room for the status.
	maxObjectBytes = 1400 << 10
	// maxClientSideBytes is the limit of 256 KiB on annotations, where a client-side apply keeps a copy
	// of the object, less room for the environment.
	maxClientSideBytes = 250 << 10
)

type packedObject struct {
	APIVersion string         `json:"apiVersion" yaml:"apiVersion"`
	Kind       string         `json:"kind"       yaml:"kind"`
	Metadata   packedMetadata `json:"metadata"   yaml:"metadata"`
	Spec       packedSpec     `json:"spec"       yaml:"spec"`
}

type packedMetadata struct {
	Name        string            `json:"name"                yaml:"name"`
	Namespace   string            `json:"namespace,omitempty" yaml:"namespace,omitempty"`
	Annotations map[string]string `json:"annotations"         yaml:"annotations"`
}

type packedSpec struct {
	Args         []string            `json:"args,omitempty"         yaml:"args,omitempty"`
	ManifestPath string              `json:"manifestPath,omitempty" yaml:"manifestPath,omitempty"`
	Manifest     fileText            `json:"manifest,omitempty"     yaml:"manifest,omitempty"`
	Files        map[string]fileText `json:"files,omitempty"        yaml:"files,omitempty"`
	BinaryFiles  map[string]string   `json:"binaryFiles,omitempty"  yaml:"binaryFiles,omitempty"`
}

// fileText is the content of a file that is UTF-8.
type fileText string

// MarshalYAML writes a readable block where every YAML parser reads it back unchanged, and otherwise quotes.
func (t fileText) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: string(t), Style: yaml.LiteralStyle}
	unsafe := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if strings.ContainsFunc(node.Value, unsafe) || node.Value == "" || strings.TrimLeft(node.Value, " \t\n") != node.Value {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node, nil
}

func newPackedObject(name, namespace, entry string, files fstest.MapFS) packedObject {
	spec := packedSpec{Files: map[string]fileText{}, BinaryFiles: map[string]string{}}
	for filename, file := range files {
		switch {
		case !utf8.Valid(file.Data) || bytes.IndexByte(file.Data, 0) >= 0:
			spec.BinaryFiles[filename] = base64.StdEncoding.EncodeToString(file.Data)
		case filename == entry:
			spec.Manifest = fileText(file.Data)
		default:
			spec.Files[filename] = fileText(file.Data)
		}
	}
	if entry != manifest.DefaultFile {
		spec.ManifestPath = entry
	}
	// Flux would take the ${{ }} of manifests for its own variables.
	annotations := map[string]string{"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
	return packedObject{objectfile.APIVersion, objectfile.Kind, packedMetadata{name, namespace, annotations}, spec}
}

func (o packedObject) write(out io.Writer, format string) error {
	if format == "json" {
		return writeJSON(out, o)
	}
	encoded, err := yaml.Dump(o, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	_, err = out.Write(encoded)
	return err
}

// checkSize refuses an object that a cluster would refuse.
func (o packedObject) checkSize(files fstest.MapFS, fetched remote.Snapshot) (needsServerSide bool, err error) {
	contents := map[string][]byte(fetched)
	for name, file := range files {
		contents[name] = file.Data
	}
	compressed, err := compressedSize(contents)
	if err != nil {
		return false, err
	}
	encoded, err := json.Marshal(o)
	switch {
	case compressed >= maxCompressedBytes:
		return false, fault.Limit("the files compress to %d KiB, and must stay under %d KiB; %s", compressed>>10, maxCompressedBytes>>10, largest(contents))
	case len(encoded) > maxObjectBytes:
		return false, fault.Limit("the object takes %d KiB, and a cluster stores %d KiB; move files to ConfigMaps in spec.filesFrom; %s",
			len(encoded)>>10, maxObjectBytes>>10, largest(contents))
	}
	return len(encoded) > maxClientSideBytes, err
}

// compressedSize measures a tar.gz archive, which is how the operator stores a revision.
func compressedSize(contents map[string][]byte) (int, error) {
	files := fstest.MapFS{}
	for name, data := range contents {
		files[path.Clean(name)] = &fstest.MapFile{Data: data}
	}
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	archive := tar.NewWriter(compressor)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressor.Close())
	return compressed.Len(), err
}

func largest(contents map[string][]byte) string {
	name := slices.MaxFunc(slices.Sorted(maps.Keys(contents)), func(a, b string) int { return cmp.Compare(len(contents[a]), len(contents[b])) })
	return fmt.Sprintf("the largest file is %s (%d KiB)", name, len(contents[name])>>10)
}
