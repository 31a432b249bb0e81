package confine

import (
	"io/fs"
	"os"

	"github.com/telo-operator/telo-operator/internal/overlay"
)

// The disks tell of symbolic links, so that what serves one folder can refuse those that lead out of it.
var _, _ fs.ReadLinkFS = disk{}, openDisk{}

func (d disk) Lstat(name string) (fs.FileInfo, error) {
	clean, err := d.within(name)
	switch {
	case err != nil:
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	case d.state == nil:
		return fs.Lstat(d.bundle, clean)
	}
	return overlay.Lstat(d.bundle, d.state.path, clean)
}

func (d disk) ReadLink(name string) (string, error) {
	clean, err := d.within(name)
	switch {
	case err != nil:
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	case d.state == nil:
		return fs.ReadLink(d.bundle, clean)
	}
	return overlay.ReadLink(d.bundle, d.state.path, clean)
}

func (d openDisk) Lstat(name string) (fs.FileInfo, error) {
	if _, inside := d.within(name); !inside {
		return os.Lstat(name)
	}
	return disk(d).Lstat(name)
}

func (d openDisk) ReadLink(name string) (string, error) {
	if _, inside := d.within(name); !inside {
		return os.Readlink(name)
	}
	return disk(d).ReadLink(name)
}
