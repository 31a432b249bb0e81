//go:build e2e

package cluster

import (
	"crypto/rand"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

func (c cluster) deletePods() {
	c.awaitNewPods(func() { c.kubectl("delete", "pods", "--selector", runnerPods, "--wait=false") })
}

func (c cluster) onlyPodIsDeleted() {
	url := c.serve("shop", "greeter", "{}")
	c.failsNoRequest(url, c.deletePods)
}

func (c cluster) applicationMoves() {
	c.teloRunner("other", "{}")
	url := c.serve("shop", "greeter", "{}")
	address := c.field("service/shop", "{.spec.clusterIP}")
	for _, spec := range []string{`{"runner":"other"}`, `{"runner":null,"dedicated":{"resources":{}}}`, `{"dedicated":null}`} {
		c.failsNoRequest(url, func() {
			c.awaitNewPods(func() { c.kubectl("patch", "telo/shop", "--type=merge", "-p", `{"spec":`+spec+`}`) })
		})
	}
	assert.Equal(c, address, c.field("service/shop", "{.spec.clusterIP}"))
}

func (c cluster) jobExhaustsMemory() {
	const promised = 30 * time.Second
	c.teloRunner("default", "{ resources: { limits: { memory: 160Mi } } }")
	url := c.serve("shop", "greeter", "{}")
	seen := c.underLoad(url, func() {
		c.application("hog", "hog", "{}")
		c.awaitCause("hog", "Stalled", "True RunnerCrashed")
		c.awaitReady("shop")
		c.expose("shop")
	})
	assert.Contains(c, c.condition("hog", "Stalled"), "memory")
	assert.Less(c, seen.longestGap, promised)
	// The node's connection tracking goes on refusing the source ports that were refused during the
	// outage, so the clients move to another node port.
	c.kubectl("patch", "service/shop", "-p", `{"spec":{"type":"ClusterIP"}}`)
	c.failsNoRequest(c.expose("shop"), func() { time.Sleep(15 * time.Second) })
}

// startRedis returns the URL of a Redis on this machine, and a way to stop it.
func (c cluster) startRedis() (url string, stop func()) {
	host := c.setting("HOST_ADDRESS", "an address of this machine that pods can reach")
	folder, err := testenv.Tool("redis")
	require.NoError(c, err)
	free, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	require.NoError(c, err)
	require.NoError(c, free.Close())
	port, password := strconv.Itoa(free.Addr().(*net.TCPAddr).Port), rand.Text()
	server := exec.CommandContext(c.Context(), filepath.Join(folder, "redis-server"), "--bind", host, "--port", port, "--requirepass", password, "--save", "")
	server.Dir = c.TempDir()
	require.NoError(c, server.Start())
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait() // It was killed.
	}
	c.Cleanup(stop)
	return "redis://:" + password + "@" + free.Addr().String(), stop
}

func (c cluster) databaseIsDown() {
	redis, stop := c.startRedis()
	c.serve("cached", "cached", `env: [{ name: REDIS, value: "`+redis+`" }]`)
	url := c.serve("shop", "greeter", "{}")
	stop()
	c.failsNoRequest(url, c.deletePods)
	c.awaitCause("cached", "Ready", "store (telo.yaml:")
	assert.True(c, strings.HasPrefix(c.condition("shop", "Ready"), "True"))
}

func (c cluster) dedicatedPodsChange() {
	c.kubectl("create", "secret", "generic", "shop", "--from-literal=EDITION=1")
	url := c.serve("shop", "greeter", `{ envFrom: [{ secretRef: { name: shop } }],
		dedicated: { replicas: 3, resources: { requests: { cpu: 10m }, limits: { memory: 256Mi } } } }`)
	setEdition := func(edition string) []string {
		return []string{"patch", "secret/shop", "-p", `{"stringData":{"EDITION":"` + edition + `"}}`}
	}
	c.kubectl("rollout", "status", "deployment/shop")

	seen := c.failsNoRequest(url, func() { c.awaitRevision("shop", setEdition("2")...) })
	assert.Positive(c, seen.answers["hello 2"])
	for _, pod := range c.pods("telo.run/generated-for=shop") {
		metrics := c.kubectl("get", "--raw", "/api/v1/namespaces/"+c.namespace+"/pods/"+pod+":9464/proxy/metrics")
		assert.Contains(c, metrics, `telo_application_requests_total{application="shop",code="2xx"`)
	}

	c.failsNoRequest(url, func() {
		c.kubectl(setEdition("no number")...)
		c.awaitCause("shop", "Ready", "server (telo.yaml:")
		assert.NotContains(c, c.condition("shop", "Ready"), "no number")
		c.kubectl(setEdition("2")...)
		c.awaitReady("shop")
	})
	c.failsNoRequest(url, func() {
		c.kubectl("scale", "telo/shop", "--replicas=1")
		c.until("one pod is left", func() bool { return len(c.pods(runnerPods)) == 1 })
	})

	c.kubectl("delete", "telo/shop")
	c.until("nothing of it is left", func() bool {
		return c.kubectl("get", "deployments,pods,secrets,services,poddisruptionbudgets", "--selector", "telo.run/generated-for", "-o", "name") == ""
	})
}
