package fs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// original is a file or a folder that is to be copied.
type original struct {
	name string
	mode fs.FileMode
}

// copy builds the copy under a hidden name, so that nobody sees a part of it.
func (f folder) copy(ctx context.Context, inputs transferInputs) (any, error) {
	t, err := f.newTransfer("copy", inputs)
	if err != nil {
		return nil, err
	}
	originals, err := t.originals(ctx)
	if err != nil {
		return nil, err
	}
	var files int64
	err = withParents(t.located, func() error {
		staged := stagingName(t.located)
		defer os.RemoveAll(staged)
		for _, o := range originals {
			way, err := filepath.Rel(t.from, o.name)
			if err == nil {
				err = f.duplicate(ctx, o, filepath.Join(staged, way))
			}
			if err != nil {
				return err
			}
			if o.mode.IsRegular() {
				files++
			}
		}
		return place(staged, t.located, t.source)
	})
	if err != nil {
		return nil, t.explain(err)
	}
	f.resource.Logger().DebugContext(ctx, "Copied", "file.path", t.from, "fs.destination", t.to, "fs.file_count", files)
	return value.MapOf("copied", inputs.Path, "destination", inputs.Destination, "files", files), nil
}

// originals lists the source with all under it, each folder before what it holds.
func (t *transfer) originals(ctx context.Context) (found []original, _ error) {
	add := func(name string, info fs.FileInfo) error {
		if !info.IsDir() && !info.Mode().IsRegular() {
			return fault.Throw("ERR_COPY_UNSUPPORTED_ENTRY", "cannot copy '%s': it is a symbolic link or a special file", name).WithData(value.MapOf("path", name))
		}
		found = append(found, original{name: name, mode: info.Mode()})
		return nil
	}
	if err := add(t.from, t.source); err != nil || !t.source.IsDir() {
		return found, err
	}
	err := t.walk(ctx, t.from, func(name string, entry fs.DirEntry) (bool, error) {
		info, err := entry.Info()
		if err != nil {
			return false, failed("stat", name, err)
		}
		return true, add(name, info)
	})
	return found, err
}

// duplicate keeps the permissions, but lets the owner write: a copy of the spec's read-only files is made to be changed.
func (f folder) duplicate(ctx context.Context, o original, located string) error {
	if o.mode.IsDir() {
		return os.Mkdir(located, o.mode.Perm()|0o700)
	}
	f.locks.of(o.name).RLock()
	defer f.locks.of(o.name).RUnlock()
	file, err := f.disk.Open(o.name)
	if err != nil {
		return err
	}
	defer file.Close()
	return fill(located, newFile, o.mode.Perm()|0o600, meter(ctx, file))
}
