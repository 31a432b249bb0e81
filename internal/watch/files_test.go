package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
)

func write(name, text string) error { return os.WriteFile(name, []byte(text), 0o600) }

func TestEveryWayOfSavingIsSeenOnce(t *testing.T) {
	// As in a mounted ConfigMap, the file is a link that leads through a link to a folder.
	const file = "v1/telo.yaml"
	for name, steps := range map[string]func(old time.Time) []error{
		"in place":    func(time.Time) []error { return []error{write(file, "new")} },
		"rename over": func(time.Time) []error { return []error{write("next", "new"), os.Rename("next", file)} },
		"delete":      func(time.Time) []error { return []error{os.Remove(file)} },
		"delete and create": func(time.Time) []error {
			return []error{os.Remove(file), write(file, "new")}
		},
		"within one tick of the clock": func(old time.Time) []error {
			return []error{write(file, "new"), os.Chtimes(file, old, old)}
		},
		"swap a link": func(old time.Time) []error {
			return []error{
				os.Mkdir("v2", 0o700), write("v2/telo.yaml", "new"), os.Chtimes("v2/telo.yaml", old, old),
				os.Symlink("v2", "next"), os.Rename("next", "..data"),
			}
		},
		"replace the folder": func(time.Time) []error {
			return []error{os.RemoveAll("v1"), os.Mkdir("v1", 0o700), write(file, "new")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			t.Chdir(folder)
			// A time ahead keeps the file recent, however slow the test is.
			old := time.Now().Add(time.Hour)
			for _, err := range []error{
				os.Mkdir("v1", 0o700), write(file, "old"), os.Chtimes(file, old, old), os.Symlink("v1", "..data"), os.Symlink("..data/telo.yaml", "telo.yaml"),
			} {
				require.NoError(t, err)
			}
			files, path := newFiles(), filepath.Join(folder, "telo.yaml")
			_, err := fs.ReadFile(files, path[1:])
			require.NoError(t, err)
			require.Empty(t, files.poll().files)

			for _, err := range steps(old) {
				require.NoError(t, err)
			}
			assert.Equal(t, []string{path}, files.poll().files)
			assert.Empty(t, files.poll().files)
		})
	}
}

func TestWhatIsMissingIsFollowedAndWhatIsUnreadIsNot(t *testing.T) {
	folder, files := t.TempDir(), newFiles()
	t.Chdir(folder)
	missing := filepath.Join(folder, "lib/telo.yaml")
	_, err := files.Open(missing[1:])
	require.ErrorIs(t, err, fs.ErrNotExist)
	for _, err := range []error{os.Mkdir("lib", 0o700), write(missing, ""), write("unread.txt", "")} {
		require.NoError(t, err)
	}
	assert.Equal(t, changes{files: []string{missing}}, files.poll())
}

func TestAWrittenFileIsKnownThroughALinkToItsFolder(t *testing.T) {
	folder, all := t.TempDir(), &written{}
	require.NoError(t, os.Symlink(".", filepath.Join(folder, "here")))
	_, err := notingDisk{Disk: local.Host(folder, nil).Disk, written: all}.Locate("here/count.txt")
	require.NoError(t, err)
	assert.True(t, all.has(filepath.Join(folder, "count.txt")))
	assert.False(t, all.has(filepath.Join(folder, "telo.yaml")))
}
