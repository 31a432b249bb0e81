//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// reachProvider lets applications dial the tests' own server.
const reachProvider = "--allow-egress=127.0.0.1/32"

// provider keeps webhooks by id.
type provider struct {
	*httptest.Server
	mu      sync.Mutex
	token   string
	hooks   map[string]string
	removed []string
	// calls holds each request's method and id.
	calls []string
}

func newProvider(t *testing.T) *provider {
	p := &provider{hooks: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("/webhooks/{id}", p.serve)
	p.Server = httptest.NewServer(routes)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, r.Method+" "+r.PathValue("id"))
	var hook struct{ URL string }
	switch id := r.PathValue("id"); {
	case p.token != "" && r.Header.Get("Authorization") != "Bearer "+p.token:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodDelete:
		delete(p.hooks, id)
		p.removed = append(p.removed, id)
	case json.NewDecoder(r.Body).Decode(&hook) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		p.hooks[id] = hook.URL
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"since":"today"}`)
	}
}

func (p *provider) state() (hooks map[string]string, removed []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.hooks), p.removed
}

func (p *provider) history() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (p *provider) accept(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = token
}

func (t tenant) exists(name string, object client.Object) bool {
	t.Helper()
	err := t.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: t.namespace, Name: name}, object)
	if !apierrors.IsNotFound(err) {
		require.NoError(t, err)
	}
	return err == nil
}

func (t tenant) until(what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			require.FailNow(t, "timed out waiting until "+what, t.kubectl("get", "telo,events"))
		}
	}
}

func TestTheWebhookExample(t *testing.T) {
	cluster.StartManager(t, reachProvider)
	team, remote := newTenant(t), newProvider(t)
	remote.accept("first")
	team.kubectl("create", "secret", "generic", "provider", "--from-literal=PROVIDER_TOKEN=first")
	example, err := os.ReadFile(projectPath("examples/webhook/application.yaml"))
	require.NoError(t, err)
	cluster.Apply(t, team.namespace, strings.Replace(string(example), "https://provider.example.com", remote.URL, 1))

	assert.JSONEq(t, `{"subscribedSince":"today"}`, team.get(team.url("orders")+"/status"))
	hooks, _ := remote.state()
	assert.Equal(t, map[string]string{team.application("orders").Status.Effects[0].ID: "https://orders.example.com/events"}, hooks)

	remote.accept("second")
	team.kubectl("patch", "secret", "provider", "-p", `{"stringData":{"PROVIDER_TOKEN":"second"}}`)
	team.kubectl("delete", "telo", "orders", "--timeout=2m")
	hooks, _ = remote.state()
	assert.Empty(t, hooks)
}

func TestTheTenantExample(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/tenant/rights.yaml"), "-f", projectPath("examples/tenant/application.yaml"))
	web := &appsv1.Deployment{}
	// This cluster runs no pods, so the test reports them.
	becomeAvailable := func(replicas int32) {
		team.until("the Deployment is applied", func() bool { return team.exists("acme-web", web) && *web.Spec.Replicas == replicas })
		patch := client.MergeFrom(web.DeepCopy())
		web.Status = appsv1.DeploymentStatus{
			ObservedGeneration: web.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		}
		require.NoError(t, cluster.Client.Status().Patch(t.Context(), web, patch))
	}
	team.await("tenant", v1alpha1.DeferredCondition)
	assert.False(t, team.exists("acme-web", &corev1.Service{}))
	becomeAvailable(1)
	team.await("tenant", v1alpha1.ReadyCondition)
	assert.Equal(t, "acme", team.kubectl("get", "service", "acme-web", "-o", "jsonpath={.spec.selector.tenant}"))

	team.setEnv("tenant", v1alpha1.EnvVar{Name: "TENANT", Value: "acme"}, v1alpha1.EnvVar{Name: "PLAN", Value: "large"})
	becomeAvailable(3)
	team.await("tenant", v1alpha1.ReadyCondition)
	assert.Equal(t, "20", team.kubectl("get", "configmap", "acme-settings", "-o", "jsonpath={.data.MAX_PODS}"))

	team.kubectl("delete", "-f", projectPath("examples/tenant/application.yaml"), "--timeout=2m")
	assert.NotContains(t, team.kubectl("get", "quota,configmaps,deployments,services", "-o", "name"), "acme")
}

func TestS1DeletingTheNamespaceFinishes(t *testing.T) {
	manager := cluster.StartManager(t, reachProvider)
	team, neighbour, remote := newTenant(t), newTenant(t), newProvider(t)
	team.mayEdit(team)
	neighbour.mayEdit(team)
	elsewhere := strings.Replace(objectDocument("elsewhere", "a"), "metadata: { name: elsewhere }, data", "metadata: { name: elsewhere, namespace: "+neighbour.namespace+" }, data", 1)
	team.put("shop", remote, objectDocument("own", "a"), elsewhere, actionDocument("hook", "a"))
	team.kubectl("patch", "telo", "shop", "--type=merge", "-p", `{"spec":{"timeout":"5s"}}`)
	team.await("shop", v1alpha1.ReadyCondition)

	neighbour.kubectl("delete", "rolebinding", "edit")
	cluster.AwaitAccess(t, team.user(), neighbour.namespace, "get", false)
	team.kubectl("delete", "serviceaccount", "default")
	cluster.Kubectl(t, "delete", "namespace", team.namespace, "--timeout=2m")
	hooks, _ := remote.state()
	assert.Empty(t, hooks)
	assert.True(t, neighbour.exists("elsewhere", &corev1.ConfigMap{}), "the manager must not delete it with rights of its own")
	assert.Regexp(t, `Orphaned an effect that could not be undone.*ConfigMap `+neighbour.namespace+`/elsewhere.*cannot get`, manager.Log())
	assert.NotRegexp(t, `could not be undone.*/own`, manager.Log())
}

// mayEdit lets another tenant's default ServiceAccount edit this one's namespace.
func (t tenant) mayEdit(other tenant) {
	t.kubectl("create", "rolebinding", "edit", "--clusterrole=cluster-admin", "--serviceaccount="+other.namespace+":default")
	t.cluster.AwaitAccess(t, other.user(), t.namespace, "get", true)
}

func (t tenant) user() string { return "system:serviceaccount:" + t.namespace + ":default" }

func objectDocument(name, value string) string {
	return fmt.Sprintf("kind: Kube.Object\nmetadata: { name: %s }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: %[1]s }, data: { value: %s } }", name, value)
}

func actionDocument(name, value string) string {
	return fmt.Sprintf(`kind: Effect.Action
metadata: { name: %s }
inputs: { url: %s }
do: [{ name: put, invoke: !ref call, inputs: { method: PUT, url: /webhooks/%[1]s, body: { url: !cel inputs.url } } }]
undo: [{ name: drop, invoke: !ref call, inputs: { method: DELETE, url: /webhooks/%[1]s } }]`, name, value)
}

// put creates an application, or replaces its manifest.
func (t tenant) put(name string, remote *provider, documents ...string) {
	t.Helper()
	head := `kind: Telo.Application
metadata: { name: Shop }
imports: { Kube: builtin:kube, Effect: builtin:effect, Http: builtin:http-client, Timer: builtin:timer }
---
kind: Http.Request
metadata: { name: call }
client: { kind: Http.Client, baseUrl: "` + remote.URL + `", throwOnHttpError: true }`
	app := &v1alpha1.TeloApplication{ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: name}}
	known := t.exists(name, app)
	patch := client.MergeFrom(app.DeepCopy())
	app.Spec.Manifest = strings.Join(append([]string{head}, documents...), "\n---\n")
	if known {
		require.NoError(t, t.cluster.Client.Patch(t.Context(), app, patch))
	} else {
		require.NoError(t, t.cluster.Client.Create(t.Context(), app))
	}
}
