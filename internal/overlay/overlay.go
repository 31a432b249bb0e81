// Package overlay shows the files of an application's spec over those that it has written.
package overlay

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Open opens a file of the bundle, or else one under the folder written, which no link leads out of.
// A folder that both have lists the entries of both.
func Open(bundle fs.FS, written, name string) (fs.File, error) {
	info, err := fs.Stat(bundle, name)
	if err == nil && !info.IsDir() {
		return bundle.Open(name)
	}
	file, err := os.OpenInRoot(written, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return bundle.Open(name)
	case err != nil:
		return nil, err
	case info == nil:
		return file, nil
	}
	defer file.Close()
	return merge(bundle, name, info, file)
}

// Bundled returns the longest part of a path that the bundle has, and whether that is a file.
func Bundled(bundle fs.FS, name string) (part string, isFile bool) {
	for part = name; part != "." && fs.ValidPath(part); part = path.Dir(part) {
		if info, err := fs.Stat(bundle, part); err == nil {
			return part, !info.IsDir()
		}
	}
	return ".", false
}

func merge(bundle fs.FS, name string, info fs.FileInfo, written *os.File) (fs.File, error) {
	bundled, err := fs.ReadDir(bundle, name)
	if err != nil {
		return nil, err
	}
	more, err := written.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(bundled, more)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return &folder{info: info, unread: slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() })}, nil
}

type folder struct {
	info   fs.FileInfo
	unread []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*folder) Close() error                 { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: fs.ErrInvalid}
}

func (f *folder) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count:count]
	f.unread = f.unread[count:]
	return entries, nil
}
