package blobfs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/blob/blobtest"
	"github.com/telo-operator/telo-operator/internal/modules/blobfs"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// fileOfABC is the file of the key "abc".
const fileOfABC = "ba/78/16bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func newApp(t *testing.T) (_ blobtest.App, root string) {
	root = filepath.Join(t.TempDir(), "not", "yet")
	return blobtest.New(t, blobfs.Module, "kind: BlobFs.Store\nroot: "+root), root
}

func write(t *testing.T, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
}

func TestItIsAStoreThatLeavesNothingStaged(t *testing.T) {
	blobtest.Run(t, func(t *testing.T) blobtest.App {
		a, root := newApp(t)
		a.Boot()
		t.Cleanup(func() {
			staged, err := os.ReadDir(filepath.Join(root, ".tmp"))
			assert.NoError(t, err)
			assert.Empty(t, staged)
		})
		return a
	})
}

func TestFormat1IsWrittenAndRead(t *testing.T) {
	a, root := newApp(t)
	a.Boot()
	file := filepath.Join(root, fileOfABC)
	require.NoError(t, a.Put("abc", []byte("one\ntwo")))
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, []string{`{"v":1,"key":"abc","contentType":"text/plain"}`, "one", "two"}, strings.Split(string(written), "\n"))

	for recorded, reported := range map[string]string{"Text/HTML; charset=utf-8": "text/html", "nonsense": "application/octet-stream"} {
		write(t, file, `{"v":1,"key":"abc","contentType":"`+recorded+"\"}\n\nhi")
		assert.JSONEq(t, `{"size":3,"contentType":"`+reported+`"}`, a.JSON("head", "key", "abc"))
		assert.Equal(t, "\nhi", a.Content("abc"))
	}
	for content, complaint := range map[string]string{
		"":                               "header",
		"plain\ntext":                    "header",
		strings.Repeat("x", 5000) + "\n": "header",
		`{"v":2,"key":"abc"}` + "\n":     "has format 2",
		`{"v":1,"key":"other"}` + "\n":   `holds the blob "other"`,
	} {
		write(t, file, content)
		assert.ErrorContains(t, a.Failure("get", "key", "abc"), complaint)
	}
}

func TestOnlyAbandonedUploadsAreSwept(t *testing.T) {
	a, root := newApp(t)
	staged := func(name string, age time.Duration) string {
		name = filepath.Join(root, ".tmp", name)
		write(t, name, "half")
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
		return name
	}
	abandoned, slow, foreign := staged(strings.Repeat("a", 32), 25*time.Hour), staged(strings.Repeat("b", 32), 23*time.Hour), staged("notes", 99*time.Hour)
	a.Boot()
	require.NoError(t, a.Put("k", []byte("x")))
	assert.NoFileExists(t, abandoned)
	assert.FileExists(t, slow)
	assert.FileExists(t, foreign)
}

// countingDisk counts the files that are open.
type countingDisk struct {
	kernel.Disk
	open atomic.Int64
}

type countedFile struct {
	fs.File
	disk *countingDisk
}

func (d *countingDisk) Open(name string) (fs.File, error) {
	file, err := d.Disk.Open(name)
	if err != nil {
		return nil, err
	}
	d.open.Add(1)
	return countedFile{file, d}, nil
}

func (f countedFile) Close() error {
	f.disk.open.Add(-1)
	return f.File.Close()
}

func TestAFileIsOpenFromTheFirstReadUntilTheStreamOrItsCallEnds(t *testing.T) {
	a, _ := newApp(t)
	disk := &countingDisk{Disk: a.Host.Disk}
	a.Host.Disk = disk
	a.Boot()
	require.NoError(t, a.Put("k", make([]byte, 100_000)))
	begin := func(t *testing.T) *value.Stream {
		result, err := a.Ref("get").Invoke(t.Context(), value.MapOf("key", "k"))
		require.NoError(t, err)
		assert.Zero(t, disk.open.Load())
		stream := result.(*value.Map).At("output").(*value.Stream)
		_, err = stream.Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, int64(1), disk.open.Load())
		return stream
	}
	isClosed := func() bool { return disk.open.Load() == 0 }

	begin(t).Close()
	require.Eventually(t, isClosed, time.Minute, time.Millisecond)
	t.Run("a call that drops its stream", func(t *testing.T) { begin(t) })
	require.Eventually(t, isClosed, time.Minute, time.Millisecond)
}
