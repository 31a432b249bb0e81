package fs_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/fs"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// workspace declares every kind on the folder "work".
func workspace(t *testing.T) *moduletest.App {
	var documents []string
	for name, kind := range map[string]string{
		"read": "File", "write": "FileWrite", "edit": "FileEdit", "list": "DirectoryListing",
		"create": "DirectoryCreation", "snapshot": "TreeSnapshot", "sync": "TreeSync", "remove": "FileRemoval",
		"move": "Move", "copy": "Copy",
	} {
		documents = append(documents, fmt.Sprintf("kind: Filesystem.%s\nmetadata: { name: %s }\ncwd: ./work\n", kind, name))
	}
	return moduletest.New(t, strings.Join(documents, "---\n")+"-- work/a.txt --\none one\n-- work/a/b.txt --\nb\n", fs.Module)
}

func started(t *testing.T) *moduletest.App {
	f := workspace(t)
	f.Start()
	return f
}

// paths returns the paths in a listing or a snapshot.
func paths(result any) (found []string) {
	for _, entry := range result.(*value.Map).Values()[0].([]any) {
		found = append(found, entry.(*value.Map).Text("path"))
	}
	return found
}

func TestWritingAndReading(t *testing.T) {
	f := started(t)
	assert.Equal(t, `{"bytesWritten":2}`, f.JSON("write", "path", "x/y/z", "content", "é", "createParents", true))
	assert.JSONEq(t, `{"content":"é","size":2,"sha256":"4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c"}`, f.JSON("read", "path", filepath.Join(f.Dir, "work/x/y/z")))
	for _, content := range []any{"/2E=", "_2\nE", []byte{255, 'a'}} {
		f.Result("write", "path", "raw", "content", content, "encoding", "base64")
		assert.Equal(t, []any{"/2E=", int64(2)}, f.Call("read", "path", "raw", "encoding", "base64").Values()[:2])
	}
	assert.ErrorContains(t, f.Failure("read", "path", "raw"), "not valid UTF-8")
}

func TestAWriteThatFindsNoRoomKeepsTheOldContent(t *testing.T) {
	f := started(t)
	for _, content := range []string{"the old content", "shorter", ""} {
		f.Result("write", "path", "a.txt", "content", content)
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		_, err := f.Ref("write").Invoke(t.Context(), value.MapOf("path", "a.txt", "content", strings.Repeat("x", 2<<20)))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.ErrorContains(t, err, "too large")
		assert.Equal(t, content, f.Call("read", "path", "a.txt").Text("content"))
	}
}

func TestFailuresNameTheirCauseAndChangeNothing(t *testing.T) {
	f := started(t)
	before := f.JSON("snapshot")
	for want, call := range map[string][]any{
		"'work/nope': no such file or directory (ENOENT)": {"read", "path", "nope"},
		"cannot read 'work/a': is a directory (EISDIR)":   {"read", "path", "a"},
		"cannot write 'work/no/file'":                     {"write", "path", "no/file", "content", ""},
		"illegal base64":                                  {"write", "path", "a.txt", "content", "not base64!", "encoding", "base64"},
		"oldString not found":                             {"edit", "path", "a.txt", "oldString", "two", "newString", ""},
		"matches 2 times":                                 {"edit", "path", "a.txt", "oldString", "one", "newString", ""},
		"(ENOTDIR)":                                       {"list", "path", "a.txt"},
		"already exists (EEXIST)":                         {"create", "path", "a"},
		"cannot remove 'work/a': is a directory":          {"remove", "path", "a"},
		"cannot remove 'work/nope'":                       {"remove", "path", "nope", "recursive", true},
		"cannot write 'work/y'":                           {"sync", "write", moduletest.Parse(t, `[{"path":"x","content":""},{"path":"y","content":"!","encoding":"base64"}]`)},
	} {
		assert.ErrorContains(t, f.Failure(call[0].(string), call[1:]...), want)
	}
	assert.Equal(t, before, f.JSON("snapshot"))
}

func TestParallelEditsLoseNothing(t *testing.T) {
	f := started(t)
	assert.Equal(t, `{"replacements":2}`, f.JSON("edit", "path", "a.txt", "oldString", "one", "newString", "$1", "replaceAll", true))
	var edits sync.WaitGroup
	for range 50 {
		edits.Go(func() { f.Result("edit", "path", "a.txt", "oldString", "\n", "newString", "+\n") })
	}
	edits.Wait()
	assert.Equal(t, "$1 $1"+strings.Repeat("+", 50)+"\n", f.Call("read", "path", "a.txt").Text("content"))
}

func TestTrees(t *testing.T) {
	f := started(t)
	require.NoError(t, os.Symlink("..", filepath.Join(f.Dir, "work/up")))
	assert.Equal(t, []string{"a", "a/b.txt", "a.txt", "up"}, paths(f.Result("list", "recursive", true)))
	assert.JSONEq(t, `{"entries":[{"name":"b.txt","path":"a/b.txt","type":"file","size":2}]}`, f.JSON("list", "path", filepath.Join(f.Dir, "work/a")))
	assert.Equal(t, []string{"a.txt", "a/b.txt"}, paths(f.Result("snapshot")))

	assert.Equal(t, `{"written":1,"deleted":3}`,
		f.JSON("sync", "write", moduletest.Parse(t, `[{"path":"n/new","content":"a"}]`), "delete", []any{"a.txt", "absent", "up"}))
	assert.JSONEq(t, `{"files":[{"path":"n/new","hash":"ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb","size":1}],"missing":[]}`,
		f.JSON("snapshot", "exclude", []any{"a"}))

	assert.Equal(t, `{"created":true}`, f.JSON("create", "path", "p/q", "createParents", true))
	assert.Equal(t, `{"created":false}`, f.JSON("create", "path", "p/q", "createParents", true))
	f.Result("remove", "path", "p", "recursive", true)
	assert.Equal(t, []string{"a", "n"}, paths(f.Result("list")))
}

func TestAHugeFileIsRefused(t *testing.T) {
	f := started(t)
	require.NoError(t, os.Truncate(filepath.Join(f.Dir, "work/a.txt"), value.MaxBytes+1))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Failure("read", "path", "a.txt")))
}

type readOnly struct{ kernel.Disk }

func (readOnly) Locate(string) (string, error) { return "", errors.New("refused by the host") }

func TestEveryChangeAsksTheHost(t *testing.T) {
	f := workspace(t)
	f.Host.Disk = readOnly{f.Host.Disk}
	f.Start()
	before := f.JSON("snapshot")
	for name, inputs := range map[string][]any{
		"write":  {"path", "a.txt", "content", ""},
		"edit":   {"path", "a.txt", "oldString", " ", "newString", ""},
		"create": {"path", "new"},
		"remove": {"path", "a.txt"},
		"sync":   {"delete", []any{"a"}},
	} {
		assert.ErrorContains(t, f.Failure(name, inputs...), "refused by the host")
	}
	assert.Equal(t, before, f.JSON("snapshot"))
}
