//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/test/testenv"
)

func (t tenant) create(name, manifest string) {
	t.Helper()
	require.NoError(t, cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: name},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: manifest},
	}))
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// figure returns the number that follows a name at the start of a line.
func figure(t *testing.T, text, name string) float64 {
	match := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindStringSubmatch(text)
	require.NotNil(t, match, name)
	number, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return number
}

// flood sends requests all at once, and returns how many failed.
func flood(t *testing.T, url string, requests int) int64 {
	var failed atomic.Int64
	var clients sync.WaitGroup
	for range requests {
		clients.Go(func() {
			if _, err := testenv.Get(t.Context(), url); err != nil {
				failed.Add(1)
			}
		})
	}
	clients.Wait()
	return failed.Load()
}

func holdSlowClients(t *testing.T, url string, count int) {
	for range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, "GET /wait HTTP/1.1\r\nHost: slow\r\nX-Filler: "+strings.Repeat("x", 8000))
		require.NoError(t, err)
	}
}

func TestAbuseHarmsOnlyTheAbuser(t *testing.T) {
	manager := cluster.StartManager(t)
	team := newTenant(t)
	abuses := map[string]struct {
		requests int
		logged   string
	}{
		"loop":      {2, "units of work"},
		"recursion": {100, "calls may nest"},
		"value":     {100, "bytes of memory"},
		"database":  {1, "memory"},
	}
	manifest := readFile(t, "testdata/abuse.yaml")
	for name := range abuses {
		team.create(name, manifest)
	}
	for _, name := range []string{"slow", "wait", "store", "output"} {
		team.create(name, manifest)
	}
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	stop := keepAsking(t, team.url("hello")+"/greet/Ada")
	defer stop()

	holdSlowClients(t, team.url("slow"), 1100)
	var abusers sync.WaitGroup
	for name, abuse := range abuses {
		url := team.url(name) + "/" + name
		abusers.Go(func() { assert.EqualValues(t, abuse.requests, flood(t, url, abuse.requests), name) })
	}
	team.get(team.url("store") + "/store") // A cache evicts to stay within its limit.
	team.get(team.url("output") + "/output")
	assert.Positive(t, flood(t, team.url("wait")+"/wait", 600), "calls past the cap are refused")
	abusers.Wait()

	for name, abuse := range abuses {
		assert.True(t, regexp.MustCompile(`"`+name+`".*`+abuse.logged).MatchString(manager.Log()), "%s is stopped by its limit", name)
	}
	assert.Less(t, strings.Count(manager.Log(), `"output"`), 10000, "its output was cut down")
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", manager.PID())); err == nil {
		peak := figure(t, string(status), "VmHWM:") / 1024
		t.Logf("the manager's memory peaked at %.0f MiB", peak)
		assert.Less(t, peak, 512.0)
	}
}

func TestAThousandApplicationsLeaveNothingBehind(t *testing.T) {
	manager := cluster.StartManager(t)
	team := newTenant(t)
	manifest := strings.Replace(readFile(t, projectPath("examples/gitops/apps/greeter/telo.yaml")), "type: string", "type: string, default: Hi", 1)
	cycle := func(round int) {
		for i := range 100 {
			team.create(fmt.Sprintf("app-%d-%d", round, i), manifest)
		}
		for i := range 100 {
			team.get(team.url(fmt.Sprintf("app-%d-%d", round, i)) + "/greeting")
		}
		require.NoError(t, cluster.Client.DeleteAllOf(t.Context(), &v1alpha1.TeloApplication{}, client.InNamespace(team.namespace)))
		require.Eventually(t, func() bool {
			var left v1alpha1.TeloApplicationList
			return cluster.Client.List(t.Context(), &left, client.InNamespace(team.namespace), client.Limit(1)) == nil && len(left.Items) == 0
		}, patience, pause)
	}
	cycle(0)
	before := manager.Metrics(t)
	for round := 1; round < 10; round++ {
		cycle(round)
	}
	// The slack is far below one goroutine or descriptor for each application. The collector's next
	// goal is twice the live heap, so that slack is 10 KiB each.
	for name, slack := range map[string]float64{"go_goroutines": 50, "process_open_fds": 20, "go_memstats_next_gc_bytes": 18 << 20} {
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Less(c, figure(t, manager.Metrics(t), name), figure(t, before, name)+slack)
		}, patience, pause, name)
		t.Logf("%s went from %.0f to %.0f", name, figure(t, before, name), figure(t, manager.Metrics(t), name))
	}
}
