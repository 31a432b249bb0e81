//go:build e2e

package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUpgradeByKustomize(t *testing.T) {
	connect(t).upgrade(func(c cluster, r release) { c.kustomize(r, "config/components/state") })
}

func TestUpgradeByHelm(t *testing.T) {
	connect(t).upgrade(func(c cluster, r release) { c.helm(r, "state.enabled=true") })
}

// upgrade starts from the release that ran shared applications in the manager.
func (c cluster) upgrade(install func(cluster, release)) {
	const visits = 200
	previous := release{
		source: c.setting("PREVIOUS_SOURCE", "a checkout of the previous release"),
		image:  c.setting("PREVIOUS_IMAGE", "the image of the previous release"),
	}
	if c.field("storageclasses", `{.items[*].metadata.annotations.storageclass\.kubernetes\.io/is-default-class}`) == "" {
		c.Skip("the cluster has no default StorageClass")
	}
	c.Cleanup(c.uninstall)
	install(c, previous)
	c = c.tenant()
	client, addresses := newClient(false, patience), func() string { return c.field("services", "{.items[*].spec.clusterIP}") }
	shared, dedicated := c.serve("visits", "visits", "{}"), c.serve("shop", "greeter", "dedicated: { resources: {} }")
	var rows int
	for range visits {
		answer, err := ask(client, shared)
		require.NoError(c, err)
		_, err = fmt.Sscanf(answer, "visit %d", &rows)
		require.NoError(c, err)
	}
	before, oldPods := addresses(), c.pods("telo.run/generated-for=shop")

	// The shared application is away from when the old manager stops until its runner has its files.
	checks := c.underLoad(shared+"/integrity", func() {
		c.failsNoRequest(dedicated, func() {
			install(c, thisRelease())
			c.kubectl("wait", "pod/"+oldPods[0], "--for=delete", "--timeout=3m")
		})
		c.until("the shared application answers", func() bool {
			_, err := ask(newClient(false, 3*time.Second), shared+"/integrity")
			return err == nil
		})
	})
	assert.Equal(c, []string{"ok"}, slices.Collect(maps.Keys(checks.answers)))
	answer, err := ask(client, shared)
	require.NoError(c, err)
	assert.Equal(c, fmt.Sprint("visit ", rows+1), answer)
	c.awaitReady("visits")
	c.awaitReady("shop")
	assert.Equal(c, before, addresses())
	assert.Equal(c, "Bound", c.field("pvc/telo-runner-default", "{.status.phase}"))
	c.until("the bundles are gone", func() bool {
		return c.kubectl("get", "configmaps,secrets", "--selector", "telo.run/bundle", "-o", "name") == ""
	})

	// The copy is made once: a new pod does not go back to the old volume.
	c.deletePods()
	answer, err = ask(client, shared)
	require.NoError(c, err)
	assert.Equal(c, fmt.Sprint("visit ", rows+2), answer)
}
