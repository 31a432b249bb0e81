package revision

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
)

// NewFiles returns an application's files as a read-only file system. It keeps the contents, which
// must not be changed.
func NewFiles(contents map[string][]byte) (fs.FS, error) {
	files := make(fstest.MapFS, len(contents))
	written := slices.Sorted(maps.Keys(contents))
	for _, name := range written {
		clean := path.Clean(name)
		switch {
		case !fs.ValidPath(clean):
			return nil, fmt.Errorf("the path %q leaves the application's files", name)
		case clean == "." || strings.HasSuffix(name, "/") || strings.ContainsAny(name, "\\\x00"):
			return nil, fmt.Errorf("the path %q is not that of a file; write it as in lib/telo.yaml", name)
		case files[clean] != nil:
			return nil, fmt.Errorf("the file %q is given twice", clean)
		}
		files[clean] = &fstest.MapFile{Data: contents[name], Mode: 0o444}
	}
	for _, name := range written {
		for folder := path.Dir(path.Clean(name)); folder != "."; folder = path.Dir(folder) {
			if files[folder] != nil {
				return nil, fmt.Errorf("%q is both a file and the folder of %q", folder, name)
			}
		}
	}
	return files, nil
}
