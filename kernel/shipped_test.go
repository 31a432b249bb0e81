package kernel_test

import (
	"context"
	"io"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func TestTheDiskServesWhatAModulePathNamesInABundleAndNoMore(t *testing.T) {
	var disk kernel.Disk
	var folder string
	keep := func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		disk, folder = r.Host().Disk, r.Config().Text("tag")
		return kernel.NoInit{}, nil
	}
	rt := kernel.NewRuntime(kernel.Module{Name: "probe", Manifest: probeManifest, Controllers: map[string]kernel.Controller{"Thing": keep}})
	files := fstest.MapFS{
		"telo.yaml":  {Data: []byte(bareApplication + "imports: { P: builtin:probe }\n" + things("a") + "tag: !module-path data")},
		"data/a.txt": {Data: []byte("shipped")},
	}
	app, err := rt.New(rt.Compile(t.Context(), manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: "telo.yaml"}, kernel.Host{}), kernel.Host{})
	require.NoError(t, err)
	_, err = app.Run(t.Context())
	require.NoError(t, err)

	file, err := disk.Open(folder + "/a.txt")
	require.NoError(t, err)
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "shipped", string(content))
	_, err = disk.Open(folder + "/../telo.yaml")
	assert.Error(t, err)
	_, err = disk.Locate(folder + "/a.txt")
	assert.ErrorIs(t, err, fs.ErrPermission)
}
