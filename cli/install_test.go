package cli_test

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"
)

// checkoutFile is a file by its path from the root of the repository.
type checkoutFile string

func (f checkoutFile) Path() string                 { return string(f) }
func (f checkoutFile) Lstat() (fs.FileInfo, error)  { return os.Lstat(string(f)) }
func (f checkoutFile) Open() (io.ReadCloser, error) { return os.Open(string(f)) }

// `go install` builds from a zip of the repository, which refuses some files and leaves out others.
func TestTheCommandsInstallWithoutACheckout(t *testing.T) {
	t.Chdir("..")
	text, err := os.ReadFile("go.mod")
	require.NoError(t, err)
	module, err := modfile.Parse("go.mod", text, nil)
	require.NoError(t, err)
	assert.Empty(t, module.Replace, "go install refuses a module with these")
	assert.Empty(t, module.Exclude, "go install refuses a module with these")

	if _, err := os.Stat(".git"); err != nil {
		t.Skip("the rest needs a checkout")
	}
	listed, err := exec.CommandContext(t.Context(), "git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	require.NoError(t, err)
	var files []zip.File
	for name := range strings.SplitSeq(string(listed), "\x00") {
		if _, err := os.Lstat(name); err == nil {
			files = append(files, checkoutFile(name))
		}
	}
	zipped, err := zip.CheckFiles(files)
	require.NoError(t, err)

	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{end}}`
	built, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", ownFiles, "./cmd/telo", "./cmd/kubectl-telo").Output()
	require.NoError(t, err)
	require.Contains(t, string(built), "/internal/scaffold/project/.gitignore.tmpl\n")
	for name := range strings.FieldsFuncSeq(string(built), func(r rune) bool { return r == '\n' }) {
		name, err := filepath.Rel(module.Module.Mod.Path, name)
		require.NoError(t, err)
		assert.True(t, slices.Contains(zipped.Valid, name), "%s would be missing from the module", name)
	}
}

func TestTeloLinksNothingOfKubernetes(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "/internal/command\n")
	assert.NotContains(t, string(linked), "k8s.io/")
}
