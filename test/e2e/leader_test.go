//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// What a manager logs when it has won its lease, and when it has lost it.
const elected, deposed = "Successfully acquired lease", "Standing for election again"

// afterthought is how long a test watches for something that must not happen.
const afterthought = 3 * time.Second

func (t tenant) startCandidate() *testenv.Manager {
	return t.cluster.StartManager(t, "--leader-elect", reachProvider)
}

func (t tenant) awaitLogged(manager *testenv.Manager, text string) {
	t.Helper()
	t.until("the manager logs "+text, func() bool { return strings.Contains(manager.Log(), text) })
}

// versions lists objects of all namespaces, each with what shows whether it was written.
func (t tenant) versions(kinds string) []string {
	t.Helper()
	return strings.Fields(t.cluster.Kubectl(t, "get", kinds, "--all-namespaces", "-o",
		`jsonpath={range .items[*]}{.kind}/{.metadata.namespace}/{.metadata.name}@{.metadata.resourceVersion} {end}`))
}

// The leader falls asleep with a rollback due, and wakes up to a world in which that would undo a live effect.
func TestR5ALeaderThatWakesPastItsLeaseChangesNothing(t *testing.T) {
	t.Parallel()
	team, remote := newLoneTenant(t), newProvider(t)
	team.mayEdit(team)
	sleeper := team.startCandidate()
	team.put("shop", remote, objectDocument("kept", "one"), objectDocument("dropped", "one"), actionDocument("first", "one"))
	team.await("shop", v1alpha1.ReadyCondition)
	team.kubectl("patch", "telo", "shop", "--type=merge", "-p", `{"spec":{"onFailure":"Rollback","timeout":"15s"}}`)
	team.put("shop", remote, actionDocument("second", "two"), objectDocument("kept", "two")+"\nreadyWhen: !cel 1 == 2")
	team.awaitReason("shop", v1alpha1.WaitingReason)

	resume := sleeper.Pause(t)
	team.kubectl("patch", "telo", "shop", "--type=merge", "-p", `{"spec":{"timeout":"5m"}}`)
	team.put("shop", remote, actionDocument("second", "two"), objectDocument("kept", "three"))
	successor := team.startCandidate()
	team.await("shop", v1alpha1.ReadyCondition)
	team.until("the old effects are undone", func() bool { return len(team.application("shop").Status.Effects) == 2 })
	time.Sleep(afterthought)
	const kinds = "telo,configmaps,secrets,services"
	versions, calls, runner := team.versions(kinds), remote.history(), team.runner()

	resume()
	team.awaitLogged(sleeper, deposed)
	time.Sleep(afterthought)
	assert.Equal(t, versions, team.versions(kinds))
	assert.Equal(t, calls, remote.history())
	assert.Equal(t, []string{"PUT first", "PUT second", "DELETE first"}, calls)
	assert.Equal(t, runner, team.runner())

	successor.Stop()
	team.kubectl("delete", "telo", "shop", "--timeout=2m")
	hooks, _ := remote.state()
	assert.Empty(t, hooks, "it acts again once it has been elected again")
	assert.NotContains(t, team.kubectl("get", "configmaps", "-o", "name"), "kept")
}

const slowAction = `kind: Effect.Action
metadata: { name: slow }
do:
  - { name: begin, invoke: !ref call, inputs: { method: PUT, url: /webhooks/begun, body: { url: a } } }
  - { name: work, invoke: { kind: Timer.Delay }, inputs: { duration: 1m } }
  - { name: end, invoke: !ref call, inputs: { method: PUT, url: /webhooks/ended, body: { url: a } } }
undo: [{ name: drop, invoke: !ref call, inputs: { method: DELETE, url: /webhooks/begun } }]`

func TestR5AnActionOfAMinuteRunsOnceThroughAChangeOfLeader(t *testing.T) {
	t.Parallel()
	changes := map[string]func(team tenant, leader, standby *testenv.Manager){
		"SIGTERM": func(_ tenant, leader, _ *testenv.Manager) { leader.Stop() },
		"SIGKILL": func(_ tenant, leader, _ *testenv.Manager) { leader.Kill() },
		"SIGSTOP": func(team tenant, leader, standby *testenv.Manager) {
			resume := leader.Pause(team)
			team.awaitLogged(standby, elected)
			resume()
		},
	}
	for signal, change := range changes {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			team, remote := newLoneTenant(t), newProvider(t)
			leader := team.startCandidate()
			team.awaitLogged(leader, elected)
			standby := team.startCandidate()
			team.put("shop", remote, slowAction)
			team.until("the action has begun", func() bool { return slices.Contains(remote.history(), "PUT begun") })

			change(team, leader, standby)
			team.await("shop", v1alpha1.ReadyCondition)
			assert.Contains(t, standby.Log(), elected)
			team.kubectl("delete", "telo", "shop", "--timeout=2m")
			assert.Equal(t, []string{"PUT begun", "PUT ended", "DELETE begun"}, remote.history())
		})
	}
}
