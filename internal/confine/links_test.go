package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDiskTellsOfLinks(t *testing.T) {
	d := open(t, newConfiner(t, Options{Location: "v1", Files: t.TempDir()}), newBoot(t, "shop")).Disk
	link := filepath.Join(filepath.Dir(write(t, d, "shop.db", "orders")), "link")
	require.NoError(t, os.Symlink("shop.db", link))

	for name, mode := range map[string]fs.FileMode{link: fs.ModeSymlink, "shop.db": 0, "site": fs.ModeDir, "site/index.html": 0} {
		info, err := fs.Lstat(d, name)
		require.NoError(t, err, name)
		assert.Equal(t, mode, info.Mode().Type(), name)
	}
	target, err := fs.ReadLink(d, link)
	require.NoError(t, err)
	assert.Equal(t, "shop.db", target)
	_, err = fs.Lstat(d, "../other")
	assert.ErrorIs(t, err, fs.ErrPermission)
}
