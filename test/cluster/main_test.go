//go:build e2e

// Package cluster installs the operator on a cluster with nodes, and tests what needs real pods and
// Services. `make cluster-e2e` runs it.
package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/test/testenv"
)

const (
	namespace = "telo-e2e"
	patience  = 3 * time.Minute
)

// cluster is reached only through kubectl, and only in the context that was named.
type cluster struct {
	*testing.T
	binary, context string
}

func (c cluster) in(t *testing.T) cluster {
	c.T = t
	return c
}

func (c cluster) try(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Context()), patience)
	defer cancel()
	command := exec.CommandContext(ctx, c.binary, append([]string{"--context", c.context}, args...)...)
	var complaints strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &complaints)
	}
	return strings.TrimSpace(string(output)), err
}

// kubectl works in the test's namespace, unless the arguments name another.
func (c cluster) kubectl(args ...string) string {
	c.Helper()
	output, err := c.try("", append([]string{"--namespace", namespace}, args...)...)
	require.NoError(c, err)
	return output
}

func (c cluster) field(object, path string) string {
	c.Helper()
	return c.kubectl("get", object, "-o", "jsonpath="+path)
}

func (c cluster) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		require.True(c, time.Now().Before(deadline), "timed out waiting until "+what)
	}
}

// install refuses a cluster that has the operator, because it removes the CRD afterwards.
func install(t *testing.T) cluster {
	c := cluster{T: t, context: os.Getenv("TELO_TEST_CONTEXT")}
	if c.context == "" {
		t.Skip("`make cluster-e2e CONTEXT=…` runs this test")
	}
	tools, err := testenv.Tool("kubernetes")
	require.NoError(t, err)
	c.binary = filepath.Join(tools, "kubectl")
	require.Empty(t, c.kubectl("get", "--ignore-not-found", "-o", "name",
		"crd/teloapplications.telo.run", "namespace/"+testenv.StateNamespace, "namespace/"+namespace), "the cluster is in use")

	overlay := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(overlay, "config"), os.DirFS("../../config")))
	settings := "resources: [config/default]\nimages: [{ name: ghcr.io/telo-operator/telo-operator, %s }]"
	require.NoError(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), fmt.Appendf(nil, settings, imageFields(t)), 0o600))
	t.Cleanup(func() { c.uninstall(overlay) })
	_, err = c.try("", "apply", "-k", overlay)
	require.NoError(t, err)
	c.kubectl("rollout", "status", "deployment/telo-manager", "-n", testenv.StateNamespace)
	c.kubectl("create", "namespace", namespace)
	c.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	return c
}

func imageFields(t *testing.T) string {
	image := os.Getenv("TELO_TEST_IMAGE")
	colon := strings.LastIndex(image, ":")
	require.Greater(t, colon, strings.LastIndex(image, "/"), "IMAGE needs a tag")
	return fmt.Sprintf("newName: %q, newTag: %q", image[:colon], image[colon+1:])
}

func (c cluster) uninstall(overlay string) {
	if c.Failed() {
		state, _ := c.try("", "get", "telo,pods,endpointslices", "-A", "-o", "wide")
		log, _ := c.try("", "logs", "-n", testenv.StateNamespace, "-l", "app.kubernetes.io/name=telo-operator", "--tail=30")
		c.Log(state, "\n", log)
	}
	c.kubectl("delete", "namespace", namespace, "--ignore-not-found")
	_, err := c.try("", "delete", "-k", overlay, "--ignore-not-found")
	require.NoError(c, err)
}
