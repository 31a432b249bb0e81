package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// headerBytes is room in an archive for each file's headers and padding.
const headerBytes = 4 << 10

// extract reads a layer into memory. It takes nothing but files and folders, all inside the library.
func extract(archive []byte, spent *allowance) (map[string][]byte, error) {
	inflated, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	entries := tar.NewReader(io.LimitReader(inflated, int64(spent.maxBytes)+maxFiles*headerBytes))
	files := map[string][]byte{}
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		switch name := path.Clean(entry.Name); {
		case !fs.ValidPath(name):
			return nil, fmt.Errorf("the path %q leaves the library", entry.Name)
		case entry.Typeflag == tar.TypeDir || entry.Typeflag == tar.TypeXGlobalHeader:
		case entry.Typeflag != tar.TypeReg || name == ".":
			return nil, fmt.Errorf("%q is not a plain file", entry.Name)
		default:
			if files[name], err = spent.read(entries); err != nil {
				return nil, err
			}
		}
	}
}

// contentDigest is a layer's `integrity`, which depends on its files and not on how they are packed.
func contentDigest(files map[string][]byte) string {
	lines := make([]string, 0, len(files))
	for name, data := range files {
		lines = append(lines, name+"\x00"+strings.TrimPrefix(pinOf(data), "sha256-"))
	}
	slices.Sort(lines)
	return pinOf([]byte(strings.Join(lines, "\n")))
}
