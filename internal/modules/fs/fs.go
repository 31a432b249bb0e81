// Package fs reads and writes the files that the host's disk allows.
package fs

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "fs".
var Module = kernel.Module{
	Name:     "fs",
	Versions: "<0.17.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"File":              controller(folder.read),
		"FileWrite":         controller(folder.write),
		"FileEdit":          controller(folder.edit),
		"DirectoryListing":  controller(folder.list),
		"DirectoryCreation": controller(folder.create),
		"TreeSnapshot":      controller(folder.snapshot),
		"TreeSync":          controller(folder.sync),
		"FileRemoval":       controller(folder.remove),
		"Move":              controller(folder.move),
		"Copy":              controller(folder.copy),
	},
}

// folder is where a resource's relative paths start.
type folder struct {
	resource *kernel.Resource
	disk     kernel.Disk
	cwd      string
	locks    *locks
	// terse leaves out the fields of results that the pinned version lacks.
	terse, sortsByPath bool
}

// locks keeps an application's parallel calls from losing an edit or reading half a write.
type locks [16]sync.RWMutex

func (l *locks) of(name string) *sync.RWMutex {
	// The base name is the same however a path to the file is spelled.
	return &l[crc32.ChecksumIEEE([]byte(filepath.Base(name)))%uint32(len(l))]
}

func controller[In any](operation func(folder, context.Context, In) (any, error)) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		f := folder{
			resource:    r,
			disk:        r.Host().Disk,
			cwd:         filepath.Clean(r.Config().Text("cwd")),
			locks:       kernel.Shared(r, func() *locks { return new(locks) }),
			terse:       r.Predates(richerResults),
			sortsByPath: r.Follows(richerResults),
		}
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) { return operation(f, ctx, inputs) }), nil
	}
}

// resolve returns the name by which the host's disk knows a path.
func (f folder) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.cwd, path)
}

// relative is the inverse of resolve.
func (f folder) relative(name string) string {
	path, err := filepath.Rel(f.cwd, name)
	if err != nil {
		// One is absolute and the other is not. Only the disk knows the working folder.
		cwd, _ := f.disk.Locate(f.cwd)
		located, _ := f.disk.Locate(name)
		if path, err = filepath.Rel(cwd, located); err != nil || cwd == "" {
			path = name
		}
	}
	return filepath.ToSlash(path)
}

// failed words an error with the path as the application knows it, and the code that manifests match on.
func failed(action, name string, err error) error {
	if err == nil {
		return nil
	}
	if located, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = located.Err
	}
	if renamed, hasPaths := errors.AsType[*os.LinkError](err); hasPaths {
		err = renamed.Err
	}
	code := codeOf(err)
	if code == "" {
		return fmt.Errorf("cannot %s '%s': %w", action, name, err)
	}
	if code == "EEXIST" {
		err = fs.ErrExist // It says "already exists", as Telo does.
	}
	return fmt.Errorf("cannot %s '%s': %w (%s)", action, name, err, code)
}

func codeOf(err error) string {
	for _, known := range []struct {
		err  error
		code string
	}{
		{fs.ErrNotExist, "ENOENT"}, {syscall.EPERM, "EPERM"}, {fs.ErrPermission, "EACCES"},
		{syscall.ENOTEMPTY, "ENOTEMPTY"}, {fs.ErrExist, "EEXIST"}, {syscall.EISDIR, "EISDIR"},
		{syscall.ENOTDIR, "ENOTDIR"}, {syscall.ENOSPC, "ENOSPC"}, {syscall.EROFS, "EROFS"},
		{syscall.ELOOP, "ELOOP"}, {syscall.ENAMETOOLONG, "ENAMETOOLONG"},
	} {
		if errors.Is(err, known.err) {
			return known.code
		}
	}
	return ""
}
