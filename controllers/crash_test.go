package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// transition is one step in an application's life, and the world that it must end in.
type transition struct {
	name    string
	begin   func(*fixture)
	reached []func(*app) bool
	// objects and things are what must exist afterwards, with their values.
	objects, things map[string]string
}

func lifecycle() []transition {
	return []transition{{
		name: "create", reached: []func(*app) bool{isReady, effectCount(6)},
		begin: func(f *fixture) {
			f.create("shop", to(configMap("kept", "one"), configMap("twin", "one"), action("hook", "one"),
				configMaps("items", "[early, sibling]", "!cel item", "one"), action("first", "one")))
		},
		objects: map[string]string{"kept": "one", "twin": "one", "early": "one", "sibling": "one"},
		things:  map[string]string{"hook": "one", "first": "one"},
	}, {
		name: "update", reached: []func(*app) bool{isReady, effectCount(3)},
		begin: func(f *fixture) {
			f.edit("shop", to(configMap("kept", "two"), configMaps("items", "[twin]", "!cel item", "two"), action("hook", "two")))
		},
		objects: map[string]string{"kept": "two", "twin": "two"}, things: map[string]string{"hook": "two"},
	}, {
		name: "fail", reached: []func(*app) bool{has("Ready", "Waiting"), effectCount(5)},
		begin: func(f *fixture) {
			f.edit("shop", to(configMap("kept", "three"), action("hook", "three"), action("last", "three"), configMap("late", "three", "readyWhen: !cel 1 == 2")))
		},
		objects: map[string]string{"kept": "three", "twin": "two", "late": "three"}, things: map[string]string{"hook": "three", "last": "three"},
	}, {
		name: "rollback", reached: []func(*app) bool{has("Stalled", "was rolled back"), effectCount(3)},
		begin:   func(f *fixture) { f.edit("shop", rollBackAfter(time.Millisecond)) },
		objects: map[string]string{"kept": "two", "twin": "two"}, things: map[string]string{"hook": "two"},
	}, {
		name: "delete", begin: func(f *fixture) { f.delete("shop") },
		objects: map[string]string{}, things: map[string]string{},
	}}
}

// isCrashPoint holds for every ledger write, every action and inverse, the mark and the finalizer.
func isCrashPoint(write string) bool {
	return !strings.HasSuffix(write, "/status") && !strings.Contains(write, "events") && !strings.Contains(write, "validator") && write != "POST configmaps"
}

// TestCrashAtEveryPoint kills the manager, the runner, or both, right after the nth write or call, before
// they learn its result. A crash before a write leaves what a crash after the previous one does, so that
// covers both. A runner outlasts its manager, as a pod does.
//
// Each transition starts from a state that has been checked, so one life takes the nth point of each.
// Batching makes their number vary, so the points go on until a life has none left.
func TestCrashAtEveryPoint(t *testing.T) {
	const livesAtOnce = 3
	var lives sync.WaitGroup
	for name, dying := range map[string]victims{"manager": {manager: true}, "runner": {runner: true}, "both": {manager: true, runner: true}} {
		var last atomic.Int64
		var exhausted atomic.Bool
		for range livesAtOnce {
			lives.Go(func() {
				// Lives that -run leaves out tell nothing, so they need an end of their own.
				for skipped := 0; !exhausted.Load() && skipped < 100; skipped++ {
					point := int(last.Add(1))
					t.Run(fmt.Sprint(name, " at point ", point), func(t *testing.T) {
						skipped = 0
						var crashes []string
						defer func() { exhausted.CompareAndSwap(false, len(crashes) == 0) }()
						crashes = liveAndCrash(t, point, dying)
					})
				}
			})
		}
	}
	lives.Wait()
}

// liveAndCrash returns the writes that the victims died of.
func liveAndCrash(t *testing.T, point int, dying victims) (crashes []string) {
	f := newFixtureAlone(t, outlasting)
	for _, step := range lifecycle() {
		if write := f.crashDuring(step, point, dying); write != "" {
			crashes = append(crashes, step.name+": "+write)
		}
	}
	t.Log(crashes)
	if point == 1 {
		assert.Len(t, crashes, len(lifecycle()), "every transition has a first point")
	}
	return crashes
}

// crashDuring returns the write that the victims died of, if the transition has that many.
func (f *fixture) crashDuring(step transition, point int, dying victims) (fatal string) {
	f.Helper()
	f.mu.Lock()
	f.writes, f.crashAfter = nil, func(write string) victims {
		if isCrashPoint(write) {
			if point--; point == 0 {
				fatal = write
				return dying
			}
		}
		return victims{}
	}
	f.mu.Unlock()
	step.begin(f)
	var a *app
	f.until(step.name+" has ended", func() bool {
		a = get[app](f, "shop")
		if f.manager.dead.Err() != nil {
			f.stop()
			if a = get[app](f, "shop"); len(f.world.has())+len(f.objects()) > 0 {
				require.NotNil(f, a, "the application went before its effects")
				require.Contains(f, a.Finalizers, v1alpha1.Finalizer)
			}
			for name := range f.objects() {
				require.Contains(f, string(f.head("shop").Data["head.json"]), fmt.Sprintf(`"name":%q`, name), "an object came before its intent")
			}
			f.start()
			return false
		}
		if step.reached == nil {
			return a == nil && len(f.ledger("shop")) == 0 && f.manager.dead.Err() == nil
		}
		return a.Status.ObservedGeneration == a.Generation && !slices.ContainsFunc(step.reached, func(holds func(*app) bool) bool { return !holds(a) })
	}, func() any { return a })

	assert.Equal(f, step.objects, f.objects(), step.name)
	assert.Equal(f, step.things, f.world.has(), step.name)
	writes := f.takeWrites()
	for name := range step.objects {
		assert.NotContains(f, writes, "DELETE configmaps/"+name, step.name)
	}
	for name := range step.things {
		assert.NotContains(f, writes, "drop "+name, step.name)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.crashAfter = nil
	return fatal
}

// objects returns the values of the ConfigMaps that applications have applied.
func (f *fixture) objects() map[string]string {
	f.Helper()
	var all corev1.ConfigMapList
	require.NoError(f, cluster.Client.List(f.Context(), &all, client.InNamespace(f.ns)))
	values := map[string]string{}
	for _, found := range all.Items {
		if text, applied := found.Data["value"]; applied {
			values[found.Name] = text
		}
	}
	return values
}
