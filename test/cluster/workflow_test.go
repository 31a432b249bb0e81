//go:build e2e

package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A long sleep spans the updates, and short ones begin and end all through them.
func (c cluster) workflowsSleepAcrossUpdates() {
	const longSleep = 90 * time.Second
	database := c.sharePostgreSQL()
	witness := c.tenant()
	witness.serve("witness", "witness", "{}")
	c.teloRunner("default", "{ replicas: 2, resources: { requests: { cpu: 10m } } }")
	address := c.serve("sleeper", "sleeper", fmt.Sprintf(
		`env: [{ name: EDITION, value: "1" }, { name: DATABASE_URL, value: %q }, { name: WITNESS, value: "http://%s:8080" }]`,
		database, witness.field("service/witness", "{.spec.clusterIP}")))
	c.kubectl("wait", "telorunner/default", "--for=condition=Ready", "--timeout=3m")
	client := newClient(false, 10*time.Second)
	start := func(run string, sleep time.Duration) {
		_, err := ask(client, address+"/"+run+"/"+sleep.String())
		assert.NoError(c, err, run)
	}

	began := time.Now()
	start("long", longSleep)
	c.awaitSeries(`workflow_runs{application="sleeper",namespace="` + c.namespace + `",resource="nap",state="waiting"} 1`)
	short := c.keepStarting(func(run string) { start(run, 3*time.Second) }, func() {
		c.awaitRevision("sleeper", "patch", "telo/sleeper", "--type=json", "-p", `[{"op":"replace","path":"/spec/env/0/value","value":"2"}]`)
		c.awaitNewPods(func() { c.kubectl("rollout", "restart", "deployment/telo-runner-default") })
	})
	require.Less(c, time.Since(began), longSleep, "the updates took longer than the sleep that is to span them")
	c.Logf("%d short runs began during the updates, which ended after %s", len(short), time.Since(began).Round(time.Second))

	var notes []string
	told := func(prefix string) (count int) {
		for _, note := range notes {
			if strings.HasPrefix(note, prefix) {
				count++
			}
		}
		return count
	}
	all := append([]string{"long"}, short...)
	c.until("every run has woken", func() bool {
		_, notes = witness.notes()
		return !slices.ContainsFunc(all, func(run string) bool { return told(run+"-woken") == 0 })
	})
	c.Log("the long run had woken after", time.Since(began).Round(time.Second))
	assert.GreaterOrEqual(c, time.Since(began), longSleep)
	assert.Subset(c, notes, []string{"long-begun-1", "long-woken-2"})
	for _, run := range all {
		assert.Equal(c, []int{1, 1}, []int{told(run + "-begun"), told(run + "-woken")}, "the steps of "+run)
	}
	assert.True(c, strings.HasPrefix(c.condition("sleeper", "Healthy"), "True"))
}

// keepStarting starts a few runs a second while change runs, and returns their names.
func (c cluster) keepStarting(start func(run string), change func()) []string {
	var runs []string
	ctx, stop := context.WithCancel(c.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			run := fmt.Sprint("short", len(runs))
			start(run)
			runs = append(runs, run)
		}
	}()
	func() {
		defer func() { <-stopped }()
		defer stop()
		change()
	}()
	return runs
}

// awaitSeries waits until every runner's pod of the namespace shows a series.
func (c cluster) awaitSeries(series string) {
	for _, pod := range c.pods(runnerPods) {
		c.until(pod+" shows "+series, func() bool {
			return strings.Contains(c.kubectl("get", "--raw", "/api/v1/namespaces/"+c.namespace+"/pods/"+pod+":9464/proxy/metrics"), series)
		})
	}
}

// sharePostgreSQL makes a database in this machine's PostgreSQL, and returns a URL by which pods reach it.
func (c cluster) sharePostgreSQL() string {
	host := c.setting("HOST_ADDRESS", "an address of this machine that pods can reach")
	local := c.setting("POSTGRES_URL", "a PostgreSQL, by running under hack/with-databases")
	connection, err := pgx.Connect(c.Context(), local)
	require.NoError(c, err)
	defer connection.Close(c.Context())
	name := strings.ReplaceAll(c.namespace, "-", "_")
	_, err = connection.Exec(c.Context(), "CREATE DATABASE "+name)
	require.NoError(c, err)

	shared, err := url.Parse(local)
	require.NoError(c, err)
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	require.NoError(c, err)
	c.Cleanup(func() { _ = listener.Close() })
	go forward(listener, shared.Host)
	shared.Host, shared.Path = listener.Addr().String(), name
	return shared.String()
}

// forward passes connections on to an address, until the listener is closed.
func forward(listener net.Listener, address string) {
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			_ = client.Close()
			continue
		}
		go pipe(server, client)
		go pipe(client, server)
	}
}
