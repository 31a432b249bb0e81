package fs_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	files "github.com/telo-operator/telo-operator/internal/modules/fs"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// tree returns every path in the workspace, hidden ones too.
func tree(f *moduletest.App) string {
	return strings.Join(paths(f.Result("list", "recursive", true, "limit", 100.0)), " ")
}

func TestMovingAndCopying(t *testing.T) {
	f := started(t)
	require.NoError(t, os.Chmod(filepath.Join(f.Dir, "work/a/b.txt"), 0o700))
	assert.Equal(t, `{"copied":"a","destination":"x/y","files":1}`, f.JSON("copy", "path", "a", "destination", "x/y"))
	assert.Equal(t, `{"copied":"a.txt","destination":"x/c","files":1}`, f.JSON("copy", "path", "a.txt", "destination", "x/c"))
	assert.Equal(t, `{"moved":"a.txt","destination":"a/m/n"}`, f.JSON("move", "path", "a.txt", "destination", "a/m/n"))
	f.Result("move", "path", "a", "destination", "ab")
	assert.Equal(t, "ab ab/b.txt ab/m ab/m/n x x/c x/y x/y/b.txt", tree(f))
	assert.Equal(t, "one one\n", f.Call("read", "path", "x/c").Text("content"))
	copied, err := os.Stat(filepath.Join(f.Dir, "work/x/y/b.txt"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), copied.Mode())
}

func TestARefusedTransferChangesNothing(t *testing.T) {
	f := started(t)
	require.NoError(t, os.Symlink("a", filepath.Join(f.Dir, "work/link")))
	before := tree(f)
	for _, verb := range []string{"move", "copy"} {
		itself := "ERR_" + strings.ToUpper(verb) + "_INTO_ITSELF"
		for pair, code := range map[[2]string]string{
			{"gone", "new/b"}: "ERR_PATH_NOT_FOUND", {"a.txt/b", "new/b"}: "ERR_PATH_NOT_FOUND",
			{"a.txt", "a/b.txt"}: "ERR_PATH_EXISTS", {"a.txt", "a"}: "ERR_PATH_EXISTS", {"a", "link"}: "ERR_PATH_EXISTS",
			{"a", "a"}: itself, {"a", "a/new/b"}: itself, {"a", "link/new/b"}: itself,
			{"a.txt", "new/" + strings.Repeat("x", 300)}: fault.Internal,
		} {
			assert.Equal(t, code, fault.CodeOf(f.Failure(verb, "path", pair[0], "destination", pair[1])), pair)
		}
	}
	for _, source := range []string{".", "link"} {
		refused := fault.From(f.Failure("copy", "path", source, "destination", "../other"))
		assert.Equal(t, "ERR_COPY_UNSUPPORTED_ENTRY", refused.Code)
		assert.Equal(t, "work/link", refused.Data.(*value.Map).Text("path"))
	}
	assert.NoFileExists(t, filepath.Join(f.Dir, "other"))
	assert.Equal(t, before, tree(f))
}

func TestAStreamReplacesAFileOnlyOnceItIsComplete(t *testing.T) {
	f := started(t)
	before := tree(f)
	for _, path := range []string{"a.txt", "new/folder/file"} {
		endless := moduletest.Repeat([]byte("abc"), 1<<40)
		large := fault.From(f.Failure("write", "path", path, "content", endless.Stream, "maxBytes", 10.0, "createParents", true))
		assert.Equal(t, "ERR_FILE_TOO_LARGE", large.Code)
		assert.False(t, large.Data.(*value.Map).Has("size"))
		assert.True(t, endless.Closed.Load())
		cut := moduletest.Feed([]byte("abc"), fault.Throw("ERR_CUT", "cut off")).Stream
		assert.Equal(t, "ERR_CUT", fault.CodeOf(f.Failure("write", "path", path, "content", cut, "createParents", true)))
	}
	assert.ErrorContains(t, f.Failure("write", "path", "a", "content", value.StreamOf()), "EISDIR")
	assert.ErrorContains(t, f.Failure("write", "path", "gone/b", "content", moduletest.Feed(errors.New("unread")).Stream), "ENOENT")
	require.Error(t, f.Failure("write", "path", "a.txt", "content", 7.0))
	assert.Equal(t, before, tree(f))
	assert.Equal(t, "one one\n", f.Call("read", "path", "a.txt").Text("content"))

	require.NoError(t, os.Symlink("a.txt", filepath.Join(f.Dir, "work/link")))
	assert.Equal(t, `{"bytesWritten":6}`, f.JSON("write", "path", "link", "content", moduletest.Repeat([]byte("abc"), 2).Stream, "maxBytes", 6.0))
	assert.Equal(t, "abcabc", f.Call("read", "path", "a.txt").Text("content"))
	written, err := os.Stat(filepath.Join(f.Dir, "work/a.txt"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), written.Mode())
}

func TestMaxBytes(t *testing.T) {
	f := started(t)
	for _, err := range []error{f.Failure("read", "path", "a.txt", "maxBytes", 7.0), f.Failure("write", "path", "a.txt", "content", "12345678", "maxBytes", 7.0)} {
		assert.Equal(t, "ERR_FILE_TOO_LARGE", fault.CodeOf(err))
		assert.Equal(t, value.MapOf("path", "work/a.txt", "maxBytes", int64(7), "size", int64(8)), fault.From(err).Data)
	}
	assert.Equal(t, "one one\n", f.Call("read", "path", "a.txt", "maxBytes", 8.0).Text("content"))
}

func TestPagesOfAListingAddUp(t *testing.T) {
	f := started(t)
	for _, path := range []string{"a/c/d", "a-z/e", "a/skip/f", "b"} {
		f.Result("write", "path", path, "content", "", "createParents", true)
	}
	for limit := 1.0; limit < 10; limit++ {
		var all []string
		for cursor, more := "", true; more; {
			page := f.Call("list", "recursive", true, "exclude", []any{"skip"}, "limit", limit, "cursor", cursor)
			require.NotEmpty(t, paths(page))
			all, cursor, more = append(all, paths(page)...), page.Text("nextCursor"), page.Has("nextCursor")
		}
		assert.Equal(t, "a a-z a-z/e a.txt a/b.txt a/c a/c/d b", strings.Join(all, " "))
	}
}

func TestASnapshotOfSeveralPaths(t *testing.T) {
	f := started(t)
	require.NoError(t, os.Symlink("a", filepath.Join(f.Dir, "work/link")))
	snapshot := f.Call("snapshot", "paths", []any{"a/b.txt", "./gone", "a", "link", "a.txt"}, "exclude", []any{"a.txt"})
	assert.Equal(t, []string{"a.txt", "a/b.txt"}, paths(snapshot))
	assert.Equal(t, []any{"./gone"}, snapshot.At("missing"))
	assert.Equal(t, f.Call("read", "path", "a.txt").At("sha256"), snapshot.List("files")[0].(*value.Map).At("hash"))
	assert.Equal(t, `{"files":[],"missing":[]}`, f.JSON("snapshot", "paths", []any{}))
}

func TestWhatThePinChanges(t *testing.T) {
	for _, test := range []struct {
		version, order string
		rich, typed    bool
	}{{"0.9.4", "d/a d/a/b d/a.txt", false, false}, {"", "d/a d/a/b d/a.txt", true, false}, {"0.16.0", "d/a d/a.txt d/a/b", true, true}} {
		f := moduletest.Pinned(t, test.version, "kind: Filesystem.File\nmetadata: { name: read }\n---\nkind: Filesystem.DirectoryListing\nmetadata: { name: list }\n"+
			"---\nkind: Filesystem.TreeSnapshot\nmetadata: { name: snapshot }\n-- d/a.txt --\n-- d/a/b --\n", files.Module).Boot()
		assert.Equal(t, test.order, strings.Join(paths(f.Result("list", "path", "d", "recursive", true)), " "))
		assert.Equal(t, test.rich, f.Call("read", "path", "d/a.txt").Has("sha256"))
		assert.Equal(t, test.rich, f.Call("snapshot", "path", "d").Has("missing"))
		relative := moduletest.Pinned(t, test.version, "kind: Filesystem.File\nmetadata: { name: read }\ncwd: ./d", files.Module)
		assert.Equal(t, test.typed, relative.Refusal() != nil)
	}
}
