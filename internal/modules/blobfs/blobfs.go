// Package blobfs is a store of blobs in a folder.
package blobfs

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/telo-operator/telo-operator/internal/modules/blob"
	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/internal/modules/internal/folder"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
)

//go:embed telo.yaml
var manifest string

// Module is the module "blob-fs".
var Module = kernel.Module{
	Name:        "blob-fs",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

type store struct {
	kernel.NoInit
	disk    kernel.Disk
	root    string
	staging *staging
}

func newStore(_ context.Context, r *kernel.Resource, config struct{ Root string }) (kernel.Instance, error) {
	return store{disk: r.Host().Disk, root: config.Root, staging: &staging{r: r, folder: filepath.Join(config.Root, stagingFolder)}}, nil
}

func (s store) pathOf(key string) string { return filepath.Join(s.root, fileOf(key)) }

func (s store) Put(ctx context.Context, key, contentType string, content io.Reader) error {
	if err := expr.Spend(ctx, 0, flow.ChunkSize); err != nil {
		return err
	}
	located, err := s.disk.Locate(s.pathOf(key))
	if err != nil {
		return err
	}
	staged, err := s.staging.create()
	if err != nil {
		return err
	}
	// After the rename there is nothing to remove, and what cannot be removed is swept later.
	defer os.Remove(staged.Name())
	if err := errors.Join(writeBlob(staged, key, contentType, content), staged.Close()); err != nil {
		return err
	}
	if err := folder.Make(filepath.Dir(located)); err != nil {
		return err
	}
	if err := os.Rename(staged.Name(), located); err != nil {
		return err
	}
	return folder.Sync(filepath.Dir(located))
}

func (s store) Head(ctx context.Context, key string) (blob.Info, error) {
	content, info, err := s.Open(ctx, key)
	if err != nil {
		return blob.Info{}, err
	}
	return info, content.Close()
}

func (s store) Open(_ context.Context, key string) (io.ReadCloser, blob.Info, error) {
	file, err := s.disk.Open(s.pathOf(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, blob.Info{}, blob.ErrNotFound
	} else if err != nil {
		return nil, blob.Info{}, err
	}
	content, info, err := readBlob(file, key)
	if err != nil {
		_ = file.Close()
		return nil, blob.Info{}, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, info, nil
}

func (s store) Delete(_ context.Context, key string) error {
	located, err := s.disk.Locate(s.pathOf(key))
	if err != nil {
		return err
	}
	if err := os.Remove(located); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return folder.Sync(filepath.Dir(located))
}
