//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

// managerLimit is what the manager may take, in MiB, whatever applications do.
const managerLimit = 200

// startLeanManager turns off the headroom for garbage, in runners too, so that memory shows what is held.
func startLeanManager(t *testing.T) *testenv.Manager {
	t.Setenv("GOGC", "100")
	return cluster.StartManager(t)
}

func skipWithoutProc(t *testing.T) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		t.Skip("this system does not tell of its processes in /proc")
	}
}

// peakMemory is in MiB.
func peakMemory(t *testing.T, pid int) float64 {
	skipWithoutProc(t)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	return figure(t, string(status), "VmHWM:") / 1024
}

func assertPeakBelow(t *testing.T, who string, pid int, mebibytes float64) {
	peak := peakMemory(t, pid)
	t.Logf("the memory of %s peaked at %.0f MiB", who, peak)
	assert.Less(t, peak, mebibytes, who)
}

// runner returns the id of the process that runs the tenant's applications.
func (t tenant) runner() int {
	t.Helper()
	skipWithoutProc(t.T)
	pid := t.cluster.Runners()[t.namespace]
	require.NotZero(t, pid, "the namespace has no runner")
	return pid
}
