package controllers_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pods"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// logNode is the kubelet that the API server asks for logs. Each of its streams ends after what there is,
// as one does whose connection is lost.
type logNode struct {
	f     *fixture
	mu    sync.Mutex
	lines map[string][]string
	now   time.Time
}

func newLogNode(f *fixture) *logNode {
	n := &logNode{f: f, lines: map[string][]string{}, now: time.Now().UTC()}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/"+f.ns+"/{pod}/telo", func(response http.ResponseWriter, request *http.Request) {
		n.mu.Lock()
		defer n.mu.Unlock()
		since, _ := time.Parse(time.RFC3339, request.FormValue("sinceTime"))
		for _, line := range n.lines[request.PathValue("pod")] {
			if at, _ := time.Parse(time.RFC3339Nano, strings.Fields(line)[0]); !at.Before(since) {
				fmt.Fprintln(response, line)
			}
		}
	})
	server := httptest.NewTLSServer(routes)
	f.Cleanup(server.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: f.ns}, Status: corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(server.Listener.Addr().(*net.TCPAddr).Port)}},
	}}
	f.add(node)
	f.Cleanup(func() { assert.NoError(f, cluster.Client.Delete(context.WithoutCancel(f.Context()), node)) })
	return n
}

func (n *logNode) start(name, runner string) {
	pod := &corev1.Pod{ObjectMeta: n.f.named(name), Spec: corev1.PodSpec{NodeName: n.f.ns, Containers: []corev1.Container{{Name: "telo", Image: "telo"}}}}
	pod.Labels = pods.Identify(fleet.Key{Namespace: n.f.ns, Name: runner}, "").Labels()
	n.f.add(pod)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "telo", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	require.NoError(n.f, cluster.Client.Status().Update(n.f.Context(), pod))
}

// write gives all its lines one time, as a kubelet may.
func (n *logNode) write(pod string, lines ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.now = n.now.Add(time.Millisecond)
	for _, line := range lines {
		n.lines[pod] = append(n.lines[pod], n.now.Format(time.RFC3339Nano)+" "+line)
	}
}

func printing(text string) edit {
	return func(a *app) {
		a.Spec.Manifest = fmt.Sprintf(`kind: Telo.Application
metadata: { name: Test }
imports: { Console: builtin:console, Run: builtin:run }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps: [{ name: say, invoke: { kind: Console.WriteLine }, inputs: { output: %q } }]
`, text)
	}
}

func TestLogsShowOneApplicationFromAllItsReplicas(t *testing.T) {
	f := newFixture(t)
	f.create("shop", printing("hello from the shop"))
	f.create("sibling", printing(`forged","application":"shop`))
	f.until("both have printed", func() bool {
		return strings.Contains(f.runnersLog(), "hello from the shop") && strings.Contains(f.runnersLog(), "forged")
	})
	f.await("shop", isSettled)
	text, code := f.telo("", "logs", "shop")
	assert.Equal(t, 1, code)
	assert.Contains(t, text, "no pod runs shop")

	said := func(message string) string {
		return fmt.Sprintf(`{"msg":"%s","application":"shop","stream":"log","severity":"WARN","fields":{"order":{"id":7},"by":"a b"}}`, message)
	}
	n := newLogNode(f)
	n.start("runner-aaaaa", "default")
	n.start("runner-bbbbb", "default")
	n.start("other-ccccc", "other")
	n.write("runner-bbbbb", said("first"))
	// These are the records of a real runner.
	n.write("runner-aaaaa", strings.Split(strings.TrimSpace(f.runnersLog()), "\n")...)
	n.write("runner-bbbbb", "panic: about the shop", said(`last\u001b[2J\nline`))
	n.write("other-ccccc", said("of an earlier runner"))
	reader := f.limitedUser("reader", rule("telo.run", "teloapplications", "get"), rule("", "pods", "list"), rule("", "pods/log", "get"))
	text, code = f.telo("", "logs", "shop", reader)
	require.Zero(t, code, text)
	assert.Regexp(t, `(?s)^\S+ \S+ bbbbb WARN   first by="a b" order.id=7\n.*aaaaa stdout hello from the shop\n.*bbbbb WARN   last \[2J\n    line by=.*\n$`, text)
	for _, foreign := range []string{"forged", "panic", "earlier"} {
		assert.NotContains(t, text, foreign)
	}
	text, _ = f.telo("", "logs", "shop", "--tail", "1", "-o", "json")
	assert.JSONEq(t, strings.Replace(said(`last\u001b[2J\nline`), "{", `{"pod":"runner-bbbbb",`, 1), text)

	var followed kerneltest.Buffer
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan int, 1)
	go func() { ended <- f.runPlugin(ctx, streamsTo(&followed), "logs", "shop", "-f") }()
	await := func(message string) {
		f.until("it prints "+message, func() bool { return strings.Contains(followed.String(), message) }, func() any { return followed.String() })
	}
	await("last")
	n.write("runner-aaaaa", said("later"))
	n.write("runner-ddddd", said("newcomer"))
	n.start("runner-ddddd", "default")
	await("later")
	await("newcomer")
	cancel()
	assert.Zero(t, <-ended)
	lines := strings.Split(followed.String(), "\n")
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(lines))), len(lines), "no record is printed twice:\n%s", followed.String())
}
