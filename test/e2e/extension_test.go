//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// buildExtension builds examples/extension as a Go module of its own, which can import nothing internal.
func buildExtension(t *testing.T) (telo string) {
	const project = "github.com/telo-operator/telo-operator"
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(projectPath("examples/extension"))))
	// With the project's checksums, the build asks no server for any.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.sum"), []byte(readFile(t, projectPath("go.sum"))), 0o600))
	for _, args := range [][]string{
		{"mod", "init", "example.com/telo"},
		{"mod", "edit", "-require", project + "@v0.0.0", "-replace", project + "=" + testenv.Root()},
		{"build", "-mod=mod", "-buildvcs=false"},
	} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		require.NoError(t, err, "go %s: %s", args, output)
	}
	return filepath.Join(dir, "telo")
}

func TestAnOutsideModuleRunsUnderTheStockManager(t *testing.T) {
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/extension/application.yaml"))
	stock := cluster.StartManager(t)
	assert.Contains(t, team.await("slugs", v1alpha1.StalledCondition).Status.Conditions[0].Message, "slug")
	stock.Stop()

	cluster.StartManagerBeside(t, buildExtension(t))
	url := team.url("slugs") + "/slug/"
	assert.Equal(t, "crème-brûlée-for-2", team.get(url+"Crème%20Brûlée,%20for%202!"))
	_, err := testenv.Get(t.Context(), url+"---")
	assert.ErrorContains(t, err, "422")
}
