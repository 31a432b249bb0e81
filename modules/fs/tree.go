package fs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// What a call is charged for a folder's entry, and for each block that it hashes.
const (
	entryWork, entryBytes = 100, 256
	blockWork, blockSize  = 10_000, 1 << 20
)

// walk visits a folder's entries in the order of their names, and enters the folders for which visit
// says so. It follows no symbolic link.
func (f folder) walk(ctx context.Context, dir string, visit func(name string, entry fs.DirEntry) (enter bool, err error)) error {
	entries, err := f.entries(dir)
	if err != nil {
		return failed("list", dir, err)
	}
	for _, entry := range entries {
		if err := errors.Join(context.Cause(ctx), expr.Spend(ctx, entryWork, entryBytes)); err != nil {
			return err
		}
		name := filepath.Join(dir, entry.Name())
		enter, err := visit(name, entry)
		if err == nil && enter && entry.IsDir() {
			err = f.walk(ctx, name, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f folder) entries(dir string) ([]fs.DirEntry, error) {
	file, err := f.disk.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, isFolder := file.(fs.ReadDirFile)
	if !isFolder {
		return nil, syscall.ENOTDIR
	}
	entries, err := opened.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

type listInputs struct {
	Path      string
	Recursive bool
}

func (f folder) list(ctx context.Context, inputs listInputs) (any, error) {
	listed := []any{}
	err := f.walk(ctx, f.resolve(inputs.Path), func(name string, entry fs.DirEntry) (bool, error) {
		info, err := entry.Info()
		if err != nil {
			return false, failed("stat", name, err)
		}
		kind := "other"
		if entry.IsDir() {
			kind = "directory"
		} else if entry.Type().IsRegular() {
			kind = "file"
		}
		listed = append(listed, value.MapOf("name", entry.Name(), "path", f.relative(name), "type", kind, "size", info.Size()))
		return inputs.Recursive, nil
	})
	return value.MapOf("entries", listed), err
}

type snapshotInputs struct {
	Path    string
	Exclude []string
}

func (f folder) snapshot(ctx context.Context, inputs snapshotInputs) (any, error) {
	var files []*value.Map
	err := f.walk(ctx, f.resolve(inputs.Path), func(name string, entry fs.DirEntry) (bool, error) {
		if excluded := slices.Contains(inputs.Exclude, entry.Name()); excluded || !entry.Type().IsRegular() {
			return !excluded, nil
		}
		hash, err := f.hash(ctx, name)
		files = append(files, value.MapOf("path", f.relative(name), "hash", hash))
		return false, failed("read", name, err)
	})
	slices.SortFunc(files, func(a, b *value.Map) int { return strings.Compare(a.Text("path"), b.Text("path")) })
	return value.MapOf("files", value.List(files)), err
}

func (f folder) hash(ctx context.Context, name string) (string, error) {
	f.locks.of(name).RLock()
	defer f.locks.of(name).RUnlock()
	file, err := f.disk.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	for err == nil {
		if _, err = io.CopyN(digest, file, blockSize); err == nil {
			err = errors.Join(context.Cause(ctx), expr.Spend(ctx, blockWork, 0))
		}
	}
	if !errors.Is(err, io.EOF) {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
