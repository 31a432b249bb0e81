package controllers_test

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// withoutRunner is for a manager whose runners cannot start.
func withoutRunner(o *controllers.Options) { o.Child.Command = []string{"/no/such/telo"} }

func (f *fixture) awaitBegun(deed string, times int) {
	f.Helper()
	f.until(deed+" has begun", func() bool { return f.world.began(deed) >= times })
}

// calling is a service whose route makes one call to the world.
func calling(op, key string) edit {
	return func(a *app) {
		to(server("hi"))(a)
		replacing("handler: { kind: Run.Value, value: hi }", "handler: { kind: World.Call }\n    inputs: { op: "+op+", key: "+key+" }")(a)
	}
}

func TestR1TheManagerLinksNoKernel(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "./cmd/manager")
	list.Dir = testenv.Root()
	linked, err := list.Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "/controllers\n")
	for name := range strings.Lines(strings.ReplaceAll(string(linked), "/kernel/fault\n", "\n")) {
		assert.NotRegexp(t, `telo-operator/(internal/)?(modules|kernel|runner/host)|goja|starlark|go-sqlite3`, name)
	}
}

func TestR1FilesAndTheEnvironmentAreBoundedBeforeTheyAreEncoded(t *testing.T) {
	f := newFixture(t, with(withoutRunner))
	f.add(&corev1.ConfigMap{ObjectMeta: f.named("big"), Data: map[string]string{"big": strings.Repeat("x", 1_000_000)}})
	f.create("files", to(), func(a *app) {
		for i := range 600 {
			a.Spec.FilesFrom = append(a.Spec.FilesFrom, v1alpha1.FilesSource{ConfigMapRef: v1alpha1.Reference{Name: "big"}, Path: fmt.Sprint(i)})
		}
	})
	f.create("variables", to(), func(a *app) {
		for i := range 600 {
			big := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "big"}}
			a.Spec.EnvFrom = append(a.Spec.EnvFrom, corev1.EnvFromSource{Prefix: fmt.Sprint("P", i), ConfigMapRef: big})
		}
	})
	f.await("files", has("Stalled", "InvalidSpec", "files may take 16 MiB"))
	f.await("variables", has("Stalled", "InvalidSpec", "environment may take 4 MiB"))
}

func TestR4ANewManagerTakesOverRunningBoots(t *testing.T) {
	f := newFixture(t, outlasting)
	f.create("web", to(server("old"), partNamed("db"), configMap("settings", "a"), action("hook", "a")))
	before := f.await("web", isReady)
	f.assertQuiet()
	f.stop()
	text, err := f.fetch(before)
	require.NoError(t, err)
	assert.Equal(t, "old", text, "it serves without a manager")

	f.remove(f.configMap("settings"))
	f.start()
	f.awaitValue("settings", "a")
	assert.Equal(t, before.Status, f.await("web", isReady).Status)
	assert.Equal(t, []string{"open db"}, f.world.did("open db", "close db"), "the boot that repaired it is the first one")
	f.edit("web", to(server("new")))
	f.awaitAnswer("web", "new")
	f.await("web", isReady, effectCount(0))
	assert.Equal(t, 1, f.world.runnersStarted())
}

func TestR5WorkGoesOnOnceThroughAChangeOfManager(t *testing.T) {
	for deed, documents := range map[string]string{"put hook": action("hook", "a"), "run x": job("x")} {
		t.Run(deed, func(t *testing.T) {
			f := newFixture(t, outlasting)
			f.world.hold(deed)
			f.create("shop", to(documents))
			f.awaitBegun(deed, 1)
			f.restart()
			time.Sleep(lull)
			f.stop()
			// It ends while no manager is there to hear of it.
			f.world.allow(deed)
			f.until("it is done", func() bool { return len(f.world.did(deed)) == 1 })
			f.start()
			f.await("shop", isReady)
			assert.Equal(t, 1, f.world.began(deed))
		})
	}
}

func TestR5ARunnerStopsWorkWhosePermitHasRunOut(t *testing.T) {
	f := newFixture(t, outlasting, with(func(o *controllers.Options) { o.Permit = 8 * time.Second }))
	f.world.hold("put hook")
	f.create("web", to(server("hi")))
	f.create("shop", to(action("hook", "a")))
	web := f.await("web", isReady)
	f.awaitBegun("put hook", 1)
	f.stop()
	f.until("the runner has stopped it by itself", func() bool { return len(f.world.did("cancel put hook")) > 0 })
	_, err := f.fetch(web)
	require.NoError(t, err, "serving takes no permit")

	f.world.allow("put hook")
	f.start()
	f.await("shop", isReady)
	assert.Equal(t, []string{"put hook"}, f.world.did("put hook", "drop hook"))
}

func TestR5NothingUndoesTheWorkOfALostRunnerUntilItsPermitHasRunOut(t *testing.T) {
	f := newFixture(t, outlasting, with(func(o *controllers.Options) { o.Permit = 8 * time.Second }))
	f.world.hold("put hook")
	f.create("shop", to(action("hook", "a")))
	f.awaitBegun("put hook", 1)
	f.stop()
	// With another authority, the next manager cannot find that runner, as if it were on another machine.
	cluster.Kubectl(t, "delete", "secret", "telo-runner-authority", "-n", f.state)
	f.delete("shop")
	f.start()
	f.await("shop", has("Ready", "RunnerUnavailable", "may still be at work on action hook"))
	f.awaitGone("shop")
	done := f.world.did("cancel put hook", "drop hook")
	assert.Equal(t, []string{"cancel put hook", "drop hook"}, done[len(done)-2:])
}

func TestR5ADeposedManagerStartsNoRepairNoJobAndNoUndo(t *testing.T) {
	f := newFixture(t)
	f.create("repair", to(server("hi"), configMap("settings", "a")))
	f.create("job", to(job("x")))
	f.create("undo", to(action("hook", "a"), configMap("kept", "a")))
	for _, name := range []string{"repair", "job", "undo"} {
		f.await(name, isReady)
	}
	f.assertQuiet()
	for _, name := range []string{"repair", "job", "undo"} {
		head := f.head(name)
		head.Data["head.json"] = []byte(strings.Replace(string(head.Data["head.json"]), `"holder":"`, `"holder":"another `, 1))
		require.NoError(t, cluster.Client.Update(t.Context(), head))
	}
	f.remove(f.configMap("settings"))
	f.edit("job", retryNow())
	f.delete("undo")
	f.await("job", has("Ready", "another manager has claimed it"))
	f.await("undo", has("Ready", "another manager has claimed it"))
	time.Sleep(lull)
	assert.Equal(t, map[string]string{"kept": "a"}, f.objects())
	assert.Equal(t, []string{"run x"}, f.world.did("run x", "drop hook"))
}

func TestR6ReadyIsFalseWhileNothingServes(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(migrating("migration")))
	f.create("done", to(job("x")))
	before, done := f.await("web", isReady), f.await("done", isReady)

	f.world.hold("run migration")
	f.world.signalRunner(syscall.SIGKILL)
	assert.False(t, isReady(f.await("web", has("Ready", "RunnerUnavailable", "its runner ended"))))
	f.world.allow("run migration")
	assert.Equal(t, before.Status.Ports, f.await("web", isReady).Status.Ports)

	f.world.signalRunner(syscall.SIGSTOP)
	f.await("web", has("Ready", "RunnerUnavailable", "does not answer"))
	f.await("web", isReady)
	f.awaitAnswer("web", "hi")
	assert.Equal(t, done.ResourceVersion, get[app](f, "done").ResourceVersion, "a job that has completed needs no runner")
}

func TestR7ARevisionThatKeepsEndingItsRunnerIsStalledAndItsSiblingsServe(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("hi")))
	f.await("web", isReady)
	f.create("killer", to(job("x")), replacing("op: run", "op: exit"))
	stalled := has("Stalled", "RunnerCrashed", "alone was booting", "kubectl annotate")
	f.await("killer", stalled)
	assert.Contains(t, f.awaitEvent("RunnerCrashed").Note, "its runner ended")
	f.awaitAnswer("web", "hi")
	crashes := f.world.began("exit x")

	f.restart()
	f.awaitAnswer("web", "hi")
	f.assertQuiet()
	f.await("killer", stalled)
	assert.Equal(t, crashes, f.world.began("exit x"), "a new manager does not try again")

	f.world.deny("exit x")
	f.edit("killer", retryNow())
	f.await("killer", has("Stalled", "TargetFailed"))
	f.await("web", isReady)
}

func TestR7OfSeveralThatWereBootingOnlyTheCulpritIsStalled(t *testing.T) {
	f := newFixture(t)
	f.world.hold("run slow")
	f.create("innocent", to(migrating("slow")))
	f.awaitBegun("run slow", 1)
	f.world.hold("exit x")
	f.create("killer", to(job("x")), replacing("op: run", "op: exit"))
	f.awaitBegun("exit x", 1)
	f.world.allow("exit x")
	f.until("the runner has ended", func() bool { return len(f.world.did("cancel run slow")) > 0 })
	f.world.allow("run slow")
	f.await("killer", has("Stalled", "RunnerCrashed"))
	f.await("innocent", isReady)
	f.awaitAnswer("innocent", "hi")
}

func TestR9ABootThatWillNotStopCostsItsRunnerAndNotItsDeletion(t *testing.T) {
	for name, hanging := range map[string][]edit{
		"a target":  {to(job("x"), action("hook", "a")), replacing("op: run", "op: hang")},
		"a request": {calling("hang", "x")},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, with(func(o *controllers.Options) { o.Child.Command = append(o.Child.Command, "--hangs-after=3s") }))
			f.create("web", to(server("hi")))
			f.create("stuck", hanging...)
			if name == "a request" {
				stuck := f.await("stuck", isReady)
				go func() { _, _ = f.fetch(stuck) }()
			}
			f.awaitBegun("hang x", 1)
			f.delete("stuck")
			f.awaitGone("stuck")
			assert.Empty(t, f.world.has())
			f.until("the runner has been replaced", func() bool { return f.world.runnersStarted() > 1 })
			f.awaitAnswer("web", "hi")
		})
	}
}

func TestR10AnUndoNeverOvertakesItsDo(t *testing.T) {
	for name, giveUp := range map[string]func(*fixture){
		"deletion": func(f *fixture) { f.delete("shop") },
		"an edit":  func(f *fixture) { f.edit("shop", to()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.world.hold("put hook")
			f.create("shop", to(strings.Replace(action("hook", "a"), "op: drop, key: hook", "op: drop, key: !cel outputs.id.substring(6)", 1)))
			f.awaitBegun("put hook", 1)
			giveUp(f)
			f.await("shop", has("Ready", "wait"))
			time.Sleep(lull)
			assert.Zero(t, f.world.began("drop hook"))

			f.world.allow("put hook")
			f.until("it is undone", func() bool { return len(f.world.did("drop hook")) > 0 })
			assert.Equal(t, []string{"put hook", "drop hook"}, f.world.did("put hook", "cancel put hook", "drop hook"))
		})
	}
}

func TestR10DeletionWaitsForAnActionNoLongerThanTheTimeout(t *testing.T) {
	f := newFixture(t)
	f.world.hold("put hook")
	f.create("shop", to(action("hook", "a")), timeout(time.Second))
	f.awaitBegun("put hook", 1)
	f.delete("shop")
	f.awaitGone("shop")
	f.until("the `do` was cancelled", func() bool { return len(f.world.did("cancel put hook")) == 1 })
	assert.Equal(t, []string{"drop hook"}, f.world.did("put hook", "drop hook"))
}

func TestR11DeletingTakesARunnerOnlyToUndoAnAction(t *testing.T) {
	f := newFixture(t)
	apps := map[string][]edit{
		"objects": {to(configMap("settings", "a"))}, "empty": {to(server("hi"))}, "orphan": {to(action("left", "a")), orphan},
		"action": {to(action("hook", "a"), configMap("other", "a"))},
	}
	for name, edits := range apps {
		f.create(name, edits...)
		f.await(name, isReady)
	}
	f.configure = append(f.configure, withoutRunner)
	f.restart()
	for name := range apps {
		f.delete(name)
	}
	for _, name := range []string{"objects", "empty", "orphan"} {
		f.awaitGone(name)
	}
	f.await("action", has("Ready", "RunnerUnavailable", "undoing its actions takes a runner", "/no/such/telo"), effectCount(1))
	assert.Empty(t, f.objects())

	f.configure = nil
	f.restart()
	f.awaitGone("action")
	assert.Equal(t, map[string]string{"left": "a"}, f.world.has())
}

func TestARunnerEndsWithItsNamespacesLastApplication(t *testing.T) {
	f := newFixture(t)
	f.create("web", to(server("hi")))
	f.await("web", isReady)
	f.delete("web")
	f.until("the runner has ended", func() (ended bool) {
		f.world.change(func() { ended = len(f.world.runners) == 0 })
		return ended
	})
}

func TestWarningsReachStatusAndOutlastAJobsBoot(t *testing.T) {
	f := newFixture(t)
	warned := has("Validated", "Warnings", "UNUSED_DECLARATION", "telo.yaml:")
	f.create("job", to(job("x")))
	f.await("job", isReady, warned)
	f.restart()
	f.edit("job", timeout(time.Hour))
	f.await("job", isReady, warned)
}

func TestValidatorsAreBakedOnceAndThenLoaded(t *testing.T) {
	f := newFixture(t)
	counted := func(series string) bool {
		return !strings.Contains(f.scrape(), "telo_validator_cache_"+series+"_total 0\n")
	}
	f.create("web", to(server("hi")))
	f.await("web", isReady)
	f.until("they are stored", func() bool { return f.configMap("web-validators") != nil && counted("misses") })
	baked := f.configMap("web-validators")

	f.restart()
	f.until("they are loaded", func() bool { return counted("hits") })
	f.awaitAnswer("web", "hi")
	assert.False(t, counted("misses"))
	f.remove(baked)
	f.until("they are stored again", func() bool { return f.configMap("web-validators") != nil })
	assert.Equal(t, baked.BinaryData, f.configMap("web-validators").BinaryData)
}
