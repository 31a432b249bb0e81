package watch

import (
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// written holds the paths that any revision has asked to write. To follow those would boot it for ever.
type written struct{ paths sync.Map }

// canonical sees through the links that lead to a file's folder. The file need not exist.
func canonical(path string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return filepath.Clean(path)
}

func (w *written) has(path string) bool {
	_, isWritten := w.paths.Load(canonical(path))
	return isWritten
}

// notingDisk notes what an application writes, which it locates first.
type notingDisk struct {
	kernel.Disk
	written *written
}

func (d notingDisk) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.Disk, name) }

func (d notingDisk) Locate(name string) (string, error) {
	path, err := d.Disk.Locate(name)
	if err == nil {
		d.written.paths.Store(canonical(path), true)
	}
	return path, err
}
