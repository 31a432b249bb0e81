// Package folder makes changes to folders that survive a loss of power.
package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Make is os.MkdirAll for folders that must survive a loss of power.
func Make(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := Make(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Sync(parent)
}

// Sync puts a folder's entries on the disk. Windows and some network file systems have no way to.
func Sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := opened.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
