package sqlite

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
)

// files is one connection's file layer. It reaches the databases that the host has located and their
// journals, and nothing else: a journal can name another file, and temporary files stay in memory.
type files struct {
	system vfs.VFSFilename
	disk   kernel.Disk
	// name is what the library knows it by.
	name    string
	located map[string]bool
	// refusal says why the last statement could not have a file, which SQLite does not pass on.
	refusal error
}

func newFiles(disk kernel.Disk) *files {
	system, _ := vfs.Find("os").(vfs.VFSFilename)
	f := &files{system: system, disk: disk, located: map[string]bool{}}
	f.name = fmt.Sprintf("telo-%p", f)
	vfs.Register(f.name, f)
	return f
}

func (f *files) close() { vfs.Unregister(f.name) }

func isURI(name string) bool { return strings.HasPrefix(name, "file:") }

// uri returns what opens a database through this layer.
func (f *files) uri(file string) (string, error) {
	if isURI(file) || strings.ContainsRune(file, 0) {
		return "", errors.New("`file` is a path or :memory:, not a URI")
	}
	return "file:" + url.PathEscape(file) + "?vfs=" + f.name, nil
}

// FullPathname is asked once for each database that is opened or attached.
func (f *files) FullPathname(name string) (string, error) {
	path, err := f.locate(name)
	if err != nil {
		f.refusal = err
		return "", sqlite3.CANTOPEN
	}
	f.located[path] = true
	return path, nil
}

func (f *files) locate(name string) (string, error) {
	path, err := f.disk.Locate(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	// Journals lie beside the real file.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	return path, nil
}

var journalSuffix = lazy.Regexp(`-(journal|wal|mj[0-9A-F]+)$`)

func (f *files) reaches(path string) bool {
	return f.located[path] || f.located[journalSuffix().ReplaceAllString(path, "")]
}

func (f *files) Open(string, vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	return nil, 0, sqlite3.CANTOPEN
}

func (f *files) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if !f.reaches(name.String()) {
		return nil, 0, sqlite3.CANTOPEN
	}
	return f.system.OpenFilename(name, flags)
}

func (f *files) Delete(path string, syncDir bool) error {
	if !f.reaches(path) {
		return sqlite3.IOERR_DELETE
	}
	return f.system.Delete(path, syncDir)
}

func (f *files) Access(path string, flags vfs.AccessFlag) (bool, error) {
	if !f.reaches(path) {
		return false, nil
	}
	return f.system.Access(path, flags)
}
