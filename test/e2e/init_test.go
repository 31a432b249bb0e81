//go:build e2e

package e2e

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/scaffold"
)

func TestANewProjectDeploysKeepsItsDataAndRollsOutAnEdit(t *testing.T) {
	state, project := t.TempDir(), filepath.Join(t.TempDir(), "notes")
	manager := cluster.StartManager(t, "--state-dir", state)
	team := newTenant(t)
	_, err := scaffold.Create(project)
	require.NoError(t, err)

	team.kubectl("apply", "-k", project)
	response, err := http.Post(team.url("notes")+"/notes", "application/json", strings.NewReader(`{"text":"kept"}`))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusCreated, response.StatusCode)

	manifest, err := os.ReadFile(filepath.Join(project, "telo.yaml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(project, "telo.yaml"), bytes.Replace(manifest, []byte("SELECT *"), []byte("SELECT text"), 1), 0o600))
	team.kubectl("apply", "-k", project)
	assert.JSONEq(t, `[{"text":"kept"}]`, team.get(team.url("notes")+"/notes"))

	manager.Stop()
	kept, err := filepath.Glob(filepath.Join(state, "v1/*/notes/files/data/notes.db"))
	require.NoError(t, err)
	assert.Len(t, kept, 1)
}

func TestKubectlCompletesThePluginsWords(t *testing.T) {
	team, folder := newTenant(t), t.TempDir()
	team.kubectl("apply", "-f", projectPath("examples/hello"), "-f", projectPath("examples/broken"))
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", folder, projectPath("cmd/kubectl-telo")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.Symlink("kubectl-telo", filepath.Join(folder, "kubectl_complete-telo")))

	complete := func(words ...string) string {
		kubectl := cluster.KubectlCommand(t.Context())
		kubectl.Args = append([]string{kubectl.Path, "__completeNoDesc", "telo"}, words...)
		kubectl.Env = append(kubectl.Environ(), "PATH="+folder, "KUBECONFIG="+cluster.Kubeconfig)
		offered, err := kubectl.Output()
		require.NoError(t, err)
		return string(offered)
	}
	assert.Equal(t, "tree\n:4\n", complete("tr"))
	assert.Equal(t, "broken\nhello\n:4\n", complete("tree", "-n", team.namespace, ""))
	assert.Equal(t, "hello\n:4\n", complete("logs", "-n", team.namespace, "he"))
	assert.Equal(t, ":4\n", complete("logs", "-n", team.namespace, "hello", ""))
	assert.Equal(t, "kube-system\n:4\n", complete("logs", "-n", "kube-s"))
	assert.Equal(t, "text\nmermaid\njson\n:4\n", complete("tree", "-o", ""))
}
