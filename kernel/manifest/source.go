package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// DefaultFile is the manifest that a folder stands for.
const DefaultFile = "telo.yaml"

// Bundle is a tree of files that manifests are read from. No path leaves it.
type Bundle struct {
	Files fs.FS
	// Origin is where a fetched bundle came from, and empty for the application's own files.
	Origin string
	// WorkDir is the folder within Files that messages show paths relative to.
	WorkDir string
	// Rooted is set when Files is a whole file system, so that absolute paths mean something.
	Rooted bool
}

// Source is a file or a folder in a bundle.
type Source struct {
	Bundle *Bundle
	Path   string
}

// Fetcher gets libraries that are imported by URL.
type Fetcher interface {
	// Fetch returns the manifest that reference names, after checking the pin that it may carry.
	Fetch(ctx context.Context, reference string) (Source, error)
}

// String returns the name that positions use.
func (s Source) String() string {
	if s.Bundle.Origin != "" {
		return s.Bundle.Origin + "/" + s.Path
	}
	relative, err := filepath.Rel("/"+s.Bundle.WorkDir, "/"+s.Path)
	if err != nil {
		return s.Path
	}
	return filepath.ToSlash(relative)
}

// Sibling resolves a path that is written in the file s.
func (s Source) Sibling(written string) (Source, error) {
	joined := path.Join(path.Dir(s.Path), written)
	if path.IsAbs(written) {
		joined = path.Join(".", written)
		if !s.Bundle.Rooted {
			joined = written
		}
	}
	if !fs.ValidPath(joined) {
		return Source{}, fmt.Errorf("the path '%s' leaves the application's files", written)
	}
	return Source{Bundle: s.Bundle, Path: joined}, nil
}

// Manifest returns s, or the manifest inside it if it is a folder.
func (s Source) Manifest() Source {
	if extension := path.Ext(s.Path); extension == ".yaml" || extension == ".yml" {
		return s
	}
	if info, err := fs.Stat(s.Bundle.Files, s.Path); err != nil || info.IsDir() {
		s.Path = path.Join(s.Path, DefaultFile)
	}
	return s
}

// Select returns the files that paths and patterns written in the file s name, in order. Plain paths
// are returned whether or not they exist, so that reading one reports a typo.
func (s Source) Select(written []string) ([]Source, error) {
	for _, pattern := range written {
		if _, err := s.Sibling(pattern); err != nil {
			return nil, err
		}
	}
	names := written
	if slices.ContainsFunc(written, func(pattern string) bool { return strings.ContainsAny(pattern, "*?") }) {
		folder, err := fs.Sub(s.Bundle.Files, path.Dir(s.Path))
		if err != nil {
			return nil, err
		}
		names, err = glob.Select(folder, written)
		if err != nil {
			return nil, err
		}
	}
	files := make([]Source, len(names))
	for i, name := range names {
		files[i], _ = s.Sibling(name)
	}
	return files, nil
}

// Read returns the file's content, or an error if it is longer than limit.
func (s Source) Read(limit int) ([]byte, error) {
	file, err := s.Bundle.Files.Open(s.Path)
	if err != nil {
		return nil, s.unreadable(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, s.unreadable(err)
	}
	if len(data) > limit {
		return nil, fault.Limit("%s is larger than %d MiB", s, limit>>20)
	}
	return data, nil
}

func (s Source) unreadable(err error) error {
	if withPath, found := errors.AsType[*fs.PathError](err); found {
		err = withPath.Err
	}
	return fmt.Errorf("cannot read %s: %w", s, err)
}

// Lines returns the file's lines for quoting in a message, or none if it cannot be read.
func (s Source) Lines() []string {
	data, _ := s.Read(MaxBytes)
	return lines(data)
}

func lines(data []byte) []string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
}
