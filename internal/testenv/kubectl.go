package testenv

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// KubectlCommand prepares the real kubectl to run against this cluster, as its administrator.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(c.Assets, "kubectl"), args...)
	command.Env = append(command.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.dir, "cache"))
	return command
}

// TryKubectl runs kubectl, and returns its output together with its complaints.
func (c *Cluster) TryKubectl(t testing.TB, stdin string, args ...string) (string, error) {
	t.Helper()
	command := c.KubectlCommand(t.Context(), args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	return string(output), err
}

// Kubectl runs kubectl, which must succeed.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	output, err := c.TryKubectl(t, "", args...)
	require.NoError(t, err, "kubectl %s\n%s", strings.Join(args, " "), output)
	return output
}

// Apply applies YAML documents with kubectl.
func (c *Cluster) Apply(t testing.TB, namespace, documents string) {
	t.Helper()
	output, err := c.TryKubectl(t, documents, "apply", "--namespace", namespace, "--filename", "-")
	require.NoError(t, err, output)
}
