package fs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type snapshotInputs struct {
	Path           string
	Paths, Exclude []string
}

// census gathers the files of a snapshot by their paths, so that one which two roots reach counts once.
type census struct {
	folder
	exclude []string
	files   map[string]*value.Map
}

func (f folder) snapshot(ctx context.Context, inputs snapshotInputs) (any, error) {
	c := census{folder: f, exclude: inputs.Exclude, files: map[string]*value.Map{}}
	if inputs.Paths == nil || inputs.Path != "" {
		if err := c.addTree(ctx, f.resolve(inputs.Path)); err != nil {
			return nil, err
		}
	}
	missing, roots := []any{}, f.newInspector()
	for _, path := range inputs.Paths {
		if err := expr.Spend(ctx, entryWork, entryBytes); err != nil {
			return nil, err
		}
		name := f.resolve(path)
		info, err := roots.lstat(name)
		switch {
		case isAbsent(err):
			missing, err = append(missing, path), nil
		case err != nil:
			err = failed("stat", name, err)
		case info.IsDir():
			err = c.addTree(ctx, name)
		case info.Mode().IsRegular():
			err = c.addFile(ctx, name)
		}
		if err != nil {
			return nil, err
		}
	}
	files := []any{}
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		files = append(files, c.files[path])
	}
	if f.terse && inputs.Paths == nil {
		return value.MapOf("files", files), nil
	}
	return value.MapOf("files", files, "missing", missing), nil
}

func (c census) addTree(ctx context.Context, dir string) error {
	return c.walk(ctx, dir, func(name string, entry fs.DirEntry) (bool, error) {
		if excluded := slices.Contains(c.exclude, entry.Name()); excluded || !entry.Type().IsRegular() {
			return !excluded, nil
		}
		return false, c.addFile(ctx, name)
	})
}

func (c census) addFile(ctx context.Context, name string) error {
	c.locks.of(name).RLock()
	defer c.locks.of(name).RUnlock()
	file, err := c.disk.Open(name)
	if err != nil {
		return failed("read", name, err)
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, meter(ctx, file))
	if err != nil {
		return failed("read", name, err)
	}
	path := c.relative(name)
	c.files[path] = value.MapOf("path", path, "hash", hex.EncodeToString(digest.Sum(nil)))
	if !c.terse {
		c.files[path].Set("size", size)
	}
	return nil
}
