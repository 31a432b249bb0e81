package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Runners returns the ids of the runners that this cluster's managers have started, by namespace.
// It finds none on a system without /proc.
func (c *Cluster) Runners() map[string]int {
	runners := map[string]int{}
	for pid, args := range processesWith("--certificates=" + c.dir + "/") {
		for _, arg := range args {
			if namespace, found := strings.CutPrefix(arg, "--namespace="); found {
				runners[namespace] = pid
			}
		}
	}
	return runners
}

// endRunners kills the runners that wait for another leader.
func (c *Cluster) endRunners() {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		left := c.Runners()
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended just now.
		}
	}
}

// PauseAPIServer stops the API server with SIGSTOP, until resume is called or the test ends.
func (c *Cluster) PauseAPIServer(t testing.TB) (resume func()) {
	t.Helper()
	for pid := range processesWith("--cert-dir=" + c.env.ControlPlane.GetAPIServer().CertDir) {
		return pause(t, pid)
	}
	t.Skip("this system does not list its processes in /proc")
	return nil
}

// Pause stops the manager with SIGSTOP, until resume is called or the test ends. Its runners go on.
func (m *Manager) Pause(t testing.TB) (resume func()) {
	t.Helper()
	return pause(t, m.PID())
}

func pause(t testing.TB, pid int) (resume func()) {
	t.Helper()
	process, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGSTOP))
	resume = func() { _ = process.Signal(syscall.SIGCONT) } // It may have been killed meanwhile.
	t.Cleanup(resume)
	return resume
}

// processesWith returns the command lines in which an argument begins with prefix. Each prefix holds the
// name of a temporary folder, so only the processes of one cluster match.
func processesWith(prefix string) map[int][]string {
	found := map[int][]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is valid.
	for _, file := range files {
		line, _ := os.ReadFile(file) // A process that has ended has none.
		args := strings.Split(string(line), "\x00")
		pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if err == nil && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) }) {
			found[pid] = args
		}
	}
	return found
}
