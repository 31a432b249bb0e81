package controllers_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

func TestReadersAndRepairsGoOnWhileAnObjectIsDegraded(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(kube("web", "apps/v1", "Deployment", webSpec("", "")), configMap("named", "!cel resources.web.object.metadata.name"),
		configMap("out", `!cel "string(resources.web.object.?status.availableReplicas.orValue(0))"`)))
	f.reportWeb(1, rolledOut)
	f.await("shop", isReady, isHealthy)

	f.reportWeb(0, rolledOut)
	f.awaitValue("out", "0")
	f.await("shop", isReady, isUnhealthy("web (telo.yaml:7): Deployment "+f.ns+"/web is not ready"), has("Reconciling", "Unhealthy"))
	f.remove(f.configMap("named"))
	f.awaitValue("named", "web")
	assert.Contains(t, f.awaitEvent("Repaired").Note, "somebody has deleted it")

	f.edit("shop", rollBackAfter(time.Second))
	f.await("shop", has("Ready", "Unhealthy", "is not ready"), has("Stalled", "Unhealthy"))
	f.edit("shop", timeout(time.Hour))
	f.reportWeb(1, rolledOut)
	f.await("shop", isReady, isHealthy, lacks("Reconciling"))

	f.reportWeb(1, "ProgressDeadlineExceeded")
	failed := f.await("shop", has("Ready", "Unhealthy", "has failed"))
	f.restart()
	f.remove(f.configMap("named"))
	f.awaitValue("named", "web")
	f.assertQuiet()
	assert.Equal(t, failed.Status, f.await("shop").Status, "a restart does not make it healthy for a moment")
}

func TestAFightNamesTheOtherManager(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("settings", "a")))
	f.await("shop", isReady)
	for range 5 {
		f.kubectl("patch", "configmap", "settings", "--field-manager=rival", "-p", `{"data":{"value":"theirs"}}`)
		f.awaitValue("settings", "a")
	}
	f.await("shop", isReady, isUnhealthy("the field manager rival has changed it at data.value"))
	f.awaitEvent("Unhealthy")
}

func TestARepairThatAWebhookRefusesIsNamed(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("settings", "a")))
	f.await("shop", isReady)
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if assert.NoError(t, json.NewDecoder(r.Body).Decode(&review)) {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "changes are frozen"}}
			assert.NoError(t, json.NewEncoder(w).Encode(review))
		}
	}))
	defer webhook.Close()
	freeze := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: f.ns}, Webhooks: []registrationv1.ValidatingWebhook{{
		Name: "freeze.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		ClientConfig:      registrationv1.WebhookClientConfig{URL: &webhook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.ns}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
	}}}
	f.add(freeze)
	f.until("the webhook is called", func() bool {
		return cluster.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: f.named("probe")}, client.DryRunAll) != nil
	})
	f.remove(f.configMap("settings"))
	f.await("shop", isUnhealthy("cannot be kept as declared", "changes are frozen"))
	f.remove(freeze)
	f.awaitValue("settings", "a")
	f.await("shop", isReady, isHealthy)
}

func TestAWriteLoopIsDampedAndReported(t *testing.T) {
	f := newFixture(t)
	feed := func(name string) edit {
		return func(a *app) {
			a.Spec.EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true)}}}
		}
	}
	f.create("clock", to(kube("stamp", "v1", "ConfigMap", "data: { DEPLOYED_AT: !cel nowIso() }")), feed("stamp"))
	f.create("counter", feed("count"), func(a *app) {
		a.Spec.Manifest = "kind: Telo.Application\nmetadata: { name: A }\nimports: { Kube: builtin:kube }\nvariables: { n: { env: N, type: string, default: '0' } }\n---\n" +
			kube("count", "v1", "ConfigMap", `data: { N: !cel "string(int(variables.n) + 1)" }`)
	})
	f.await("counter", isUnhealthy("write loop", "ConfigMap "+f.ns+"/count"))
	count := func() int { n, _ := strconv.Atoi(f.configMap("count").Data["N"]); return n }
	before, began := count(), time.Now()
	time.Sleep(lull)
	assert.LessOrEqual(t, count()-before, 1+int(time.Since(began)/(10*time.Second)))
	f.await("clock", isReady, isHealthy)

	f.edit("counter", func(a *app) { a.Spec.EnvFrom = nil })
	f.await("counter", isReady, isHealthy)
}

func TestRequestsAndTicksThatKeepFailingAreUnhealthy(t *testing.T) {
	f := newFixture(t)
	f.create("shop", func(a *app) {
		a.Spec.Manifest = strings.Replace(manifest(`targets: [!ref server, !ref schedule]
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes: [{ request: { method: GET, path: /text }, handler: { kind: Run.Sequence, steps: [`+step("run", "request", `""`)+`] }, returns: [{ status: 204 }] }]
---
kind: Scheduler.Interval
metadata: { name: schedule }
every: 200ms
invoke: { kind: Run.Sequence, steps: [`+step("run", "tick", `""`)+`] }`), "imports: {", "imports: { Scheduler: builtin:scheduler,", 1)
	})
	address := f.await("shop", isReady, isHealthy).Status.Ports[0].Address
	whileCalled := func(check func(*app) bool) func(*app) bool {
		return func(a *app) bool {
			_, _ = testenv.Get(t.Context(), "http://"+address+"/text")
			return check(a)
		}
	}
	f.world.deny("run request")
	f.await("shop", whileCalled(isUnhealthy("most requests fail")), isReady)
	f.world.allow("run request")
	f.await("shop", whileCalled(isHealthy))

	f.world.deny("run tick")
	f.await("shop", isUnhealthy("schedule (telo.yaml:", "ticks keep failing"), isReady)
	f.world.allow("run tick")
	f.await("shop", isHealthy)
}
