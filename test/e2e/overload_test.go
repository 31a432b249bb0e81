//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// recoveryTime is how long the siblings of an application that has ended their runner may be down.
const recoveryTime = 30 * time.Second

// overload is one way for an application to ask too much. Its name is the application's.
type overload struct {
	name string
	// provoke returns once the application has been stopped or named, or has had its way for a while.
	provoke func(culprit)
	// endsRunner is set if no budget holds it. Otherwise its siblings must fail no request.
	endsRunner bool
}

var overloads = []overload{
	{name: "nested-iteration", provoke: waitsWithinItsLimits},
	{name: "cpu-hog", provoke: waitsWithinItsLimits},
	{name: "json-body", provoke: postLargeBodies},
	{name: "big-response", provoke: leaveResponsesUnread},
	{name: "slow-upload", provoke: leaveUploadsUnfinished},
	{name: "client-json", provoke: answerWithLargeJSON},
	{name: "sqlite-stuck", provoke: deleteDuringItsQuery},
	{name: "many-files", provoke: nameOneConfigMapOften},
	{name: "kept-values", provoke: keepLargeValues},
	{name: "patterns", provoke: compileLargePatterns},
	{name: "script-job", provoke: allocateInAJob, endsRunner: true},
	{name: "script-handler", provoke: allocateInAHandler, endsRunner: true},
}

// culprit is the application of one overload, in a namespace with two siblings.
type culprit struct {
	tenant
	name    string
	manager *testenv.Manager
}

func TestR7AnOverloadStaysInItsNamespace(t *testing.T) {
	t.Parallel()
	bystander := newLoneTenant(t)
	manager := bystander.cluster.StartManager(t, "--leader-elect", reachProvider)
	bystander.kubectl("apply", "-f", projectPath("examples/hello"))
	defer keepAskingEvery(t, bystander.url("hello")+"/greet/Ada", leisure)()

	for _, o := range overloads {
		t.Run(o.name, func(t *testing.T) {
			o.run(culprit{tenant{t, bystander.cluster, bystander.cluster.Namespace(t)}, o.name, manager})
		})
	}

	bystander.until("only the bystander is left", func() bool { return len(bystander.versions("telo")) == 1 })
	assertPeakBelow(t, "the manager", manager.PID(), managerLimit)
	assert.NotContains(t, manager.Log(), deposed, "the manager has kept its lease")
}

func (o overload) run(c culprit) {
	// Calls in flight get some seconds to end, which the next overload need not wait for.
	defer c.kubectl("delete", "telo", "--all", "--wait=false")
	// One sibling runs scripts too, so that it is hard to tell from a culprit that does.
	c.kubectl("apply", "-f", projectPath("examples/hello"))
	c.cluster.Apply(c, c.namespace, strings.Replace(readFile(c.T, "testdata/load/script-handler.yaml"), "script-handler", "scripted", 1))
	siblings := []string{c.url("hello") + "/greet/Ada", c.url("scripted") + "/hello"}
	runner := c.runner()
	longestOutage := watchOutages(c.T, siblings)

	o.provoke(c)
	outage := longestOutage()
	if o.endsRunner {
		c.Logf("its siblings were down for %s at most", outage.Round(10*time.Millisecond))
		assert.Less(c, outage, recoveryTime)
		assert.NotEqual(c, runner, c.runner())
	} else {
		assert.Zero(c, outage, "its siblings have failed a request")
		require.Equal(c, runner, c.runner())
		assertPeakBelow(c.T, "its runner", runner, 512)
	}
	for _, sibling := range []string{"hello", "scripted"} {
		assert.NotContains(c, c.eventsOf(sibling), v1alpha1.RunnerCrashedReason, "%s is not to blame", sibling)
	}
}

// watchOutages keeps some applications under load. The function that it returns waits until all answer,
// and tells the longest time for which one did not.
func watchOutages(t *testing.T, urls []string) (longest func() time.Duration) {
	const clientsEach = 4
	finishing, finish := context.WithCancel(t.Context())
	outages := make([]time.Duration, clientsEach*len(urls))
	var clients sync.WaitGroup
	for i := range outages {
		clients.Go(func() {
			client := &http.Client{Transport: &http.Transport{}, Timeout: patience}
			defer client.CloseIdleConnections()
			for ; finishing.Err() == nil; time.Sleep(leisure) {
				began := time.Now()
				for t.Context().Err() == nil && time.Since(began) < patience && askOnce(t.Context(), client, urls[i%len(urls)]) != nil {
					time.Sleep(leisure)
					outages[i] = max(outages[i], time.Since(began))
				}
			}
		})
	}
	t.Cleanup(clients.Wait)
	return func() time.Duration {
		finish()
		clients.Wait()
		return slices.Max(outages)
	}
}

func (t tenant) eventsOf(name string) string {
	t.Helper()
	return t.kubectl("get", "events", "--field-selector=involvedObject.name="+name, "-o", `jsonpath={range .items[*]}{.reason}: {.message}{"\n"}{end}`)
}

func (c culprit) apply() { c.kubectl("apply", "-f", "testdata/load/"+c.name+".yaml") }

// awaitStatus waits until the status has a text, which names the limit.
func (c culprit) awaitStatus(text string) {
	c.Helper()
	c.until("the status says "+text, func() bool { return strings.Contains(fmt.Sprint(c.application(c.name).Status), text) })
}

// awaitLog waits until a line of the log has the application's name and a text.
func (c culprit) awaitLog(text string) {
	c.Helper()
	c.until("the log says "+text, func() bool { return strings.Contains(outputOf(c.manager, c.name), text) })
}

// hold opens connections, sends a text on each, and neither reads nor closes them.
func (c culprit) hold(url string, count int, text string) {
	for range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		require.NoError(c, err)
		c.Cleanup(func() { conn.Close() })
		go func() { _, _ = io.WriteString(conn, text) }() // The server may refuse to read it.
	}
}

// emptyObjects returns JSON that takes many times its size once it is decoded.
func emptyObjects(size int) string { return "[" + strings.Repeat("{},", size/3-1) + "{}]" }

// lingering is how long an overload goes on that only waits.
const lingering = 5 * time.Second

func waitsWithinItsLimits(c culprit) {
	c.apply()
	c.await(c.name, v1alpha1.InitializedCondition)
	time.Sleep(lingering)
	c.awaitReason(c.name, v1alpha1.ProgressingReason)
}

func postLargeBodies(c culprit) {
	c.apply()
	body := emptyObjects(1_000_000)
	c.hold(c.url(c.name), 45, fmt.Sprintf("POST /in HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body))
	c.awaitLog("is limited to")
}

func leaveResponsesUnread(c culprit) {
	c.apply()
	c.hold(c.url(c.name), 40, "GET /report HTTP/1.1\r\nHost: shop\r\n\r\n")
	c.awaitLog("is limited to")
}

func leaveUploadsUnfinished(c culprit) {
	const size = 1_000_000
	c.apply()
	url := c.url(c.name)
	c.hold(url, 256, fmt.Sprintf("POST /in HTTP/1.1\r\nHost: shop\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat("x", size-1)))
	time.Sleep(lingering)
	assert.Equal(c, "hi", c.get(url+"/hello"), "slow clients do not hold every slot")
}

func answerWithLargeJSON(c culprit) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, emptyObjects(30_000_000))
	}))
	defer other.Close()
	c.cluster.Apply(c, c.namespace, strings.Replace(readFile(c.T, "testdata/load/client-json.yaml"), "http://127.0.0.1:9999", other.URL, 1))
	c.awaitStatus("is limited to")
}

func deleteDuringItsQuery(c culprit) {
	c.apply()
	c.await(c.name, v1alpha1.InitializedCondition)
	c.kubectl("delete", "telo", c.name, "--timeout=2m")
}

const idle = "kind: Telo.Application\nmetadata: { name: App }\nimports: { Run: builtin:run }\n"

func nameOneConfigMapOften(c culprit) {
	require.NoError(c, c.cluster.Client.Create(c.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "large"}, Data: map[string]string{"file": strings.Repeat("x", 1_000_000)},
	}))
	app := &v1alpha1.TeloApplication{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name}, Spec: v1alpha1.TeloApplicationSpec{Manifest: idle}}
	for i := range 600 {
		app.Spec.FilesFrom = append(app.Spec.FilesFrom, v1alpha1.FilesSource{ConfigMapRef: v1alpha1.Reference{Name: "large"}, Path: fmt.Sprint("copy-", i)})
	}
	require.NoError(c, c.cluster.Client.Create(c.Context(), app))
	c.awaitStatus("files may take 16 MiB")
}

func keepLargeValues(c culprit) {
	documents := []string{idle, "kind: Telo.Definition\nmetadata: { name: Holder }\nschema: { type: object, properties: { held: { x-telo-eval: compile } } }\n"}
	for i := range 40 {
		documents = append(documents, fmt.Sprintf("kind: Self.Holder\nmetadata: { name: rows%d }\nheld: !cel range(1500000)\n", i))
	}
	c.create(c.name, strings.Join(documents, "---\n"))
	c.awaitStatus("is limited to")
}

func compileLargePatterns(c culprit) {
	c.create(c.name, idle+"targets: [{ invoke: !ref match }]\n---\nkind: Run.Value\nmetadata: { name: match }\n"+
		`value: !cel "range(40).map(i, regexExtract('a', join(range(3000).map(j, '[a-z]{1000}'), '') + string(i)))"`)
	c.awaitStatus("a pattern may take")
}

func allocateInAJob(c culprit) {
	c.apply()
	stalled := meta.FindStatusCondition(c.await(c.name, v1alpha1.StalledCondition).Status.Conditions, v1alpha1.StalledCondition)
	assert.Equal(c, v1alpha1.RunnerCrashedReason, stalled.Reason)
	assert.Contains(c, stalled.Message, "ran out of memory")
}

func allocateInAHandler(c culprit) {
	c.apply()
	url := c.url(c.name)
	// On a slow machine a call runs out of time first, and the next goes on from there.
	c.until("a request is cut off", func() bool {
		_, err := testenv.Get(c.Context(), url+"/hoard")
		return err != nil && !strings.Contains(err.Error(), "500 Internal Server Error")
	})
	c.until("an Event names it", func() bool {
		return strings.Contains(c.eventsOf(c.name), v1alpha1.RunnerCrashedReason+": its runner ran out of memory")
	})
	assert.Regexp(c, `limit of 512 MiB.*`+c.name, c.manager.Log())
	c.awaitAnswer(url + "/hello")
}
