// Package archive packs the parts of a revision into a tar.gz, for a Secret or a ConfigMap.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// maxExpanded bounds what unpacking takes.
const maxExpanded = 128 << 20

// Folders are the parts of an archive. The names within one are any text, such as URLs. The folder
// without a name is the archive's root.
type Folders map[string]map[string][]byte

// New ones would be most of what an application allocates until it is ready.
var (
	compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	expanders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Pack returns the same bytes for the same folders.
func (f Folders) Pack() ([]byte, error) {
	var packed bytes.Buffer
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	archive := tar.NewWriter(compressor)
	for _, folder := range slices.Sorted(maps.Keys(f)) {
		for _, name := range slices.Sorted(maps.Keys(f[folder])) {
			data := f[folder][name]
			if err := archive.WriteHeader(&tar.Header{Name: strings.TrimPrefix(folder+"/"+name, "/"), Size: int64(len(data)), Mode: 0o600}); err != nil {
				return nil, err
			}
			if _, err := archive.Write(data); err != nil {
				return nil, err
			}
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	// The result is kept for long, and the buffer has grown past it.
	return bytes.Clone(packed.Bytes()), err
}

// Unpack fails if the archive is damaged.
func Unpack(packed []byte) (Folders, error) {
	return unpack(packed, maxExpanded, func(string) bool { return true })
}

// UnpackWithin is Unpack for an archive that may expand to so many bytes.
func UnpackWithin(packed []byte, limit int64) (Folders, error) {
	return unpack(packed, limit, func(string) bool { return true })
}

// Root checks the whole archive, and keeps only the files in its root.
func Root(packed []byte) (map[string][]byte, error) {
	folders, err := unpack(packed, maxExpanded, func(folder string) bool { return folder == "" })
	return folders[""], err
}

func unpack(packed []byte, limit int64, wanted func(folder string) bool) (Folders, error) {
	expander, _ := expanders.Get().(*gzip.Reader)
	defer expanders.Put(expander)
	if err := expander.Reset(bytes.NewReader(packed)); err != nil {
		return nil, err
	}
	f, expanded := Folders{}, io.LimitReader(expander, limit)
	for archive := tar.NewReader(expanded); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the archive's end.
			_, err = io.Copy(io.Discard, expanded)
			return f, err
		} else if err != nil {
			return nil, err
		}
		folder, name, nested := strings.Cut(header.Name, "/")
		if !nested {
			folder, name = "", folder
		}
		if !wanted(folder) {
			continue
		}
		if f[folder] == nil {
			f[folder] = map[string][]byte{}
		}
		if f[folder][name], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}
