//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func (t tenant) create(name, manifest string) {
	t.Helper()
	require.NoError(t, t.cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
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

// flood sends requests all at once, and returns the errors.
func flood(t *testing.T, url string, requests int) []error {
	failures := make([]error, requests)
	var clients sync.WaitGroup
	for i := range requests {
		clients.Go(func() { _, failures[i] = testenv.Get(t.Context(), url) })
	}
	clients.Wait()
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// assertAllFail floods a route whose handler cannot succeed.
func assertAllFail(t *testing.T, url string, requests int) {
	failures := flood(t, url, requests)
	assert.Len(t, failures, requests, url)
	for _, err := range failures {
		assert.ErrorContains(t, err, "500 Internal Server Error", url)
	}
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

func outputOf(manager *testenv.Manager, application string) string {
	return strings.Join(regexp.MustCompile(`"application":"`+application+`".*`).FindAllString(manager.Log(), -1), "\n")
}

// withPanickingTimer returns a build overlay in which a delay of a minute panics. No manifest is known
// that makes the real modules panic.
func withPanickingTimer(t *testing.T) string {
	const sleep = `	return value.MapOf("value", inputs.Value)`
	original, dir := projectPath("internal/modules/timer/timer.go"), t.TempDir()
	source := readFile(t, original)
	require.Contains(t, source, sleep)
	altered, overlay := filepath.Join(dir, "timer.go"), filepath.Join(dir, "overlay.json")
	source = strings.Replace(source, sleep, "if inputs.Duration == time.Minute { panic(`a planted bug`) }\n"+sleep, 1)
	require.NoError(t, os.WriteFile(altered, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, altered), 0o600))
	return overlay
}

func TestAbuseHarmsOnlyTheAbuser(t *testing.T) {
	manager := cluster.StartAlteredManager(t, withPanickingTimer(t))
	team := newTenant(t)
	abuses := map[string]struct {
		requests int
		logged   string
	}{
		"loop":      {2, "units of work"},
		"recursion": {100, "calls may nest"},
		"value":     {100, "is limited to"},
		"database":  {1, "in-memory stores"},
		"panic":     {100, "a planted bug"},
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
	runner := team.runner()

	holdSlowClients(t, team.url("slow"), 1100)
	var abusers sync.WaitGroup
	for name, abuse := range abuses {
		url := team.url(name) + "/" + name
		abusers.Go(func() { assertAllFail(t, url, abuse.requests) })
	}
	team.get(team.url("store") + "/store") // A cache evicts to stay within its limit.
	team.get(team.url("output") + "/output")
	assert.NotEmpty(t, flood(t, team.url("wait")+"/wait", 600), "calls past the cap are refused")
	abusers.Wait()

	for name, abuse := range abuses {
		assert.Contains(t, outputOf(manager, name), abuse.logged, "%s is stopped by its limit", name)
	}
	assert.Less(t, strings.Count(manager.Log(), `"output"`), 10000, "its output was cut down")
	assertPeakBelow(t, "the runner", runner, 512)
	assertPeakBelow(t, "the manager", manager.PID(), managerLimit)
}

// The crowd's own limits add up to several times what their runner may take.
func TestACrowdOfAbusersCannotFillItsRunner(t *testing.T) {
	manager := cluster.StartManager(t)
	team := newTenant(t)
	crowd := make([]string, 40)
	for i := range crowd {
		team.create(fmt.Sprint("abuser-", i), readFile(t, "testdata/abuse.yaml"))
	}
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	for i := range crowd {
		crowd[i] = team.url(fmt.Sprint("abuser-", i))
	}
	stop := keepAsking(t, team.url("hello")+"/greet/Ada")
	defer stop()
	runner := team.runner()

	var abusers sync.WaitGroup
	for _, url := range crowd {
		abusers.Go(func() {
			assertAllFail(t, url+"/database", 1)
			assertAllFail(t, url+"/value", 4)
		})
	}
	abusers.Wait()
	assertPeakBelow(t, "the runner", runner, 512)
	assertPeakBelow(t, "the manager", manager.PID(), managerLimit)
}

func TestAThousandApplicationsLeaveNothingBehind(t *testing.T) {
	manager := startLeanManager(t)
	team := newTenant(t)
	manifest := strings.Replace(readFile(t, projectPath("examples/gitops/apps/greeter/telo.yaml")), "type: string", "type: string, default: Hi", 1)
	// This one stays, so that all rounds run in one process.
	team.create("resident", manifest)
	passing := client.MatchingLabels{"stay": "short"}
	cycle := func(round int) {
		for i := range 100 {
			require.NoError(t, cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
				ObjectMeta: metav1.ObjectMeta{Namespace: team.namespace, Name: fmt.Sprintf("app-%d-%d", round, i), Labels: passing},
				Spec:       v1alpha1.TeloApplicationSpec{Manifest: manifest},
			}))
		}
		for i := range 100 {
			team.get(team.url(fmt.Sprintf("app-%d-%d", round, i)) + "/greeting")
		}
		require.NoError(t, cluster.Client.DeleteAllOf(t.Context(), &v1alpha1.TeloApplication{}, client.InNamespace(team.namespace), passing))
		require.Eventually(t, func() bool {
			var left v1alpha1.TeloApplicationList
			return cluster.Client.List(t.Context(), &left, client.InNamespace(team.namespace), client.Limit(2)) == nil && len(left.Items) == 1
		}, patience, pause)
	}
	cycle(0)
	before, runner := manager.Metrics(t), team.runner()
	peak, descriptors := peakMemory(t, runner), countDescriptors(t, runner)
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
	assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Less(c, countDescriptors(t, runner), descriptors+20) }, patience, pause)
	t.Logf("the runner's first hundred took %.0f MiB", peak)
	assertPeakBelow(t, "the runner", runner, peak+18)
}

func countDescriptors(t *testing.T, pid int) int {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	require.NoError(t, err)
	return len(descriptors)
}
