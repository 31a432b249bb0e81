package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func write(t *testing.T, d kernel.Disk, name, content string) string {
	located, err := d.Locate(name)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(located, []byte(content), 0o600))
	return located
}

func content(t *testing.T, d kernel.Disk, name string) string {
	data, err := fs.ReadFile(d, name)
	require.NoError(t, err)
	return string(data)
}

func TestWrittenFilesAppearBesideThoseOfTheSpec(t *testing.T) {
	c, app := newConfiner(t, Options{Location: "v1", Files: t.TempDir()}), newBoot(t, "shop")
	located := write(t, open(t, c, app).Disk, "./site/report.txt", "written")

	rebooted := open(t, c, app).Disk
	assert.Equal(t, "page", content(t, rebooted, "site/index.html"))
	assert.Equal(t, "written", content(t, rebooted, "site/report.txt"))
	assert.Equal(t, "written", content(t, rebooted, located))
	names, err := fs.Glob(rebooted, "*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"site/index.html", "site/report.txt"}, names)

	_, err = rebooted.Locate("site/index.html")
	require.ErrorIs(t, err, errBundled)
}

func TestNoPathLeavesTheApplicationsFolder(t *testing.T) {
	c, app := newConfiner(t, Options{Location: "v1", Files: t.TempDir()}), newBoot(t, "shop")
	theirs := write(t, open(t, c, newBoot(t, "other")).Disk, "theirs", "private")
	d := open(t, c, app).Disk
	mine := write(t, d, "mine", "")
	require.NoError(t, os.Symlink(filepath.Dir(theirs), filepath.Join(filepath.Dir(mine), "link")))

	for _, name := range []string{theirs, "../other/theirs", "site/../../other/theirs", "link/theirs", "..", "mine\x00"} {
		_, err := d.Open(name)
		assert.Error(t, err, name)
		_, err = d.Locate(name)
		assert.ErrorIs(t, err, fs.ErrPermission, name)
	}
}

func TestAnApplicationThatHasFilesRefusesToBootWithoutThem(t *testing.T) {
	app := newBoot(t, "shop")
	write(t, open(t, newConfiner(t, Options{Files: t.TempDir(), Location: "pvc/data/v1"}), app).Disk, "shop.db", "orders")
	assert.Equal(t, "pvc/data/v1/shop", app.FilesAt)

	for _, options := range []Options{{}, {Files: t.TempDir(), Location: "pvc/data/v1"}} {
		_, err := newConfiner(t, options).Open(*app)
		assert.Equal(t, StateMissing, fault.CodeOf(err))
		require.ErrorContains(t, err, "kubectl annotate telo shop -n team telo.run/has-files-")
	}
}

func TestFilesDoNotMoveToAnotherClaimUnasked(t *testing.T) {
	other, app := newConfiner(t, Options{Files: t.TempDir(), Location: "pvc/other/v1"}), newBoot(t, "shop")
	write(t, open(t, other, app).Disk, "shop.db", "an old copy")

	app.FilesAt = "pvc/data/v1/shop"
	_, err := other.Open(*app)
	require.ErrorContains(t, err, "kubectl annotate telo shop -n team --overwrite telo.run/has-files=pvc/other/v1/shop; or start")
}

func TestRemovingTheWorkingFolderIsNoLoss(t *testing.T) {
	c, app := newConfiner(t, Options{Location: "v1", Files: t.TempDir()}), newBoot(t, "shop")
	everything, err := open(t, c, app).Disk.Locate(".")
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(everything))

	rebooted := open(t, c, app).Disk
	write(t, rebooted, "again", "written")
	assert.Equal(t, "written", content(t, rebooted, "again"))
}

func TestAnAbsolutePathReachesTheWorkingFolderAndNoMore(t *testing.T) {
	for name, options := range map[string]Options{"with state": {Location: "v1", Files: t.TempDir()}, "without": {}} {
		t.Run(name, func(t *testing.T) {
			host := open(t, newConfiner(t, options), newBoot(t, "shop"))
			require.True(t, filepath.IsAbs(host.WorkDir))
			assert.Equal(t, "page", content(t, host.Disk, filepath.Join(host.WorkDir, "site/index.html")))

			beside := filepath.Join(t.TempDir(), "private")
			require.NoError(t, os.WriteFile(beside, nil, 0o600))
			for _, outside := range []string{beside, filepath.Dir(host.WorkDir), host.WorkDir + "/../other", host.WorkDir + "2/file"} {
				_, err := host.Disk.Open(outside)
				assert.ErrorIs(t, err, fs.ErrPermission, outside)
				_, err = host.Disk.Locate(outside)
				assert.ErrorIs(t, err, fs.ErrPermission, outside)
			}
		})
	}
}
