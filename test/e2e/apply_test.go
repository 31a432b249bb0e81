//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func TestAnAppliedApplicationAnswersUntilItIsDeleted(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	team.kubectl("wait", "telo/hello", "--for=condition=Ready", "--timeout=2m")
	url := "http://" + team.kubectl("get", "telo/hello", "-o", "jsonpath={.status.ports[0].address}") + "/greet/Ada"
	assert.JSONEq(t, `{"message": "Hello, Ada!"}`, team.get(url))

	team.kubectl("delete", "telo/hello", "--timeout=2m")
	_, err := testenv.Get(t.Context(), url)
	require.ErrorIs(t, err, syscall.ECONNREFUSED)
	require.Eventually(t, func() bool {
		return !strings.Contains(team.kubectl("get", "configmaps", "-o", "name"), "hello-validators")
	}, patience, pause, "the garbage collector takes the validator cache")
}

func TestDescribeLeadsWithTheRootCause(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/broken"))
	app := team.awaitReason("broken", v1alpha1.InitFailedReason)
	before, _, _ := strings.Cut(app.Spec.Manifest, "baseUrl:")
	location := fmt.Sprint("telo.yaml:", strings.Count(before, "\n")+1)
	root := app.Status.Resources[0]
	assert.Equal(t, []string{"billing", "Failed", location}, []string{root.Name, root.State, root.Location})

	_, described, _ := strings.Cut(team.kubectl("describe", "telo/broken"), "\nStatus:")
	assert.Regexp(t, `^[^$]*?Message: +billing \(`+location+`\)`, described)
	assert.Regexp(t, `(?s)(Blocked By: +billing\n.*){3}`, described)

	team.setEnv("broken", v1alpha1.EnvVar{Name: "REGION", Value: "eu"}, app.Spec.Env[1])
	team.await("broken", v1alpha1.ReadyCondition)
}

func TestAJobsOutputIsInTheManagersLog(t *testing.T) {
	manager := cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-k", projectPath("config/samples"))
	team.await("sample", v1alpha1.ReadyCondition)
	assert.Regexp(t, `Hello, Kubernetes!.*`+team.namespace+`.*"application": ?"sample"`, manager.Log())
}

func TestAStandbyTakesOverFromTheLeader(t *testing.T) {
	leader := cluster.StartManager(t, "--leader-elect")
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	url := team.url("hello") + "/greet/Ada"
	cluster.StartManager(t, "--leader-elect")

	leader.Stop()
	team.awaitAnswer(url)
	team.kubectl("delete", "telo/hello", "--timeout=2m")
}

func (t tenant) awaitAnswer(url string) {
	t.Helper()
	require.Eventually(t, func() bool {
		_, err := testenv.Get(t.Context(), url)
		return err == nil
	}, patience, pause)
}

func TestARestartKeepsThePortAndCompilesNothing(t *testing.T) {
	first := cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	url := team.url("hello") + "/greet/Ada"
	team.kubectl("wait", "configmap/hello-validators", "--for=create", "--timeout=2m")
	version := func() string {
		return team.kubectl("get", "configmap/hello-validators", "-o", "jsonpath={.metadata.resourceVersion}")
	}
	baked := version()

	first.Kill()
	second := cluster.StartManager(t)
	team.awaitAnswer(url)
	assert.Zero(t, figure(t, team.metricsWith(second, "telo_validator_cache_hits_total"), "telo_validator_cache_misses_total"))
	assert.Equal(t, baked, version())
}

// metricsWith returns the manager's metrics once a counter is above zero. Its runners' counts come with their pulse.
func (t tenant) metricsWith(manager *testenv.Manager, counter string) (metrics string) {
	t.Helper()
	t.until(counter+" has counted", func() bool {
		metrics = manager.Metrics(t)
		return figure(t.T, metrics, counter) > 0
	})
	return metrics
}
