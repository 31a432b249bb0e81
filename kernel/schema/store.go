package schema

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Store keeps entries between runs. It must be safe for concurrent use, and may lose or damage them.
type Store interface {
	Load(key string) ([]byte, bool)
	Save(key string, entry []byte) error
}

// ErrReadOnly is the error of a store that is not meant to be written. It is worth no warning.
var ErrReadOnly = errors.New("the store is read-only")

// NewFolder returns a store with a file for each entry. Several processes may share it. Saving gives
// ErrReadOnly unless it is writable and the disk and the folder's permissions allow it.
func NewFolder(dir string, writable bool) Store { return folder{dir, writable} }

type folder struct {
	dir      string
	writable bool
}

func (f folder) Load(key string) ([]byte, bool) {
	entry, err := os.ReadFile(filepath.Join(f.dir, key))
	return entry, err == nil
}

func (f folder) Save(key string, entry []byte) error {
	if !f.writable {
		return ErrReadOnly
	}
	err := f.replace(key, entry)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return ErrReadOnly
	}
	return err
}

// replace does not sync the file: after a crash, its checksum makes a torn entry a miss.
func (f folder) replace(key string, entry []byte) error {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(f.dir, ".new-*")
	if err != nil {
		return err
	}
	_, err = file.Write(entry)
	// A cache baked into an image is read by another user than the one who built it.
	err = errors.Join(err, file.Chmod(0o644), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(f.dir, key))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
