// Package statedir is the folder that --state-dir names. Child processes keep applications' files in it.
// In a cluster those lie on claims, and the folder is only what they are first copied from.
package statedir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// format is the version of the layout: v1/<namespace UID>/<name>/files. A namespace goes by its UID,
	// because one that is made again under the same name may be somebody else's.
	format = "v1"
	// copiedSuffix marks a folder that a claim has taken over. No application's name has a dot.
	copiedSuffix = ".copied"
	partSize     = 1 << 20
)

// Dir is an absolute path, or empty if the manager has no such folder.
type Dir string

// Open makes the folder ready for use.
func Open(name string) (Dir, error) {
	if name == "" {
		return "", nil
	}
	absolute, err := filepath.Abs(name)
	if err == nil {
		err = os.MkdirAll(filepath.Join(absolute, format), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use --state-dir: %w", err)
	}
	return Dir(absolute), nil
}

// Namespace returns the folder of a namespace's applications, and its name for people.
func (d Dir) Namespace(uid types.UID) (folder, location string) {
	location = path.Join(format, string(uid))
	return filepath.Join(string(d), location), location
}

// Folder is the folder of one application.
type Folder string

// Uncopied returns an application's folder, if it has one that no claim has taken over.
func (d Dir) Uncopied(namespace types.UID, app string) (Folder, bool) {
	if d == "" {
		return "", false
	}
	parent, _ := d.Namespace(namespace)
	folder := filepath.Join(parent, app)
	_, folderErr := os.Stat(folder)
	_, markErr := os.Stat(folder + copiedSuffix)
	// A folder that cannot be looked at is not taken for one that is absent. Copying it says what is wrong.
	return Folder(folder), !errors.Is(folderErr, fs.ErrNotExist) && markErr != nil
}

// MarkCopied leaves the files, and keeps them from being copied again.
func (f Folder) MarkCopied(to string) error {
	return os.WriteFile(string(f)+copiedSuffix, []byte(to+"\n"), 0o600)
}

// List returns the folders and the regular files, each folder before what is in it.
func (f Folder) List() (files []runner.FileInfo, _ error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || !entry.IsDir() && !entry.Type().IsRegular() {
			return err
		}
		info := runner.FileInfo{Path: name}
		if !entry.IsDir() {
			info.Digest, info.Size, err = digestOf(root, name)
		}
		files = append(files, info)
		return err
	})
	return files, err
}

func digestOf(root *os.Root, name string) (string, int64, error) {
	file, err := root.Open(name)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return fmt.Sprintf("%x", digest.Sum(nil)), size, err
}

// Read returns a part of a file. No path leads out of the folder.
func (f Folder) Read(part runner.FilePart) ([]byte, error) {
	file, err := os.OpenInRoot(string(f), part.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, part.Offset, partSize))
}
