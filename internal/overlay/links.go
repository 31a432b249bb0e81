package overlay

import (
	"errors"
	"io/fs"
	"os"
)

// Lstat describes what Open would open, without following a symbolic link at the end of the name.
func Lstat(bundle fs.FS, written, name string) (fs.FileInfo, error) {
	return ask(bundle, written, name, fs.Lstat)
}

// ReadLink returns where a symbolic link leads.
func ReadLink(bundle fs.FS, written, name string) (string, error) {
	return ask(bundle, written, name, fs.ReadLink)
}

// ask puts a question to the layer that has a name.
func ask[T any](bundle fs.FS, written, name string, question func(fs.FS, string) (T, error)) (answer T, _ error) {
	if info, err := fs.Stat(bundle, name); err == nil && !info.IsDir() {
		return question(bundle, name)
	}
	root, err := os.OpenRoot(written)
	if err == nil {
		defer root.Close()
		answer, err = question(root.FS(), name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return question(bundle, name)
	}
	return answer, err
}
