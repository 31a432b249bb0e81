//go:build e2e

package cluster

import (
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c cluster) replicasActAsOne() {
	const ticksWanted = 60
	c.teloRunner("default", "{ replicas: 3, resources: { requests: { cpu: 10m } } }")
	url, witness := c.booking("")
	c.kubectl("wait", "telorunner/default", "--for=condition=Ready", "--timeout=3m")
	assert.Equal(c, "poddisruptionbudget.policy/telo-runner-default", c.kubectl("get", "poddisruptionbudgets", "-o", "name"))
	var before, ticks, others []string
	c.until("the schedule fires", func() bool {
		before, _ = witness.notes()
		return len(before) > 0
	})

	c.failsNoRequest(url, func() {
		c.awaitNewPods(func() { c.kubectl("rollout", "restart", "deployment/telo-runner-default") })
		c.awaitRevision("booking", "patch", "telo/booking", "--type=json", "-p", `[{"op":"add","path":"/spec/env/-","value":{"name":"EDITION","value":"2"}}]`)
		time.Sleep(5 * time.Second)
		c.until("it has fired often enough", func() bool {
			ticks, others = witness.notes()
			return len(ticks) >= len(before)+ticksWanted
		})
	})
	assert.Equal(c, []string{"do"}, others)
	// A tick tells when it fired, which may be late. So it is the count that must match the span.
	ticks = ticks[len(before):]
	first, err := strconv.Atoi(slices.Min(ticks))
	require.NoError(c, err)
	last, err := strconv.Atoi(slices.Max(ticks))
	require.NoError(c, err)
	c.Logf("%d ticks in %d seconds, in %d different ones", len(ticks), last-first+1, len(slices.Compact(slices.Sorted(slices.Values(ticks)))))
	assert.Len(c, ticks, last-first+1)
}

// A foreground deletion has the garbage collector take the pods that are to run the `undo`.
func (c cluster) foregroundDeletionUndoes() {
	_, witness := c.booking("dedicated: { resources: {} }")
	c.kubectl("delete", "telo/booking", "--cascade=foreground")
	_, others := witness.notes()
	assert.Equal(c, []string{"do", "undo"}, others)
}

func (c cluster) namespaceIsDeleted() { c.namespaceLeavesNothing("") }

func (c cluster) namespaceWithDedicatedPodsIsDeleted() {
	c.namespaceLeavesNothing("dedicated: { replicas: 2, resources: {} }")
}

func (c cluster) namespaceLeavesNothing(spec string) {
	_, witness := c.booking(spec)
	witness.kubectl("get", "configmap/made")
	ledgers := func() string { return c.manager().kubectl("get", "secrets", "-o", "jsonpath={.items[*].metadata}") }
	require.Contains(c, ledgers(), c.namespace)

	began := time.Now()
	c.kubectl("delete", "namespace", c.namespace)
	c.Log("the namespace was gone after", time.Since(began).Round(time.Second))
	_, others := witness.notes()
	assert.Equal(c, []string{"do", "undo"}, others)
	assert.Empty(c, witness.kubectl("get", "configmap/made", "--ignore-not-found", "-o", "name"))
	c.until("the stand-in is gone", func() bool {
		return c.within("telo-undo").kubectl("get", "deployments,pods,secrets", "--selector", "telo.run/undoing="+c.namespace, "-o", "name") == ""
	})
	assert.NotContains(c, ledgers(), c.namespace)
}
