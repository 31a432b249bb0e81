//go:build e2e

package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c cluster) editorIsServed() {
	const as = "--as=editor"
	c.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	// Both want port 80, so the second has another in the pod.
	c.serve("first", "greeter", "{}")
	c.serve("shop", "greeter", `env: [{ name: EDITION, value: "7" }]`)
	assert.Equal(c, "80", c.field("service/first", "{.spec.ports[0].targetPort}"))

	var starts []string
	for line := range strings.Lines(c.kubectl(as, "logs", "service/shop")) {
		var record struct{ Application string }
		require.NoError(c, json.Unmarshal([]byte(line), &record), line)
		if strings.Contains(line, "the greeter starts") {
			starts = append(starts, record.Application)
		}
	}
	assert.Equal(c, []string{"first", "shop"}, starts)

	ctx, cancel := context.WithTimeout(c.Context(), patience)
	forward := c.command(ctx, as, "port-forward", "--address=127.0.0.1", "service/shop", ":80")
	output, err := forward.StdoutPipe()
	require.NoError(c, err)
	require.NoError(c, forward.Start())
	defer func() {
		cancel()
		_ = forward.Wait() // It was killed.
	}()
	announcement, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(c, err)
	answer, err := ask(newClient(false, patience), "http://"+regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(announcement))
	require.NoError(c, err)
	assert.Equal(c, "hello 7", answer)

	c.teloRunner("default", "{}")
	c.kubectl(as, "scale", "telorunner/default", "--replicas=2")
	c.kubectl(as, "autoscale", "telorunner/default", "--min=2", "--max=3")
	c.kubectl("wait", "telorunner/default", "--for=jsonpath={.status.readyReplicas}=2", "--timeout=3m")
}

func (c cluster) applicationsChange() {
	url := c.serve("shop", "greeter", "{}")
	before := c.processes()
	seen := c.failsNoRequest(url, func() {
		c.serve("sibling", "greeter", "{}")
		c.awaitRevision("shop", "patch", "telo/shop", "--type=merge", "-p", `{"spec":{"env":[{"name":"EDITION","value":"2"}]}}`)
		c.kubectl("delete", "telo/sibling")
	})
	assert.Positive(c, seen.answers["hello 2"])
	assert.Equal(c, before, c.processes())

	c.kubectl("delete", "telo/shop")
	c.until("the runner is gone", func() bool { return c.kubectl("get", "deployments,pods,secrets,services", "-o", "name") == "" })
}

func (c cluster) statusTellsTheTruth() {
	c.kubectl("create", "quota", "none", "--hard=pods=0")
	c.application("shop", "greeter", "{}")
	c.awaitCause("shop", "Ready", "exceeded quota: none")
	c.kubectl("delete", "quota", "none")
	url := c.expose("shop")

	c.failsNoRequest(url, func() {
		for _, broken := range []struct{ spec, cause string }{
			{"nodeSelector: { pool: absent }", "cannot be scheduled"},
			{"containers: [{ name: telo, image: localhost/absent:1, imagePullPolicy: Never }]", "cannot pull the image localhost/absent:1"},
			{"hostPID: true", "violates PodSecurity"},
			{"volumes: [{ name: more, secret: { secretName: absent } }], containers: [{ name: telo, volumeMounts: [{ name: more, mountPath: /more }] }]", `secret "absent" not found`},
		} {
			c.teloRunner("default", "{ podTemplate: { spec: { "+broken.spec+" } } }")
			c.awaitCause("shop", "RunnerDegraded", broken.cause)
		}
		c.teloRunner("default", "{}")
		c.until("the trouble is over", func() bool { return !strings.HasPrefix(c.condition("shop", "RunnerDegraded"), "True") })
	})
}

// policyIsWritten also shows that the policy works, on a cluster that enforces policies.
func (c cluster) policyIsWritten() {
	c.apply("apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: closed }\nspec: { podSelector: {} }")
	c.application("shop", "greeter", "{}")
	c.awaitReady("shop")
	const ours = "networkpolicy/telo-runner-default"
	assert.Equal(c, "9465", c.field(ours, "{.spec.ingress[*].ports[*].port}"))
	var managerLabels map[string]string
	require.NoError(c, json.Unmarshal([]byte(c.field(ours, "{.spec.ingress[*].from[*].podSelector.matchLabels}")), &managerLabels))
	for name, value := range managerLabels {
		assert.Contains(c, c.manager().pods(name+"="+value), c.leader())
	}
	c.kubectl("delete", "networkpolicy/closed")
	c.kubectl("wait", ours, "--for=delete")
}
