package fs

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type createInputs struct {
	Path          string
	CreateParents bool
}

func (f folder) create(_ context.Context, inputs createInputs) (any, error) {
	name := f.resolve(inputs.Path)
	located, err := f.disk.Locate(name)
	if err != nil {
		return nil, failed("create", name, err)
	}
	if !inputs.CreateParents {
		return value.MapOf("created", true), failed("create", name, os.Mkdir(located, 0o777))
	}
	_, absent := os.Stat(located)
	return value.MapOf("created", absent != nil), failed("create", name, os.MkdirAll(located, 0o777))
}

type removeInputs struct {
	Path      string
	Recursive bool
}

func (f folder) remove(ctx context.Context, inputs removeInputs) (any, error) {
	name := f.resolve(inputs.Path)
	located, err := f.disk.Locate(name)
	if err == nil {
		err = removeExisting(located, inputs.Recursive)
	}
	if err != nil {
		return nil, failed("remove", name, err)
	}
	f.resource.Logger().InfoContext(ctx, "Removed", "file.path", name, "fs.recursive", inputs.Recursive)
	return value.MapOf("removed", true), nil
}

func removeExisting(located string, recursive bool) error {
	info, err := os.Lstat(located)
	if err != nil {
		return err
	}
	if info.IsDir() && !recursive {
		return syscall.EISDIR
	}
	return os.RemoveAll(located)
}

type syncInputs struct {
	Write  []writeInputs
	Delete []string
}

// sync goes on when its call is cancelled, so as not to leave half a tree.
func (f folder) sync(ctx context.Context, inputs syncInputs) (any, error) {
	if err := f.checkSync(ctx, inputs); err != nil {
		return nil, err
	}
	for _, file := range inputs.Write {
		file.CreateParents = true
		if _, err := f.write(ctx, file); err != nil {
			return nil, err
		}
	}
	for _, path := range inputs.Delete {
		name := f.resolve(path)
		located, err := f.disk.Locate(name)
		if err == nil {
			err = os.RemoveAll(located)
		}
		if err != nil {
			return nil, failed("remove", name, err)
		}
		f.resource.Logger().DebugContext(ctx, "Deleted", "file.path", name)
	}
	if len(inputs.Delete) > 0 {
		f.resource.Logger().InfoContext(ctx, "Deleted paths", "fs.deleted_count", len(inputs.Delete))
	}
	return value.MapOf("written", int64(len(inputs.Write)), "deleted", int64(len(inputs.Delete))), nil
}

// checkSync refuses bad content and forbidden paths before anything has changed.
func (f folder) checkSync(ctx context.Context, inputs syncInputs) error {
	for _, file := range inputs.Write {
		// The bytes are not kept: files that share one text would each hold a copy.
		content, err := file.bytes()
		if err == nil {
			err = errors.Join(context.Cause(ctx), expr.Spend(ctx, entryWork+int64(len(content))*blockWork/blockSize, 0))
		}
		if err == nil {
			_, err = f.disk.Locate(f.resolve(file.Path))
		}
		if err != nil {
			return failed("write", f.resolve(file.Path), err)
		}
	}
	for _, path := range inputs.Delete {
		if _, err := f.disk.Locate(f.resolve(path)); err != nil {
			return failed("remove", f.resolve(path), err)
		}
	}
	return nil
}
