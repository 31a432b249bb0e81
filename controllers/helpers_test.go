package controllers_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

const (
	patience = 120 * time.Second
	tick     = 50 * time.Millisecond
	// lull is long enough for several retries, and for a status that is held back to be written.
	lull = 2 * time.Second
)

var stubborn = wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}

type (
	app  = v1alpha1.TeloApplication
	edit = func(*app)
)

// manifest joins documents under a head of five lines. A document that begins with "targets:" ends the head.
func manifest(documents ...string) string {
	text := []byte(`kind: Telo.Application
metadata: { name: Test }
imports: { Kube: builtin:kube, Effect: builtin:effect, World: builtin:world, Run: builtin:run, Http: builtin:http-server }
secrets: { token: { env: TOKEN, type: string, default: "" } }
ports: { http: { env: PORT, default: 8080 } }
`)
	for _, document := range documents {
		if document = strings.TrimSpace(document); !strings.HasPrefix(document, "targets:") {
			text = append(text, "---\n"...)
		}
		text = append(text, document+"\n"...)
	}
	return string(text)
}

// server answers with a text, and must come first.
func server(text string) string {
	return `targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: GET, path: /text }
    handler: { kind: Run.Value, value: ` + text + ` }
    returns: [{ status: 200, content: { text/plain: { body: !cel result } } }]`
}

// job does "run KEY" in the world, and must come first.
func job(key string) string {
	return "targets: [!ref main]\n---\nkind: Run.Sequence\nmetadata: { name: main }\nsteps: [" + step("run", key, `""`) + "]"
}

// migrating is a service that runs a job before its server, and must come first.
func migrating(key string) string {
	return "targets: [!ref main, !ref server]" + job(key)[len("targets: [!ref main]"):] + server("hi")[len("targets: [!ref server]"):]
}

func step(op, key, value string) string {
	return fmt.Sprintf("{ name: call, invoke: { kind: World.Call }, inputs: { op: %s, key: %s, value: %s, token: !cel secrets.token } }", op, key, value)
}

func partNamed(name string, needs ...string) string {
	return strings.Join(append([]string{"kind: World.Part\nmetadata: { name: " + name + " }"}, needs...), "\nneeds: !cel resources.")
}

func configMap(name, value string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Object\nmetadata: { name: %s }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: %[1]s }, data: { value: %s } }\n%s",
		name, value, strings.Join(fields, "\n"))
}

func configMapIn(namespace string) string {
	return "kind: Kube.Object\nmetadata: { name: o }\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: o, namespace: " + namespace + " } }"
}

// action puts a thing into the world. The value "bad" is refused.
func action(name, value string) string {
	return fmt.Sprintf("kind: Effect.Action\nmetadata: { name: %s }\ninputs: { value: %s }\ndo: [%s]\noutputs: { id: !cel steps.call.result.id }\nundo: [%s]",
		name, value, step("put", name, "!cel inputs.value"), step("drop", name, `""`))
}

func to(documents ...string) edit { return func(a *app) { a.Spec.Manifest = manifest(documents...) } }

func annotate(key, value string) edit {
	return func(a *app) { metav1.SetMetaDataAnnotation(&a.ObjectMeta, key, value) }
}

func retryNow() edit { return annotate(v1alpha1.RequestedAtAnnotation, rand.Text()) }

func timeout(d time.Duration) edit {
	return func(a *app) { a.Spec.Timeout = &metav1.Duration{Duration: d} }
}

func rollBackAfter(d time.Duration) edit {
	return func(a *app) { a.Spec.OnFailure, a.Spec.Timeout = v1alpha1.Rollback, &metav1.Duration{Duration: d} }
}

func as(serviceAccount string) edit {
	return func(a *app) { a.Spec.ServiceAccountName = serviceAccount }
}

func suspend(a *app) { a.Spec.Suspend = true }

func envFromSecret(a *app) {
	a.Spec.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "env"}}}}
}

func (f *fixture) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.ns, Name: name}
}

func (f *fixture) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: f.ns, Name: name}
}

func (f *fixture) create(name string, edits ...edit) *app {
	f.Helper()
	a := &app{ObjectMeta: f.named(name)}
	for _, change := range edits {
		change(a)
	}
	f.add(a)
	return a
}

func (f *fixture) add(object client.Object) {
	f.Helper()
	require.NoError(f, cluster.Client.Create(f.Context(), object))
}

func (f *fixture) edit(name string, edits ...edit) {
	f.Helper()
	change(f, name, func(a *app) {
		for _, change := range edits {
			change(a)
		}
	})
}

type pointerTo[T any] interface {
	*T
	client.Object
}

func change[T any, P pointerTo[T]](f *fixture, name string, mutate func(P)) {
	f.Helper()
	require.NoError(f, retry.RetryOnConflict(stubborn, func() error {
		object := get[T, P](f, name)
		require.NotNil(f, object, name)
		mutate(object)
		return cluster.Client.Update(f.Context(), object)
	}))
}

// get returns nil for an object that does not exist.
func get[T any, P pointerTo[T]](f *fixture, name string) P {
	f.Helper()
	object := P(new(T))
	err := cluster.Client.Get(f.Context(), f.key(name), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(f, err)
	return object
}

func (f *fixture) configMap(name string) *corev1.ConfigMap { return get[corev1.ConfigMap](f, name) }

func (f *fixture) remove(object client.Object) {
	f.Helper()
	require.NoError(f, cluster.Client.Delete(f.Context(), object))
}

func (f *fixture) delete(name string) { f.remove(&app{ObjectMeta: f.named(name)}) }

func (f *fixture) setToken(token string) {
	f.Helper()
	data := map[string][]byte{"TOKEN": []byte(token)}
	if get[corev1.Secret](f, "env") == nil {
		f.add(&corev1.Secret{ObjectMeta: f.named("env"), Data: data})
	} else {
		change(f, "env", func(s *corev1.Secret) { s.Data = data })
	}
}

// until polls in the test's own goroutine.
func (f *fixture) until(what string, holds func() bool, shown ...func() any) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(tick) {
		if time.Now().After(deadline) {
			for _, show := range shown {
				text, _ := yaml.Marshal(show())
				f.Logf("%.6000s", text)
			}
			require.FailNow(f, "timed out waiting until "+what)
		}
	}
}

// await returns the application once its status is of the present spec and passes every check.
func (f *fixture) await(name string, checks ...func(*app) bool) (a *app) {
	f.Helper()
	f.until(name+" has the expected status", func() bool {
		a = get[app](f, name)
		require.NotNil(f, a, "%s is gone", name)
		for _, check := range checks {
			if !check(a) {
				return false
			}
		}
		return a.Status.ObservedGeneration == a.Generation
	}, func() any { return a.Status })
	return a
}

// awaitGone waits for the ledger to go too.
func (f *fixture) awaitGone(name string) {
	f.Helper()
	f.until(name+" is gone", func() bool { return get[app](f, name) == nil && len(f.ledger(name)) == 0 }, func() any { return get[app](f, name) })
}

func (f *fixture) awaitValue(name, want string) (found *corev1.ConfigMap) {
	f.Helper()
	f.until(name+" holds "+want, func() bool { found = f.configMap(name); return found != nil && found.Data["value"] == want })
	return found
}

func isReady(a *app) bool {
	return meta.IsStatusConditionTrue(a.Status.Conditions, v1alpha1.ReadyCondition)
}

// has checks for a condition whose reason or message holds each of the texts.
func has(kind string, texts ...string) func(*app) bool {
	return func(a *app) bool {
		found := meta.FindStatusCondition(a.Status.Conditions, kind)
		for _, text := range texts {
			if found != nil && found.Reason != text && !strings.Contains(found.Message, text) {
				return false
			}
		}
		return found != nil
	}
}

func lacks(kind string) func(*app) bool { return func(a *app) bool { return !has(kind)(a) } }

func effectCount(n int) func(*app) bool {
	return func(a *app) bool { return len(a.Status.Effects) == n }
}

func otherRevisionThan(old *app) func(*app) bool {
	return func(a *app) bool { return a.Status.Revision != old.Status.Revision }
}

func message(a *app, kind string) string {
	return meta.FindStatusCondition(a.Status.Conditions, kind).Message
}

func (f *fixture) ledger(name string) []corev1.Secret {
	f.Helper()
	var secrets corev1.SecretList
	require.NoError(f, cluster.Client.List(f.Context(), &secrets, client.InNamespace(f.state), client.MatchingLabels{ledger.NameLabel: name}))
	return secrets.Items
}

func (f *fixture) loseLedger(name string) {
	f.Helper()
	for _, secret := range f.ledger(name) {
		f.remove(&secret)
	}
}

func (f *fixture) awaitEvent(reason string) (found eventsv1.Event) {
	f.Helper()
	f.until("there is an Event "+reason, func() bool {
		var events eventsv1.EventList
		require.NoError(f, cluster.Client.List(f.Context(), &events, client.InNamespace(f.ns), client.MatchingFields{"reason": reason}))
		for _, found = range events.Items {
			return true
		}
		return false
	})
	return found
}

func (f *fixture) fetch(a *app) (string, error) {
	return testenv.Get(f.Context(), "http://"+a.Status.Ports[0].Address+"/text")
}

func (f *fixture) awaitAnswer(name, want string) {
	f.Helper()
	f.until(name+" answers "+want, func() bool {
		text, _ := f.fetch(f.await(name, func(a *app) bool { return len(a.Status.Ports) > 0 }))
		return text == want
	})
}

// assertQuiet waits for a lull in which the manager writes nothing, although it is made to look at every
// application. Each of the counts must rise in that lull too, so a write for each retry never leaves one.
func (f *fixture) assertQuiet(counts ...func() int) {
	f.Helper()
	var writes []string
	f.until("the manager is quiet", func() bool {
		f.takeWrites()
		cluster.Kubectl(f, "annotate", "telo", "--all", "-n", f.ns, "--overwrite", "example.com/look="+rand.Text())
		for _, count := range counts {
			before := count()
			f.until("it has tried again", func() bool { return count() > before })
		}
		time.Sleep(lull)
		writes = f.takeWrites()
		return len(writes) == 0
	}, func() any { return writes })
}

// fillQuota keeps Secrets from being created in a namespace, until the quota is removed.
func (f *fixture) fillQuota(namespace string) *corev1.ResourceQuota {
	f.Helper()
	none := corev1.ResourceList{corev1.ResourceSecrets: {}}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "full"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	f.add(quota)
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	require.NoError(f, cluster.Client.Status().Update(f.Context(), quota))
	f.until("the quota holds", func() bool {
		probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}}
		return apierrors.IsForbidden(cluster.Client.Create(f.Context(), probe, client.DryRunAll))
	})
	return quota
}
