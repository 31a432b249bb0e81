package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/telo-operator/telo-operator/internal/overlay"
)

// refusal is a reason that errors.Is takes for fs.ErrPermission.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

const (
	errOutside refusal = "a shared application reaches only its own folder; use a relative path within it, or " + useDedicated
	errNoState refusal = "a shared application may not write files, because a restart would lose them; " +
		"set volumeClaimName in its TeloRunner, or have the operator installed with state enabled (--state-dir)"
	errBundled refusal = "the files in the application's spec are read-only; write under another name"
	errLink    refusal = "a shared application may not write through a symbolic link"
)

// statelessWorkDir names the working folder of an application that has no state. It exists only for its disk.
const statelessWorkDir = "/telo/app"

// workDir returns the absolute name of the working folder. s may be nil.
func (s *stateFolder) workDir() string {
	if s == nil {
		return statelessWorkDir
	}
	return s.path
}

// disk is a working folder: the files of the spec, over those that the application has written.
type disk struct {
	bundle fs.FS
	// state is nil if nothing may be written.
	state *stateFolder
}

// within returns name relative to the working folder. What Locate returned counts as inside it.
func (d disk) within(name string) (string, error) {
	clean := path.Clean(name)
	if path.IsAbs(clean) {
		if relative, err := filepath.Rel(d.state.workDir(), clean); err == nil {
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
	if d.state == nil {
		return d.bundle.Open(clean)
	}
	return overlay.Open(d.bundle, d.state.path, clean)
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
	for step := clean; step != "."; step = path.Dir(step) {
		if info, err := os.Lstat(filepath.Join(d.state.path, step)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return "", errLink
		}
	}
	bundled, isFile := overlay.Bundled(d.bundle, clean)
	if isFile {
		return "", errBundled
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
