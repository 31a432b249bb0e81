//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// expectRunnerToEnd starts an application, and checks that nothing is left of its runner after end.
func (t tenant) expectRunnerToEnd(end func()) {
	t.kubectl("apply", "-f", projectPath("examples/hello"))
	t.await("hello", v1alpha1.ReadyCondition)
	arguments := readFile(t.T, fmt.Sprintf("/proc/%d/cmdline", t.runner()))
	folder := regexp.MustCompile(`--certificates=([^\x00]+)`).FindStringSubmatch(arguments)[1]
	require.DirExists(t, folder)

	end()
	t.until("the runner has ended", func() bool { return t.cluster.Runners()[t.namespace] == 0 })
	t.until("its key is gone", func() bool {
		_, err := os.Stat(folder)
		return os.IsNotExist(err)
	})
}

func TestChildrenEndWithTheirManager(t *testing.T) {
	for signal, end := range map[string]func(*testenv.Manager){"SIGTERM": (*testenv.Manager).Stop, "SIGKILL": (*testenv.Manager).Kill} {
		t.Run(signal, func(t *testing.T) {
			manager := cluster.StartManager(t)
			newTenant(t).expectRunnerToEnd(func() { end(manager) })
		})
	}
}

func TestAChildEndsWithItsLastApplication(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.expectRunnerToEnd(func() { team.kubectl("delete", "telo", "hello", "--timeout=2m") })
}

// This is the only test that has the shared cluster while those with their own are running.
func TestChildrenEndIfNoLeaderFollows(t *testing.T) {
	t.Parallel()
	manager := cluster.StartManager(t, "--leader-elect")
	newTenant(t).expectRunnerToEnd(manager.Kill)
}
