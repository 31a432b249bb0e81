package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

func TestBadPathsInTheSpecAreNamed(t *testing.T) {
	for path, message := range map[string]string{
		"../up": "leaves", "/etc/name": "leaves", "a/../../up": "leaves",
		"": "not that of a file", "folder/": "not that of a file", `lib\a.yaml`: "not that of a file",
		"./telo.yaml": "twice", "telo.yaml/below": "both a file and",
	} {
		_, err := NewFiles(map[string][]byte{"telo.yaml": nil, path: nil})
		assert.ErrorContains(t, err, message, path)
	}
}

func TestWrittenFilesAppearBesideThoseOfTheSpec(t *testing.T) {
	c, app := newConfiner(t, Options{StateDir: t.TempDir()}), newApp(t)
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
	c, app := newConfiner(t, Options{StateDir: t.TempDir()}), newApp(t)
	theirs := write(t, open(t, c, cluster.Application(t, app.GetNamespace(), "other")).Disk, "theirs", "private")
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
	app := newApp(t)
	write(t, open(t, newConfiner(t, Options{StateDir: t.TempDir()}), app).Disk, "shop.db", "orders")

	for _, options := range []Options{{}, {StateDir: t.TempDir()}} {
		_, err := tryOpen(t, newConfiner(t, options), app)
		assert.Equal(t, StateMissing, fault.CodeOf(err))
		require.ErrorContains(t, err, "kubectl annotate telo shop -n "+app.GetNamespace()+" telo.run/has-files-")
	}
	cluster.Kubectl(t, "annotate", "telo", "shop", "-n", app.GetNamespace(), "telo.run/has-files-")
	open(t, newConfiner(t, Options{}), app)
}

func TestRemovingTheWorkingFolderIsNoLoss(t *testing.T) {
	c, app := newConfiner(t, Options{StateDir: t.TempDir()}), newApp(t)
	everything, err := open(t, c, app).Disk.Locate(".")
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(everything))

	rebooted := open(t, c, app).Disk
	write(t, rebooted, "again", "written")
	assert.Equal(t, "written", content(t, rebooted, "again"))
}

func TestFilesOutliveTheApplicationButNotItsNamespace(t *testing.T) {
	c, app := newConfiner(t, Options{StateDir: t.TempDir()}), newApp(t)
	write(t, open(t, c, app).Disk, "shop.db", "orders")
	require.NoError(t, cluster.Client.Delete(t.Context(), app))
	app = cluster.Application(t, app.GetNamespace(), "shop")
	assert.Equal(t, "orders", content(t, open(t, c, app).Disk, "shop.db"))

	require.NoError(t, cluster.Client.Delete(t.Context(), app))
	namespace := &corev1.Namespace{}
	namespace.Name = app.GetNamespace()
	require.NoError(t, cluster.Client.Delete(t.Context(), namespace))
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace))
	namespace.Spec.Finalizers = nil
	require.NoError(t, cluster.Client.SubResource("finalize").Update(t.Context(), namespace))
	cluster.Kubectl(t, "create", "namespace", namespace.Name)

	_, err := open(t, c, cluster.Application(t, namespace.Name, "shop")).Disk.Open("shop.db")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
