package kernel

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// shippedDisk lays the files that `!module-path` names over the host's disk. They come with the manifests,
// as from a ConfigMap or a fetched library, so they may exist on no real disk. They are read-only.
type shippedDisk struct {
	Disk
	program *program.Program
}

func withShippedFiles(disk Disk, compiled *program.Program) Disk {
	if slices.ContainsFunc(compiled.Shipped, func(file manifest.Source) bool { return !file.Bundle.Rooted }) {
		return shippedDisk{Disk: disk, program: compiled}
	}
	return disk
}

func (d shippedDisk) Open(name string) (fs.File, error) {
	if file, shipped := d.program.ShippedFile(name); shipped {
		return file.Bundle.Files.Open(file.Path)
	}
	return d.Disk.Open(name)
}

func (d shippedDisk) Stat(name string) (fs.FileInfo, error) {
	if file, shipped := d.program.ShippedFile(name); shipped {
		return fs.Stat(file.Bundle.Files, file.Path)
	}
	return fs.Stat(d.Disk, name)
}

func (d shippedDisk) Lstat(name string) (fs.FileInfo, error) {
	if file, shipped := d.program.ShippedFile(name); shipped {
		return fs.Lstat(file.Bundle.Files, file.Path)
	}
	return fs.Lstat(d.Disk, name)
}

func (d shippedDisk) ReadLink(name string) (string, error) {
	if file, shipped := d.program.ShippedFile(name); shipped {
		return fs.ReadLink(file.Bundle.Files, file.Path)
	}
	return fs.ReadLink(d.Disk, name)
}

func (d shippedDisk) Locate(name string) (string, error) {
	if file, shipped := d.program.ShippedFile(name); shipped && !file.Bundle.Rooted {
		return "", fmt.Errorf("cannot write %s, which came with the manifests: %w", file, fs.ErrPermission)
	}
	return d.Disk.Locate(name)
}
