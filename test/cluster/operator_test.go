//go:build e2e

package cluster

import (
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
)

// isUndisturbedBy checks that a runner serves through something that happens to the operator, and
// that a manager takes it over afterwards without starting anything again.
func (c cluster) isUndisturbedBy(event func()) {
	url := c.serve("shop", "greeter", "{}")
	before := c.processes()
	c.failsNoRequest(url, func() {
		event()
		c.serve("later", "greeter", "{}")
		c.awaitReady("shop")
	})
	assert.Equal(c, before, c.processes())
	assert.Equal(c, 2, strings.Count(c.kubectl("logs", "service/shop"), "the greeter starts"), "each application has booted once")
}

func (c cluster) operatorRollsOut() {
	c.isUndisturbedBy(func() {
		c.manager().kubectl("rollout", "restart", "deployment/telo-manager")
		c.awaitManager()
	})
}

func (c cluster) leaderIsKilled() {
	kill := c.setting("KILL", "a command that sends SIGKILL to the container whose id it is given")
	c.isUndisturbedBy(func() {
		holder := func() string { return c.manager().field("lease/telo-manager", "{.spec.holderIdentity}") }
		before := holder()
		_, container, _ := strings.Cut(c.manager().field("pod/"+c.leader(), "{.status.containerStatuses[0].containerID}"), "://")
		c.shell(kill, container)
		c.until("another process leads", func() bool { return holder() != before })
	})
}

// withoutManager runs a function while the manager has no pod.
func (c cluster) withoutManager(meanwhile func()) {
	m := c.manager()
	m.kubectl("scale", "deployment/telo-manager", "--replicas=0")
	defer func() {
		m.kubectl("scale", "deployment/telo-manager", "--replicas=2")
		m.awaitManager()
	}()
	m.until("the manager is gone", func() bool { return len(m.pods(managerPods)) == 0 })
	meanwhile()
}

func (c cluster) managerIsAway() {
	c.isUndisturbedBy(func() { c.withoutManager(func() { time.Sleep(2 * time.Minute) }) })
}

func (c cluster) apiServerPauses() {
	signal := c.setting("SIGNAL_API", "a command that sends the API server the signal that it is given: STOP or CONT")
	c.isUndisturbedBy(func() {
		c.shell(signal, "STOP")
		defer c.shell(signal, "CONT")
		time.Sleep(time.Minute)
	})
}

func (c cluster) imageIsUpgraded() {
	next := c.setting("NEXT_IMAGE", "a second name of the image")
	url := c.serve("shop", "greeter", "{}")
	setImage := func(image string) {
		c.manager().kubectl("set", "image", "deployment/telo-manager", "manager="+image)
		c.awaitManager()
	}
	defer setImage(thisRelease().image)
	c.failsNoRequest(url, func() { c.awaitNewPods(func() { setImage(next) }) })
	assert.Equal(c, next, c.field("pods", "{.items[*].spec.containers[0].image}"))
}

func (c cluster) dedicatedPodComesBack() {
	url := c.serve("shop", "greeter", "dedicated: { resources: {} }")
	c.kubectl("wait", "--for=create", "secret/telo-dedicated-shop.kept")
	c.withoutManager(func() {
		c.failsNoRequest(url, c.deletePods)
	})
	c.awaitReady("shop")
}
