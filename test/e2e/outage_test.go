//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func TestR4NoRequestFailsWhileTheAPIServerIsPaused(t *testing.T) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		team := newLoneTenant(t)
		team.cluster.StartManager(t)
		team.kubectl("apply", "-f", projectPath("examples/hello"))
		endureOutage(team)
	})
	// The leader has taken one runner over from its forerunner, and has started the other itself.
	t.Run("elected", func(t *testing.T) {
		t.Parallel()
		early := newLoneTenant(t)
		forerunner := early.cluster.StartManager(t, "--leader-elect")
		early.kubectl("apply", "-f", projectPath("examples/hello"))
		early.await("hello", v1alpha1.ReadyCondition)
		leader := early.cluster.StartManager(t, "--leader-elect")
		forerunner.Stop()
		late := tenant{t, early.cluster, early.cluster.Namespace(t)}
		late.kubectl("apply", "-f", projectPath("examples/hello"))
		endureOutage(late, early)
		assert.Contains(t, leader.Log(), deposed)
	})
}

// endureOutage pauses the API server for a minute, and then updates each tenant's hello.
func endureOutage(tenants ...tenant) {
	t, own := tenants[0].T, tenants[0].cluster
	for _, team := range tenants {
		defer keepAskingEvery(t, team.url("hello")+"/greet/Ada", leisure)()
	}
	runners := own.Runners()

	resume := own.PauseAPIServer(t)
	time.Sleep(time.Minute)
	resume()

	for _, team := range tenants {
		team.setEnv("hello", v1alpha1.EnvVar{Name: "GREETING", Value: "Welcome back"})
		assert.Contains(t, team.get(team.url("hello")+"/greet/Ada"), "Welcome back")
	}
	assert.Equal(t, runners, own.Runners())
}
