package ledger

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// maxStored leaves room for the rest of a Secret, which may have 1 MiB.
	maxStored = 900 << 10
	// maxExpanded bounds what reading a revision takes.
	maxExpanded  = 128 << 20
	settingsFile = "revision.json"
)

// Revision is all that booting one version of an application takes. It is stored as a tar.gz
// archive, and is not changed once it is shared.
type Revision struct {
	ID string `json:"id"`
	// Spec stands for the spec and the files, without the values that the environment refers to.
	Spec string `json:"spec"`
	// Entry is the manifest's path among the files.
	Entry          string `json:"entry"`
	ServiceAccount string `json:"serviceAccount"`
	// Sensitive names the variables that come from Secrets.
	Sensitive []string `json:"sensitive,omitempty"`

	// Files go by path, and Imports, which are known once the manifests are compiled, by URL.
	Files   map[string][]byte `json:"-"`
	Imports map[string][]byte `json:"-"`
	Env     map[string][]byte `json:"-"`
}

// folders returns the parts of the revision by their folders in the archive.
func (r *Revision) folders() map[string]map[string][]byte {
	return map[string]map[string][]byte{"files": r.Files, "imports": r.Imports, "env": r.Env}
}

// CheckSize fails if the revision is too large to be stored.
func (r *Revision) CheckSize() error {
	const overhead = 64
	size := 0
	for _, folder := range r.folders() {
		for name, data := range folder {
			size += overhead + len(name) + len(data)
		}
	}
	if size < maxStored/2 {
		return nil
	}
	_, err := r.encode()
	return err
}

// A new compressor would be half of all that an application allocates until it is ready.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func (r *Revision) encode() ([]byte, error) {
	settings, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	entries := map[string][]byte{settingsFile: settings}
	for prefix, folder := range r.folders() {
		for name, data := range folder {
			entries[prefix+"/"+name] = data
		}
	}
	var packed bytes.Buffer
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(entries[name])), Mode: 0o600}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(entries[name]); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.Close(), compressor.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > maxStored {
		return nil, fault.Limit("an application's files, imports and environment must compress to under %d KiB; these take %d KiB",
			maxStored>>10, packed.Len()>>10)
	}
	return packed.Bytes(), nil
}

func decodeRevision(packed []byte) (*Revision, error) {
	expander, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	r := &Revision{Files: map[string][]byte{}, Imports: map[string][]byte{}, Env: map[string][]byte{}}
	expanded := io.LimitReader(expander, maxExpanded)
	archive, folders := tar.NewReader(expanded), r.folders()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the archive's end.
			_, err = io.Copy(io.Discard, expanded)
			return r, err
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(archive)
		if prefix, name, _ := strings.Cut(header.Name, "/"); folders[prefix] != nil {
			folders[prefix][name] = data
		} else if err == nil && header.Name == settingsFile {
			err = json.Unmarshal(data, r)
		}
		if err != nil {
			return nil, err
		}
	}
}
