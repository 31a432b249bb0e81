package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func TestApplicationsShareAPortAndStopAnsweringOnceDeleted(t *testing.T) {
	f := newFixture(t)
	f.create("one", to(server("one")))
	f.create("two", to(server("two")))
	one := f.await("one", has("Ready", "Running"))
	assert.Equal(t, v1alpha1.PortStatus{Name: "http", Port: 8080, TargetPort: one.Status.Ports[0].TargetPort, Address: fmt.Sprint("127.0.0.1:", one.Status.Ports[0].TargetPort)}, one.Status.Ports[0])
	f.awaitAnswer("one", "one")
	f.awaitAnswer("two", "two")

	f.delete("one")
	f.awaitGone("one")
	f.until("its port is closed", func() bool {
		_, err := f.fetch(one)
		return err != nil
	})
	f.awaitAnswer("two", "two")
}

func TestFewWritesUntilReady(t *testing.T) {
	f := newFixture(t)
	f.create("first", to(job("x")))
	f.await("first", isReady)
	f.assertQuiet()

	f.create("web", to(server("hi")))
	f.await("web", isReady)
	// A slow boot shows its progress in status, and the Events of the first application may come late.
	writes := slices.DeleteFunc(f.takeWrites(), func(write string) bool {
		return strings.HasSuffix(write, "/status") || strings.Contains(write, "events")
	})
	// The finalizer, the validators, the revision, the head, and the head again with its Secret's UID.
	assert.LessOrEqual(t, len(writes), 5, writes)
}

func TestARestartWritesNothingHoweverSlowItsBoots(t *testing.T) {
	f := newFixtureAlone(t)
	for _, name := range []string{"web", "suspended"} {
		f.create(name, to(migrating("migration"), partNamed("db")))
		f.await(name, isReady)
	}
	f.edit("suspended", suspend)
	f.await("suspended", isReady)
	f.assertQuiet()

	f.stop()
	f.takeWrites()
	f.world.hold("run migration")
	f.start()
	f.until("both are booting", func() bool { return len(f.world.did("init db")) == 4 })
	time.Sleep(lull)
	f.world.allow("run migration")
	f.until("both have booted", func() bool { return len(f.world.did("run migration")) == 4 })
	time.Sleep(lull)
	assert.Equal(t, []string{"run migration", "run migration"}, f.takeWrites())
}

func TestABootThatHangsAfterARestartShowsAtItsTimeout(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(migrating("migration")), timeout(time.Second))
	f.await("web", isReady)
	f.world.hold("run migration")
	f.restart()
	f.await("web", has("Stalled", "TimedOut", "running its targets"))
}

func TestS12CopiesNoLabels(t *testing.T) {
	f := newFixture(t)
	tracking := map[string]string{"app.kubernetes.io/instance": "shop", "kustomize.toolkit.fluxcd.io/name": "shop"}
	f.create("web", to(server("hi"), configMap("settings", "a")), func(a *app) { a.Labels = tracking }, annotate("argocd.argoproj.io/tracking-id", "shop"))
	f.await("web", isReady)
	f.until("the validators are stored", func() bool { return f.configMap("web-validators") != nil })
	made := fmt.Sprint(f.configMap("settings").ObjectMeta, f.configMap("web-validators").ObjectMeta, f.ledger("web")[0].ObjectMeta)
	assert.NotContains(t, made, "shop")
	assert.Empty(t, f.configMap("settings").OwnerReferences)
}

func TestS18RecoversWhenOnlyASourceIsFixed(t *testing.T) {
	f := newFixture(t)
	f.create("web", func(a *app) {
		a.Spec.FilesFrom = []v1alpha1.FilesSource{{ConfigMapRef: v1alpha1.Reference{Name: "files"}}}
		a.Spec.Env = []v1alpha1.EnvVar{
			{Name: "RAW", ValueFrom: &v1alpha1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: "env"}, Key: "TOKEN",
			}}},
			{Name: "TOKEN", Value: "$(RAW) $$(RAW) $(NONE)"},
		}
	})
	f.await("web", has("Ready", "the ConfigMap files"))
	f.add(&corev1.ConfigMap{ObjectMeta: f.named("files"), Data: map[string]string{"telo.yaml": "kind: ["}})
	f.await("web", has("Ready", "the Secret env"))
	f.setToken("first")
	f.await("web", has("Stalled", "InvalidManifest"))
	change(f, "files", func(c *corev1.ConfigMap) { c.Data["telo.yaml"] = manifest(server("!cel secrets.token")) })
	f.awaitAnswer("web", "first $(RAW) $(NONE)")
	f.setToken("second")
	f.awaitAnswer("web", "second $(RAW) $(NONE)")
}

func TestAManifestBelowTheRootImportsFromAbove(t *testing.T) {
	f := newFixture(t)
	f.create("nested", func(a *app) {
		a.Spec.ManifestPath = "app/telo.yaml"
		a.Spec.Manifest = "kind: Telo.Application\nmetadata: { name: A }\nimports: { Billing: ../lib }"
		a.Spec.Files = map[string]string{"lib/telo.yaml": "kind: Telo.Library\nmetadata: { name: L }\nimports: { World: builtin:world }\n---\n" + partNamed("db")}
	})
	assert.Equal(t, "Billing.db", f.await("nested", isReady).Status.Resources[0].Name)
}

func TestUpdatesFailNoRequest(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("v0")))
	first := f.await("web", isReady)
	var load sync.WaitGroup
	done, answers := make(chan struct{}), map[string]int{}
	load.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				text, err := f.fetch(first)
				assert.NoError(t, err)
				answers[text]++
			}
		}
	})
	stop := sync.OnceFunc(func() { close(done); load.Wait() })
	defer stop()
	for i := 1; i <= 20; i++ {
		if i == 10 {
			f.edit("web", to(server("broken"), action("hook", "bad")))
			f.await("web", has("Ready", "InitFailed"))
		}
		f.edit("web", to(server(fmt.Sprint("v", i))))
		f.await("web", isReady)
	}
	f.awaitAnswer("web", "v20")
	stop()
	assert.NotContains(t, answers, "broken")
	assert.Greater(t, len(answers), 2)
}

func TestTheReadyRevisionComesBackAfterARestart(t *testing.T) {
	f := newFixture(t)
	f.setToken("sesame")
	f.create("web", envFromSecret, to(server(`"${{ secrets.token }} ${{ resources.hook.outputs.id }}"`), action("hook", "a")))
	good := f.await("web", isReady)
	f.edit("web", to("kind: Nope"))
	broken := f.await("web", has("Stalled", "InvalidManifest"))
	assert.Equal(t, good.Status.Revision, broken.Status.ReadyRevision)
	assert.NotEqual(t, good.Status.Revision, broken.Status.Revision)

	f.stop()
	f.remove(get[corev1.Secret](f, "env"))
	f.start()
	f.awaitAnswer("web", "sesame id-of-hook")
	assert.Len(t, f.world.did("put hook"), 1)
}

func TestAServiceIsBootedAgainWhenATargetFails(t *testing.T) {
	f := newFixture(t)
	f.world.deny("run migration")
	f.create("web", to(migrating("migration")))
	f.await("web", has("Reconciling", "TargetFailed", "cannot run migration"))
	f.world.allow("run migration")
	f.await("web", has("Ready", "Running"))
	f.restart()
	f.awaitAnswer("web", "hi")
	assert.Len(t, f.world.did("run migration"), 2, "a service runs its targets at every boot")
}

func TestAScheduleKeepsRunningThoughItHoldsNothing(t *testing.T) {
	f := newFixture(t)
	f.create("cron", func(a *app) {
		a.Spec.Manifest = strings.Replace(manifest(strings.Replace(job("x"), "[!ref main]", "[!ref often]", 1),
			"kind: Schedule.Interval\nmetadata: { name: often }\nevery: 100ms\ninvoke: !ref main"), "imports: {", "imports: { Schedule: builtin:scheduler,", 1)
	})
	f.await("cron", has("Ready", "Running"))
	f.restart()
	before := len(f.world.did("run x"))
	f.until("it has ticked again", func() bool { return len(f.world.did("run x")) > before+2 })
}

func TestAFinishedJobDoesNotRunAgain(t *testing.T) {
	for name, c := range map[string]struct {
		documents []string
		finished  func(*app) bool
	}{
		"completed":              {[]string{job("x")}, has("Ready", "Completed")},
		"completed with effects": {[]string{job("x"), configMap("settings", "a")}, has("Ready", "Completed")},
		"failed": {
			[]string{strings.TrimSuffix(job("x"), "]") + ", { name: fail, throw: { code: BROKEN, message: broken } }]"}, has("Stalled", "TargetFailed"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			runs := func() int { return len(f.world.did("run x")) }
			f.setToken("first")
			f.create("job", envFromSecret, to(c.documents...))
			before := f.await("job", c.finished)

			f.restart()
			f.setToken("second")
			f.await("job", c.finished, otherRevisionThan(before))
			f.edit("job", timeout(time.Hour))
			f.await("job", c.finished)
			assert.Equal(t, 1, runs())

			f.edit("job", retryNow())
			f.until("it has run on request", func() bool { return runs() == 2 })
			f.edit("job", func(a *app) { a.Spec.Manifest += "# changed\n" })
			f.await("job", c.finished)
			assert.Equal(t, 3, runs())
		})
	}
}

func TestAnInterruptedJobRunsAgain(t *testing.T) {
	f := newFixture(t)
	f.world.hold("run x")
	f.create("job", to(job("x")))
	f.await("job", has("Reconciling", "running its targets: main"))
	f.stop()
	f.world.allow("run x")
	f.start()
	f.await("job", has("Ready", "Completed"))
	assert.Len(t, f.world.did("run x"), 1)
}

func TestSuspend(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("old"), configMap("settings", "a")))
	f.await("web", isReady)
	f.edit("web", suspend)
	f.await("web", isReady)

	change(f, "settings", func(c *corev1.ConfigMap) { c.Data["value"] = "by hand" })
	f.edit("web", to(server("new"), configMap("settings", "a")))
	f.restart()
	f.await("web", has("Ready", "Suspended"))
	f.awaitAnswer("web", "old")
	f.assertQuiet()
	f.awaitValue("settings", "by hand")

	f.edit("web", func(a *app) { a.Spec.Suspend = false })
	f.awaitAnswer("web", "new")
	f.awaitValue("settings", "a")
}

func dependsOn(name string) edit {
	return func(a *app) { a.Spec.DependsOn = []v1alpha1.Reference{{Name: name}} }
}

func TestDependsOnGatesOnlyNewRevisions(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("old")), dependsOn("db"))
	f.await("web", has("Reconciling", "DependencyNotReady", "does not exist"))
	f.create("db", to())
	f.await("web", isReady)

	f.edit("db", to("kind: Nope"))
	f.await("db", has("Stalled"))
	f.restart()
	f.awaitAnswer("web", "old")
	f.edit("web", to(server("new")))
	f.await("web", has("Ready", "db, which this one depends on, is not Ready"))
	f.awaitAnswer("web", "old")
	f.edit("db", to())
	f.awaitAnswer("web", "new")
}

func TestADependencyCycleIsReportedAndCanBeDeleted(t *testing.T) {
	f := newFixture(t)
	f.create("a", to(), dependsOn("b"))
	f.create("b", to(), dependsOn("a"))
	f.await("a", has("Stalled", "DependencyCycle", "a → b → a"))
	f.await("b", has("Stalled", "b → a → b"))
	f.stop()
	f.delete("a")
	f.delete("b")
	f.start()
	f.awaitGone("a")
	f.awaitGone("b")
}
