package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Files is the machine's file system, from its root. It remembers what is asked of it, found or not, and
// can then tell what has changed. So it follows just what the compiler reads, and has no rules of its own
// about imports or includes.
//
// It polls by name. Notifications attach to a file or a folder that exists, so they miss one that is
// replaced, a link that leads elsewhere, and all that happens on a network's or a container's mount.
type Files struct {
	root fs.FS

	mu     sync.Mutex
	stamps map[followed]stamp
	sealed bool
}

// followed is an absolute path, and whether the entries of that folder matter.
type followed struct {
	path   string
	listed bool
}

func newFiles() *Files {
	return &Files{root: os.DirFS("/"), stamps: map[followed]stamp{}}
}

// follow comes before the read, so that a change between the two is found by the next poll.
func (f *Files) follow(name string, listed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := followed{path: filepath.Join("/", name), listed: listed}
	if _, known := f.stamps[key]; !known && !f.sealed {
		f.stamps[key] = key.stamp(stamp{})
	}
}

func (f *Files) Open(name string) (fs.File, error) {
	f.follow(name, false)
	return f.root.Open(name)
}

func (f *Files) Stat(name string) (fs.FileInfo, error) {
	f.follow(name, false)
	return fs.Stat(f.root, name)
}

func (f *Files) ReadDir(name string) ([]fs.DirEntry, error) {
	f.follow(name, true)
	return fs.ReadDir(f.root, name)
}

func (f *Files) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(f.root, name) }
func (f *Files) ReadLink(name string) (string, error)   { return fs.ReadLink(f.root, name) }

// seal follows no more files. What a running application reads, such as a page that it serves, it reads anew.
func (f *Files) seal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sealed = true
}

// adopt also follows the folders that another has listed.
func (f *Files) adopt(other *Files) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, seen := range other.stamps {
		if key.listed {
			f.stamps[key] = seen
		}
	}
}

// names returns the sorted paths of the files that are followed.
func (f *Files) names() (names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.stamps {
		if !key.listed {
			names = append(names, key.path)
		}
	}
	slices.Sort(names)
	return names
}

// poll returns what has changed since it was read or last polled.
func (f *Files) poll() (found changes) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, before := range f.stamps {
		f.stamps[key] = key.stamp(before)
		switch {
		case f.stamps[key].equal(before):
		case key.listed:
			found.inFolders = true
		default:
			found.files = append(found.files, key.path)
		}
	}
	return found
}

func relativeTo(folder string, paths []string) []string {
	names := slices.Clone(paths)
	for i, path := range paths {
		if relative, err := filepath.Rel(folder, path); err == nil {
			names[i] = relative
		}
	}
	return names
}
