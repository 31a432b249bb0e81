package confine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// refusal is a reason that errors.Is takes for fs.ErrPermission.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

const (
	errOutside refusal = "a shared application reaches only its own folder; use a relative path within it, or " + useDedicated
	errNoState refusal = "a shared application may not write files, because a restart would lose them; " +
		"start the manager with --state-dir, or " + useDedicated + " and its volumeClaimName"
	errBundled refusal = "the files in the application's spec are read-only; write under another name"
	errLink    refusal = "a shared application may not write through a symbolic link"
)

// disk is a working folder: the files of the spec, over those that the application has written.
type disk struct {
	bundle fs.FS
	// state is nil if nothing may be written.
	state *stateFolder
}

// within returns name relative to the working folder. What Locate returned counts as inside it.
func (d disk) within(name string) (string, error) {
	clean := path.Clean(name)
	if d.state != nil && path.IsAbs(clean) {
		if relative, err := filepath.Rel(d.state.path, clean); err == nil {
			clean = relative
		}
	}
	if !fs.ValidPath(clean) || strings.ContainsRune(clean, 0) {
		return "", errOutside
	}
	return clean, nil
}

func (d disk) Open(name string) (fs.File, error) {
	clean, err := d.within(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	info, err := fs.Stat(d.bundle, clean)
	if d.state == nil || err == nil && !info.IsDir() {
		return d.bundle.Open(clean)
	}
	written, err := os.OpenInRoot(d.state.path, clean)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d.bundle.Open(clean)
	case err != nil:
		return nil, err
	case info == nil:
		return written, nil
	}
	defer written.Close()
	return d.merge(clean, info, written)
}

func (d disk) Locate(name string) (string, error) {
	located, err := d.locate(name)
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", name, err)
	}
	return located, nil
}

func (d disk) locate(name string) (string, error) {
	clean, err := d.within(name)
	if d.state == nil {
		return "", errNoState
	} else if err != nil {
		return "", err
	}
	bundled := "."
	for step := clean; step != "."; step = path.Dir(step) {
		if info, err := os.Lstat(filepath.Join(d.state.path, step)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return "", errLink
		}
		if info, err := fs.Stat(d.bundle, step); err == nil && !info.IsDir() {
			return "", errBundled
		} else if err == nil && bundled == "." {
			bundled = step
		}
	}
	if err := d.state.prepare(); err != nil {
		return "", err
	}
	// The application sees the folders of its spec, so it expects to be able to write in them.
	if bundled != "." {
		err = os.MkdirAll(filepath.Join(d.state.path, bundled), 0o700)
	}
	return filepath.Join(d.state.path, clean), err
}

// merge opens a folder that both the spec and the state have.
func (d disk) merge(name string, info fs.FileInfo, written *os.File) (fs.File, error) {
	bundled, err := fs.ReadDir(d.bundle, name)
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
