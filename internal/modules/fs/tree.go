package fs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

// What a call is charged for a folder's entry, and for each block that it hashes or copies.
const (
	entryWork, entryBytes = 100, 256
	blockWork, blockSize  = 10_000, 1 << 20
)

// walk visits a folder's entries in the order of their names, and enters the folders for which visit
// says so. It follows no symbolic link.
func (f folder) walk(ctx context.Context, dir string, visit func(name string, entry fs.DirEntry) (enter bool, err error)) error {
	entries, err := f.entries(dir)
	if err != nil {
		return failed("list", dir, err)
	}
	for _, entry := range entries {
		if err := errors.Join(context.Cause(ctx), expr.Spend(ctx, entryWork, entryBytes)); err != nil {
			return err
		}
		name := filepath.Join(dir, entry.Name())
		enter, err := visit(name, entry)
		if err == nil && enter && entry.IsDir() {
			err = f.walk(ctx, name, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f folder) entries(dir string) ([]fs.DirEntry, error) {
	file, err := f.disk.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, isFolder := file.(fs.ReadDirFile)
	if !isFolder {
		return nil, syscall.ENOTDIR
	}
	entries, err := opened.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// inspector tells what is at a path. It reads the folder above, because opening the path would follow a
// link, or wait for the writer of a pipe. It reads each folder once.
type inspector struct {
	folder
	listed map[string][]fs.DirEntry
}

func (f folder) newInspector() inspector {
	return inspector{folder: f, listed: map[string][]fs.DirEntry{}}
}

func (i inspector) lstat(name string) (fs.FileInfo, error) {
	dir, base := filepath.Dir(name), filepath.Base(name)
	entries, known := i.listed[dir]
	if !known {
		var err error
		if entries, err = i.entries(dir); err != nil {
			return i.stat(name)
		}
		i.listed[dir] = entries
	}
	at, found := slices.BinarySearchFunc(entries, base, func(entry fs.DirEntry, base string) int { return strings.Compare(entry.Name(), base) })
	if !found {
		// No folder lists `.` or `..`, and some file systems ignore case.
		return i.stat(name)
	}
	return entries[at].Info()
}

func (f folder) stat(name string) (fs.FileInfo, error) {
	file, err := f.disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// meter returns a reader that charges for what is read from a file, and stops when the call is cancelled.
func meter(ctx context.Context, file io.Reader) io.Reader {
	return metered{Reader: file, spend: func(bytes int) error {
		return errors.Join(context.Cause(ctx), expr.Spend(ctx, int64(bytes)*blockWork/blockSize, 0))
	}}
}

type metered struct {
	io.Reader
	spend func(bytes int) error
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if stopped := m.spend(n); stopped != nil {
		return 0, stopped
	}
	return n, err
}
