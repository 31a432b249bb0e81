package testenv

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// TeloBinary returns the path of the `telo` that is built with the manager.
func (c *Cluster) TeloBinary(t testing.TB) string {
	t.Helper()
	manager, err := c.managerBinary()
	require.NoError(t, err)
	return filepath.Join(filepath.Dir(manager), "telo")
}

// Process is a program that a test runs in the background.
type Process struct{ *process }

// StartProcess starts a command. The caller stops or kills it.
func StartProcess(output io.Writer, command *exec.Cmd) (Process, error) {
	started, err := startProcess(output, command)
	return Process{started}, err
}

// Exited is closed once the process has ended.
func (p Process) Exited() <-chan struct{} { return p.exited }

// Signal sends a signal, unless the process has ended.
func (p Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }
