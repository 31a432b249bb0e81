//go:build e2e

// Package cluster installs the operator on a cluster with nodes, and tests what needs real pods and
// Services. `make cluster-e2e` runs it, and docs/install.md lists the variables that it reads.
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

	"github.com/telo-operator/telo-operator/internal/testenv"
)

const patience = 4 * time.Minute

// cluster is reached only through kubectl, and only in the context that was named.
type cluster struct {
	*testing.T
	binary, context string
	// namespace is where kubectl works, unless its arguments name another.
	namespace string
}

// connect refuses a cluster that has the operator, because the tests remove its CRDs afterwards.
func connect(t *testing.T) cluster {
	c := cluster{T: t, context: os.Getenv("TELO_TEST_CONTEXT"), namespace: testenv.StateNamespace}
	if c.context == "" {
		t.Skip("`make cluster-e2e CONTEXT=…` runs this test")
	}
	tools, err := testenv.Tool("kubernetes")
	require.NoError(t, err)
	c.binary = filepath.Join(tools, "kubectl")
	require.Empty(t, c.kubectl(append([]string{"get", "--ignore-not-found", "-o", "name"}, installed...)...), "the cluster is in use")
	return c
}

// setting returns what is particular to the cluster, and skips the test without it.
func (c cluster) setting(name, meaning string) string {
	value := os.Getenv("TELO_TEST_" + name)
	if value == "" {
		c.Skipf("set %s to %s", name, meaning)
	}
	return value
}

func (c cluster) command(ctx context.Context, args ...string) *exec.Cmd {
	if c.namespace != "" {
		args = append([]string{"--namespace", c.namespace}, args...)
	}
	return exec.CommandContext(ctx, c.binary, append([]string{"--context", c.context}, args...)...)
}

func (c cluster) try(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Context()), patience)
	defer cancel()
	command := c.command(ctx, args...)
	var complaints strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &complaints)
	}
	return strings.TrimSpace(string(output)), err
}

func (c cluster) kubectl(args ...string) string {
	c.Helper()
	output, err := c.try("", args...)
	require.NoError(c, err)
	return output
}

func (c cluster) apply(documents string) {
	c.Helper()
	_, err := c.try(documents, "apply", "--filename", "-")
	require.NoError(c, err)
}

func (c cluster) field(object, path string) string {
	c.Helper()
	return c.kubectl("get", object, "-o", "jsonpath="+path)
}

// within returns the cluster as seen from another namespace, or from none.
func (c cluster) within(namespace string) cluster {
	c.namespace = namespace
	return c
}

// run runs a program of this machine to its end.
func (c cluster) run(program string, args ...string) string {
	c.Helper()
	output, err := exec.CommandContext(context.WithoutCancel(c.Context()), program, args...).CombinedOutput()
	require.NoError(c, err, "%s", output)
	return string(output)
}

// shell runs a command that a setting holds, with one more argument.
func (c cluster) shell(command, argument string) {
	c.Helper()
	c.run("sh", "-c", command+` "$1"`, "sh", argument)
}

func (c cluster) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(500 * time.Millisecond) {
		require.True(c, time.Now().Before(deadline), "timed out waiting until "+what)
	}
}
