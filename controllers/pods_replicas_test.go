//go:build linux

package controllers_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// schedules does "cron TICK" each second, and "interval x" as often.
func schedules(version string) edit {
	return func(a *app) {
		to("targets: [!ref cron, !ref interval]",
			"kind: Schedule.Cron\nmetadata: { name: cron }\ncron: '* * * * * *'\ninvoke: { kind: World.Call }\ninputs: { op: cron, key: !cel tick, value: "+version+" }",
			"kind: Schedule.Interval\nmetadata: { name: interval }\nevery: 1s\ninvoke: { kind: World.Call }\ninputs: { op: interval, key: x }")(a)
		replacing("imports: {", "imports: { Schedule: builtin:scheduler,")(a)
	}
}

// awaitTicks waits for some more, and returns the last.
func (n *node) awaitTicks() podDeed {
	n.f.Helper()
	before := len(n.deedsOf("cron"))
	n.f.until("the cron has fired again", func() bool { return len(n.deedsOf("cron")) >= before+2 }, n.show)
	return n.deedsOf("cron")[before+1]
}

// assertEachTickOnce fails if a tick fires twice, or is lost. The machine may stall in the middle of a
// handover, so a disturbance gets some tries to lose none.
func (n *node) assertEachTickOnce(what string, disturb func(owner *pod)) {
	n.f.Helper()
	for range 4 {
		first := n.awaitTicks()
		disturb(first.pod)
		n.awaitTicks()
		ticks, gaps := n.deedsOf("cron"), []string{}
		slices.SortFunc(ticks, func(a, b podDeed) int { return strings.Compare(a.Key, b.Key) })
		for i, tick := range ticks[:len(ticks)-1] {
			due, next := n.dueAt(tick), ticks[i+1]
			require.NotEqual(n.f, tick.Key, next.Key, "%s has fired a tick again", what)
			// The ticks that pass while one is late are not made up for.
			if tick.Key >= first.Key && n.dueAt(next).Sub(due) > time.Second && tick.at.Sub(due) < time.Second/4 {
				gaps = append(gaps, fmt.Sprint(tick.Key, " in ", tick.pod.name, " to ", next.Key, " in ", next.pod.name))
			}
		}
		if len(gaps) == 0 {
			return
		}
		n.f.Logf("%s has lost the ticks from %s", what, gaps)
	}
	n.f.Errorf("%s loses ticks each time", what)
}

func (n *node) dueAt(tick podDeed) time.Time {
	due, err := time.Parse(time.RFC3339, tick.Key)
	require.NoError(n.f, err)
	return due
}

func TestPodsR8OneOfThreeReplicasWritesAndAllServe(t *testing.T) {
	f, n := newPodFixture(t)
	f.setRunner("default", "{ replicas: 3 }")
	f.create("sibling", to(server("hi")))
	n.awaitAnswers("sibling", "hi", 3)
	f.create("shop", stateful("a"))
	f.create("seed", to(job("seed"), action("seeded", "a")))
	f.await("shop", isReady)
	stop := n.load("shop")
	f.await("seed", has("Ready", "Completed"))
	n.awaitAnswers("shop", "id-of-hook a", 3)
	puts := n.deedsOf("put")
	writer := puts[slices.IndexFunc(puts, func(d podDeed) bool { return d.Key == "hook" })].pod
	assert.Same(t, writer, n.deedsOf("init")[0].pod, "the replica that writes boots first")

	f.edit("shop", stateful("b"))
	f.await("shop", isReady)
	n.awaitAnswers("shop", "id-of-hook b", 3)

	// Another has to repair and to undo.
	n.deletePod(writer)
	n.awaitPods(defaultRunner, 3)
	f.remove(f.configMap("settings"))
	f.awaitValue("settings", "b")
	n.awaitAnswers("shop", "id-of-hook b", 3)
	assert.Equal(t, []string{"id-of-hook a", "id-of-hook b"}, stop())
	f.assertQuiet()
	for _, name := range []string{"shop", "seed"} {
		f.delete(name)
		f.awaitGone(name)
	}
	once := []string{"put hook", "put seeded", "run seed", "drop hook", "drop seeded"}
	assert.ElementsMatch(t, once, f.world.did(once...))
}

func TestPodsR8CronFiresEachTickOnceAndIntervalInEachReplica(t *testing.T) {
	f, n := newPodFixture(t)
	f.setRunner("default", "{ replicas: 3 }")
	f.create("clock", schedules("one"))
	f.await("clock", isReady)
	for _, p := range n.awaitPods(defaultRunner, 3) {
		f.until("the interval has fired in "+p.name, func() bool {
			return slices.ContainsFunc(n.deedsOf("interval"), func(d podDeed) bool { return d.pod == p })
		})
	}
	n.assertEachTickOnce("an update", func(*pod) {
		version := "v" + strconv.Itoa(len(n.deedsOf("cron")))
		f.edit("clock", schedules(version))
		f.until("the new revision fires", func() bool { return n.awaitTicks().Value == version })
	})
	n.assertEachTickOnce("a change of manager", func(*pod) {
		f.stop()
		n.awaitTicks()
		f.start()
	})
	n.assertEachTickOnce("the deletion of its owner", func(owner *pod) {
		n.deletePod(owner)
		n.awaitPods(defaultRunner, 3)
	})
	n.assertEachTickOnce("a rolling update", func(*pod) {
		old := n.awaitPods(defaultRunner, 3)
		f.rollPods(defaultRunner)
		n.awaitPods(defaultRunner, 3, old...)
	})
}

func TestPodsR8CronOfOneReplicaOutlastsItsPodAndItsRunner(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("clock", schedules("one"))
	f.await("clock", isReady)
	n.assertEachTickOnce("the deletion of the only pod", func(owner *pod) {
		n.deletePod(owner)
		n.awaitPods(defaultRunner, 1)
	})
	n.assertEachTickOnce("a move to another runner", func(owner *pod) {
		next := "next-" + strconv.Itoa(n.starts())
		f.setRunner(next, "{}")
		f.edit("clock", onRunner(next))
		n.awaitPods(owner.deployment.Name, 0)
	})

	f.stop()
	n.kill(n.awaitTicks().pod, "Error")
	n.awaitTicks()
	f.start()
	n.losePods()
	n.assertEachTickOnce("nothing", func(*pod) {})
}
