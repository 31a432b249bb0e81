package fs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errStillThere = errors.New("it holds files of the application's spec, which are read-only; copy it instead")

type transferInputs struct{ Path, Destination string }

// transfer is a move or a copy whose source exists, and whose destination is free and outside it.
type transfer struct {
	folder
	verb     string
	from, to string
	source   fs.FileInfo
	// located is the real path of the destination.
	located string
}

func (f folder) newTransfer(verb string, inputs transferInputs) (*transfer, error) {
	t := &transfer{folder: f, verb: verb, from: f.resolve(inputs.Path), to: f.resolve(inputs.Destination)}
	var err error
	t.source, err = f.newInspector().lstat(t.from)
	if isAbsent(err) {
		return nil, fault.Throw("ERR_PATH_NOT_FOUND", "cannot %s '%s': it does not exist", verb, t.from).WithData(value.MapOf("path", t.from))
	}
	if err != nil {
		return nil, failed(verb, t.from, err)
	}
	t.located, err = f.disk.Locate(t.to)
	if t.isIntoItself() {
		return nil, t.refuse("ERR_"+strings.ToUpper(verb)+"_INTO_ITSELF", "that is the source, or inside it")
	}
	if _, err := f.newInspector().lstat(t.to); err == nil {
		return nil, t.explain(fs.ErrExist)
	}
	return t, failed("write", t.to, err)
}

// isIntoItself sees through symbolic links on the way to either path.
func (t *transfer) isIntoItself() bool {
	isWithin := func(outer, inner string) bool {
		way, err := filepath.Rel(outer, inner)
		return err == nil && filepath.IsLocal(way)
	}
	source, err := t.disk.Locate(t.from)
	if err != nil || t.located == "" {
		return isWithin(t.from, t.to)
	}
	return isWithin(physical(source), physical(t.located))
}

// physical resolves the links in the folders that lead to a path, as far as those exist.
func physical(located string) string {
	dir := filepath.Dir(located)
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil && dir != located {
		resolved = physical(dir)
	}
	return filepath.Join(resolved, filepath.Base(located))
}

func (t *transfer) refuse(code, why string) error {
	return fault.Throw(code, "cannot %s '%s' to '%s': %s", t.verb, t.from, t.to, why).WithData(value.MapOf("path", t.from, "destination", t.to))
}

// explain gives the failure of putting the destination in place its code.
func (t *transfer) explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrExist):
		return fault.Throw("ERR_PATH_EXISTS", "cannot %s to '%s': it already exists", t.verb, t.to).WithData(value.MapOf("path", t.to))
	case errors.Is(err, syscall.EXDEV):
		return t.refuse("ERR_MOVE_CROSS_DEVICE", "they are on different file systems; copy it, and remove the source")
	}
	return failed(t.verb, t.from, err)
}

// place renames without replacing what has appeared at the destination since it was checked. For a file
// only a hard link can promise that. os.Rename refuses to replace a folder, and a file by a folder.
func place(from, to string, source fs.FileInfo) error {
	if !source.Mode().IsRegular() {
		return os.Rename(from, to)
	}
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrExist) {
		return err
	}
	if err != nil {
		return os.Rename(from, to)
	}
	if err := os.Remove(from); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}

func (f folder) move(ctx context.Context, inputs transferInputs) (any, error) {
	t, err := f.newTransfer("move", inputs)
	if err != nil {
		return nil, err
	}
	from, err := f.disk.Locate(t.from)
	if err != nil {
		return nil, failed("move", t.from, err)
	}
	f.locks.of(t.from).Lock()
	defer f.locks.of(t.from).Unlock()
	err = withParents(t.located, func() error {
		if err := place(from, t.located, t.source); err != nil || !t.source.IsDir() {
			return err
		}
		// A runner lays the spec's files over the written ones, and only the latter have moved.
		_, gone := os.Lstat(from)
		if _, err := f.newInspector().lstat(t.from); err == nil && gone != nil {
			return errors.Join(errStillThere, os.Rename(t.located, from))
		}
		return nil
	})
	if err != nil {
		return nil, t.explain(err)
	}
	f.resource.Logger().InfoContext(ctx, "Moved", "file.path", t.from, "fs.destination", t.to)
	return value.MapOf("moved", inputs.Path, "destination", inputs.Destination), nil
}
