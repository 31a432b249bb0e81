//go:build e2e

package cluster

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const (
	// testLabel is on the namespaces that the tests make.
	testLabel  = "telo.run/e2e"
	runnerPods = "telo.run/component=runner"
)

// tenant makes a namespace under the restricted profile. Its deletion begins when the test ends.
func (c cluster) tenant() cluster {
	const namespace = `{ "apiVersion": "v1", "kind": "Namespace", "metadata": { "generateName": "telo-e2e-",
		"labels": { "` + testLabel + `": "true", "pod-security.kubernetes.io/enforce": "restricted" } } }`
	name, err := c.try(namespace, "create", "--filename", "-", "-o", "jsonpath={.metadata.name}")
	require.NoError(c, err)
	c.namespace = name
	c.Cleanup(func() {
		if c.Failed() {
			c.describe()
		}
		c.kubectl("delete", "namespace", name, "--wait=false", "--ignore-not-found")
	})
	return c
}

// describe logs what explains a failure.
func (c cluster) describe() {
	state, _ := c.try("", "get", "telo,pods,services,endpointslices", "-o", "wide")
	runners, _ := c.try("", "logs", "--selector", runnerPods, "--prefix", "--tail=30")
	managers, _ := c.manager().try("", "logs", "--selector", managerPods, "--tail=30")
	c.Log(state, "\n", runners, "\n", managers)
}

// application applies a manifest of testdata, with the rest of the spec in YAML.
func (c cluster) application(name, manifest, spec string) {
	c.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", manifest+".yaml"))
	require.NoError(c, err)
	app := v1alpha1.TeloApplication{Spec: v1alpha1.TeloApplicationSpec{Manifest: string(text)}}
	app.APIVersion, app.Kind, app.Name = v1alpha1.GroupVersion.String(), v1alpha1.Kind, name
	require.NoError(c, yaml.UnmarshalStrict([]byte(spec), &app.Spec))
	document, err := json.Marshal(app)
	require.NoError(c, err)
	c.apply(string(document))
}

// serve applies an application, and returns its URL once it answers.
func (c cluster) serve(name, manifest, spec string) string {
	c.Helper()
	c.application(name, manifest, spec)
	c.awaitReady(name)
	return c.expose(name)
}

func (c cluster) teloRunner(name, spec string) {
	c.Helper()
	c.apply("apiVersion: telo.run/v1alpha1\nkind: TeloRunner\nmetadata: { name: " + name + " }\nspec: " + spec)
}

func (c cluster) awaitReady(app string) {
	c.Helper()
	c.kubectl("wait", "telo/"+app, "--for=condition=Ready", "--timeout=3m")
}

// condition returns the status, the reason and the message of an application's condition.
func (c cluster) condition(app, kind string) string {
	return c.field("telo/"+app, `{.status.conditions[?(@.type=="`+kind+`")]['status','reason','message']}`)
}

// awaitCause waits until a condition of an application names a cause.
func (c cluster) awaitCause(app, kind, cause string) {
	c.Helper()
	c.until(app+" says "+cause, func() bool { return strings.Contains(c.condition(app, kind), cause) })
	c.Log(kind, c.condition(app, kind))
}

// awaitRevision makes a change, and waits until a new revision of an application is ready.
func (c cluster) awaitRevision(app string, change ...string) {
	c.Helper()
	before := c.field("telo/"+app, "{.status.readyRevision}")
	c.kubectl(change...)
	c.until("a new revision is ready", func() bool { return c.field("telo/"+app, "{.status.readyRevision}") != before })
}

func (c cluster) pods(selector string) []string {
	return strings.Fields(c.kubectl("get", "pods", "--selector", selector, "-o", "jsonpath={.items[*].metadata.name}"))
}

// processes changes whenever a runner of the namespace is started.
func (c cluster) processes() string {
	return c.kubectl("get", "pods", "--selector", runnerPods, "-o", "jsonpath={.items[*].status.containerStatuses[*].containerID}")
}

// awaitNewPods makes a change, and waits until no earlier pod of the namespace's runners is left.
func (c cluster) awaitNewPods(change func()) {
	c.Helper()
	before := c.pods(runnerPods)
	change()
	c.until("the old pods are gone", func() bool {
		return !slices.ContainsFunc(c.pods(runnerPods), func(pod string) bool { return slices.Contains(before, pod) })
	})
}

// booking runs that manifest, and returns its URL and a witness that runs in a namespace of its own.
func (c cluster) booking(spec string) (url string, witness cluster) {
	witness = c.tenant()
	witness.application("witness", "witness", "{}")
	witness.kubectl("create", "role", "configmaps", "--verb=*", "--resource=configmaps")
	witness.kubectl("create", "rolebinding", "configmaps", "--role=configmaps", "--serviceaccount="+c.namespace+":default")
	witness.expose("witness")
	address := witness.field("service/witness", "{.spec.clusterIP}")
	environment := `env: [{ name: WITNESS, value: "http://` + address + `:8080" }, { name: ELSEWHERE, value: ` + witness.namespace + ` }]`
	// The action is undone while its witness still runs.
	c.Cleanup(func() { _, _ = c.try("", "delete", "telo/booking", "--ignore-not-found") })
	return c.serve("booking", "booking", spec+"\n"+environment), witness
}

var noted = regexp.MustCompile(`noted ([\w-]+)`)

// notes returns what the namespace's witness has been told: the ticks, and all else.
func (c cluster) notes() (ticks, others []string) {
	for _, match := range noted.FindAllStringSubmatch(c.kubectl("logs", "service/witness"), -1) {
		if second, isTick := strings.CutPrefix(match[1], "tick-"); isTick {
			ticks = append(ticks, second)
		} else if match[1] != "greeting" {
			others = append(others, match[1])
		}
	}
	return ticks, others
}
