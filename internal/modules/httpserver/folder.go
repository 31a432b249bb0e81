package httpserver

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
)

// maxLinks ends a cycle of symbolic links.
const maxLinks = 16

// folder is the part of an application's files that is public.
type folder struct {
	files fs.FS
	root  string
}

// folderAt looks among the files that came with the manifests, and for an absolute path that is not one of
// them on the application's disk.
func folderAt(r *kernel.Resource, root string) (folder, error) {
	shipped, err := r.File(root)
	switch {
	case err == nil:
		return folder{files: shipped.Bundle.Files, root: shipped.Path}, nil
	case path.IsAbs(root):
		return folder{files: r.Host().Disk, root: path.Clean(root)}, nil
	}
	return folder{}, err
}

// isHidden covers .env and .git, but not the folder in which the web expects to find things.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") && name != ".well-known" }

// open opens a regular file by its clean name. Whatever is not public does not exist.
func (f folder) open(name string) (fs.File, fs.FileInfo, error) {
	if slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
		return nil, nil, fs.ErrNotExist
	}
	resolved, info := f.resolve(name)
	if info == nil || !info.Mode().IsRegular() {
		return nil, nil, fs.ErrNotExist
	}
	file, err := f.files.Open(resolved)
	return file, info, err
}

// resolve follows symbolic links, of which a mounted ConfigMap is made, as long as they stay under the
// root. It returns no information for a name that leads nowhere, or outside.
func (f folder) resolve(name string) (resolved string, info fs.FileInfo) {
	for walked, links := "", 0; name != ""; {
		step, rest, _ := strings.Cut(name, "/")
		resolved = path.Join(f.root, walked, step)
		var err error
		if info, err = fs.Lstat(f.files, resolved); err != nil {
			return "", nil
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			walked, name = path.Join(walked, step), rest
			continue
		}
		target, err := fs.ReadLink(f.files, resolved)
		walked, name = "", path.Join(walked, target, rest)
		if links++; err != nil || links > maxLinks || path.IsAbs(target) || !fs.ValidPath(name) {
			return "", nil
		}
	}
	return resolved, info
}

// list returns the names of the public files that can be read now, up to a limit.
func (f folder) list(limit int) (names []string) {
	// The callback passes over what cannot be read, so the walk has no error to give.
	_ = fs.WalkDir(f.files, f.root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case len(names) == limit:
			return fs.SkipAll
		case err != nil || name == f.root:
		case entry.IsDir() && isHidden(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && !isHidden(entry.Name()):
			names = append(names, strings.TrimPrefix(name, f.root+"/"))
		}
		return nil
	})
	return names
}
