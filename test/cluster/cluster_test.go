//go:build e2e

package cluster

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/test/testenv"
)

// TestCluster is one story, whose steps build on each other.
func TestCluster(t *testing.T) {
	c := install(t)
	c.kubectl("apply", "-k", "testdata")
	c.kubectl("wait", "telo", "--all", "--for=condition=Ready", "--timeout=3m")
	shared, dedicated := c.expose("shared"), c.expose("dedicated")

	for _, step := range []struct {
		name, url string
		run       func(cluster, string)
	}{
		{"a shared application answers", shared, cluster.answers},
		{"three dedicated pods answer", dedicated, cluster.podsAnswer},
		{"a rotated Secret rolls the pods and fails no request", dedicated, cluster.rollsWithoutFailure},
		{"a broken revision is named and fails no request", dedicated, cluster.survivesABrokenRevision},
		{"scaling in fails no request", dedicated, cluster.scalesIn},
		{"moving into the manager and back fails no request", dedicated, cluster.movesAndComesBack},
		{"a new leader serves and undoes", shared, cluster.failsOver},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(c.in(t), step.url) }) {
			return
		}
	}
	c.kubectl("delete", "telo/dedicated")
	assert.Empty(t, c.kubectl("get", "deployments,secrets,services", "-l", "telo.run/generated-for", "-o", "name"))
	// The record of a pod that has ended may stay a moment longer.
	assert.Empty(t, c.kubectl("get", "pods", "--field-selector=status.phase!=Succeeded", "-o", "name"))
}

func (c cluster) answers(url string) {
	answer, err := ask(newClient(false, patience), url)
	require.NoError(c, err)
	assert.Equal(c, "hello 1", answer)
}

func (c cluster) pods() []string {
	return strings.Fields(c.kubectl("get", "pods", "-l", "telo.run/generated-for=dedicated", "-o", "jsonpath={.items[*].metadata.name}"))
}

var validatorSeries = regexp.MustCompile(`(?m)^telo_validator_.*`)

func (c cluster) podsAnswer(url string) {
	seen := c.underLoad(url, func() { time.Sleep(2 * time.Second) })
	assert.Empty(c, seen.failures)
	require.Len(c, c.pods(), 3)
	for _, name := range c.pods() {
		metrics := c.kubectl("get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:9464/proxy/metrics", namespace, name))
		counts := validatorSeries.FindAllString(metrics, -1)
		c.Log(name, counts)
		assert.Contains(c, metrics, `telo_application_requests_total{application="dedicated",code="2xx"`)
		assert.Contains(c, counts, "telo_validator_cache_misses_total 0")
		assert.NotContains(c, counts, "telo_validator_cache_hits_total 0")
	}
}

// awaitRevision makes a change, and waits until a new revision is ready and has that many pods.
func (c cluster) awaitRevision(pods int, change ...string) {
	before := c.field("telo/dedicated", "{.status.readyRevision}")
	c.kubectl(change...)
	c.until("a new revision is ready", func() bool { return c.field("telo/dedicated", "{.status.readyRevision}") != before })
	c.until("the old pods are gone", func() bool { return len(c.pods()) == pods })
}

func setEdition(edition string) []string {
	return []string{"patch", "secret/dedicated", "-p", fmt.Sprintf(`{"stringData":{"EDITION":%q}}`, edition)}
}

func (c cluster) rollsWithoutFailure(url string) {
	seen := c.underLoad(url, func() { c.awaitRevision(3, setEdition("2")...) })
	assert.Empty(c, seen.failures)
	assert.Positive(c, seen.answers["hello 1"])
	assert.Positive(c, seen.answers["hello 2"])
}

func (c cluster) survivesABrokenRevision(url string) {
	const ready = `{.status.conditions[?(@.type=="Ready")]['reason','message']}`
	seen := c.underLoad(url, func() {
		c.kubectl(setEdition("no number")...)
		c.until("the failure shows", func() bool { return strings.HasPrefix(c.field("telo/dedicated", ready), "InitFailed") })
		cause := c.field("telo/dedicated", ready)
		c.Log(cause)
		assert.Contains(c, cause, "server (telo.yaml:")
		assert.NotContains(c, cause, "no number")
		c.kubectl(setEdition("2")...)
		c.kubectl("wait", "telo/dedicated", "--for=condition=Ready")
		c.until("the broken pod is gone", func() bool { return len(c.pods()) == 3 })
	})
	assert.Empty(c, seen.failures)
}

func (c cluster) scalesIn(url string) {
	seen := c.underLoad(url, func() {
		c.kubectl("scale", "telo/dedicated", "--replicas=1")
		c.until("one pod is left", func() bool { return len(c.pods()) == 1 })
	})
	assert.Empty(c, seen.failures)
}

func (c cluster) movesAndComesBack(url string) {
	before := c.field("service/dedicated", "{.spec.clusterIP}")
	seen := c.underLoad(url, func() {
		c.awaitRevision(0, "patch", "telo/dedicated", "--type=merge", "-p", `{"spec":{"dedicated":null}}`)
		c.awaitRevision(1, "patch", "telo/dedicated", "--type=merge", "-p", `{"spec":{"dedicated":{"resources":{}}}}`)
		time.Sleep(pod.Linger + 2*time.Second)
	})
	assert.Empty(c, seen.failures)
	assert.Equal(c, before, c.field("service/dedicated", "{.spec.clusterIP}"))
}

func (c cluster) failsOver(url string) {
	const promised = 10 * time.Second
	holder := c.kubectl("get", "lease/telo-manager", "-n", testenv.StateNamespace, "-o", "jsonpath={.spec.holderIdentity}")
	leader, _, _ := strings.Cut(holder, "_")
	client, deleted := newClient(false, 250*time.Millisecond), time.Now()
	c.kubectl("delete", "pod", leader, "-n", testenv.StateNamespace, "--wait=false")
	c.until("the old leader has stopped", func() bool { _, err := ask(client, url); return err != nil })
	c.until("the new leader answers", func() bool { _, err := ask(client, url); return err == nil })
	took := time.Since(deleted)
	c.Log("it answered again after", took)
	assert.Less(c, took, promised)

	assert.Equal(c, "configmap/made", c.kubectl("get", "configmap/made", "-o", "name"))
	c.kubectl("delete", "telo/shared")
	assert.Empty(c, c.kubectl("get", "configmap/made", "service/shared", "--ignore-not-found", "-o", "name"))
}
