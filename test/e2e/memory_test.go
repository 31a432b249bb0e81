//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/test/testenv"
)

// startLeanManager turns off the manager's headroom for garbage, so that its memory shows what it holds.
func startLeanManager(t *testing.T) *testenv.Manager {
	t.Setenv("GOGC", "100")
	return cluster.StartManager(t)
}

// peakMemory is in MiB.
func peakMemory(t *testing.T, manager *testenv.Manager) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", manager.PID()))
	if err != nil {
		t.Skip("this system does not tell a process's peak memory")
	}
	return figure(t, string(status), "VmHWM:") / 1024
}

func assertPeakBelow(t *testing.T, manager *testenv.Manager, mebibytes float64) {
	peak := peakMemory(t, manager)
	t.Logf("the manager's memory peaked at %.0f MiB", peak)
	assert.Less(t, peak, mebibytes)
}
