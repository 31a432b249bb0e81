//go:build linux

package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/runner"
)

func TestPodsPassOnTheRequestsOfAnApplicationThatIsDownInOne(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("one"), partNamed("db")))
	f.create("sibling", to(server("hi")))
	f.await("shop", isReady)
	first := n.awaitPods(defaultRunner, 1)[0]
	stopShop, stopSibling := n.load("shop"), n.load("sibling")
	isNew := func(p *pod) bool { return p != first }

	n.refuse("init db", isNew)
	f.setRunner("default", "{ replicas: 2 }")
	n.awaitAnswers("shop", "one", 2)
	assert.True(t, isReady(f.await("shop", has("RunnerDegraded", "it fails in one of its runner's pods", "this pod cannot init db"))))
	n.refuseNothing()
	f.edit("shop", retryNow())
	f.await("shop", isReady, lacks("RunnerDegraded"))

	// A replica that cannot follow an update does not go on with the old revision.
	n.refuse("init db", isNew)
	f.edit("shop", to(server("two"), partNamed("db")))
	f.await("shop", isReady, has("RunnerDegraded", "this pod cannot init db"))
	n.awaitAnswers("shop", "two", 2)
	assert.Equal(t, []string{"one", "two"}, stopShop())
	stopSibling()
}

func TestPodsPauseARolloutThatAnApplicationWouldNotSurvive(t *testing.T) {
	f, n := newPodFixture(t)
	f.world.deny("init never")
	f.create("shop", to(server("hi"), partNamed("db")))
	f.create("broken", to(server("hi"), partNamed("never")))
	f.create("invalid", to("kind: Nope"))
	f.await("shop", isReady)
	old, stop := n.awaitPods(defaultRunner, 1), n.load("shop")

	f.world.deny("init db")
	f.rollPods(defaultRunner)
	assert.True(t, isReady(f.await("shop", has("RunnerDegraded", "the rollout of its runner is paused", "cannot init db"))))
	f.restart()
	time.Sleep(2 * lull)
	assert.Equal(t, old, n.podsWhere(func(p *pod) bool { return !p.ending && !p.readySince.IsZero() }), "a new manager keeps it paused")

	// What fails in the old pod too holds nothing up.
	f.world.allow("init db")
	f.edit("shop", retryNow())
	n.awaitPods(defaultRunner, 1, old...)
	f.await("shop", isReady, lacks("RunnerDegraded"))
	stop()
}

func TestPodsThatAreEndingServeUntilTheirReplacementIsReady(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(migrating("migration")))
	f.await("shop", isReady)
	first, stop := n.awaitPods(defaultRunner, 1)[0], n.load("shop")
	f.world.hold("run migration")
	n.deletePod(first)
	f.until("its replacement is booting", func() bool { return f.world.began("run migration") == 2 })
	time.Sleep(runner.Linger + lull)
	assert.True(t, isReady(f.await("shop")))

	f.world.allow("run migration")
	n.awaitPods(defaultRunner, 1, first)
	stop()
}

func TestPodsThatAreEndingAreNotReplacedByOneInWhichTheApplicationFails(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(migrating("migration"), partNamed("db")))
	f.await("shop", isReady)
	first, stop := n.awaitPods(defaultRunner, 1)[0], n.load("shop")
	n.refuse("init db", func(*pod) bool { return true })
	f.setRunner("default", "{ replicas: 2 }")
	failing := n.awaitPods(defaultRunner, 2)[1]
	n.refuse("init db", func(p *pod) bool { return p == failing })

	f.world.hold("run migration")
	n.deletePod(first)
	f.until("its replacement is booting", func() bool { return f.world.began("run migration") == 2 })
	time.Sleep(runner.Linger + lull)
	f.world.allow("run migration")
	n.awaitPods(defaultRunner, 2, first)
	stop()
}

func TestPodsR5ThatAreEndingFinishTheirWorkWhichNobodyRepeats(t *testing.T) {
	f, n := newPodFixture(t)
	f.world.hold("put hook")
	f.world.hold("run seed")
	f.create("shop", stateful("a"))
	f.create("seed", to(job("seed")))
	f.until("both are at work", func() bool { return f.world.began("put hook") == 1 && f.world.began("run seed") == 1 })
	n.deletePod(n.deedsOf("put")[0].pod)
	f.until("its replacement is ready", func() bool {
		return len(n.podsWhere(func(p *pod) bool { return !p.ending && !p.readySince.IsZero() })) == 1
	})
	time.Sleep(runner.Linger + lull)
	f.world.allow("put hook")
	f.world.allow("run seed")
	n.awaitPods(defaultRunner, 1)
	f.await("seed", has("Ready", "Completed"))
	n.awaitAnswers("shop", "id-of-hook a", 1)
	assert.Equal(t, []int{1, 1}, []int{f.world.began("put hook"), f.world.began("run seed")})
}

func TestPodsThatAreReplacedWhileADatabaseIsDownServeItsSiblings(t *testing.T) {
	f, n := newPodFixture(t)
	f.create("shop", to(server("hi"), partNamed("db")))
	f.create("sibling", to(server("hi")))
	f.await("shop", isReady)
	first, stop := n.awaitPods(defaultRunner, 1)[0], n.load("sibling")
	f.world.deny("init db")
	n.deletePod(first)
	n.awaitPods(defaultRunner, 1, first)
	assert.False(t, isReady(f.await("shop", has("Ready", "InitFailed", "cannot init db"))))
	f.world.allow("init db")
	f.edit("shop", retryNow())
	n.awaitAnswers("shop", "hi", 1)
	stop()
}
