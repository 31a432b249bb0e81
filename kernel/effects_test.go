package kernel_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errNotYet = fault.New(fault.LocalRefPending, "not yet")

func TestE2E3AResourceUnwindsItsRunsThenItsInitThenItsCreation(t *testing.T) {
	p := newProbe()
	require.NoError(t, p.fixture(t, "targets: [!ref a , !ref a ]\n"+things("a")).Run())
	assert.Equal(t, []string{"+a create", "+a init", "+a run", "+a run", "-a run", "-a run", "-a init", "-a create"}, p.take())
}

func TestE6ADeferralUnwindsTheInitFrameAndKeepsTheInstance(t *testing.T) {
	for _, code := range []string{fault.LocalRefPending, fault.CrossModuleRefPending} {
		p := newProbe()
		p.hooks["a init"] = failing(1, fault.New(code, "not yet"))
		require.NoError(t, p.fixture(t, things("a")).App().Init(t.Context()))
		assert.Equal(t, []string{"+a create", "+a init", "-a init", "+a init"}, p.take())
	}
}

func TestE7AFailedInitDiscardsTheInstanceAndStartsFromTheManifest(t *testing.T) {
	p := newProbe()
	var seen []*kernel.Resource
	p.hooks["a init"] = func(_ context.Context, r *kernel.Resource) error {
		if seen = append(seen, r); len(seen) == 1 {
			return errBroken
		}
		return nil
	}
	// Expanding the result a second time would give 2.
	app := p.fixture(t, things("a")+`tag: !cel "'$' + '{{ 1 + 1 }}'"`).App()
	require.NoError(t, app.Init(t.Context()))

	assert.Equal(t, []string{"+a create", "+a init", "-a init", "-a create", "+a create", "+a init"}, p.take())
	assert.NotSame(t, seen[0], seen[1])
	assert.Equal(t, "${{ 1 + 1 }}", seen[1].Config().At("tag"))
}

func TestE8ARefusedRollbackWithholdsTheResource(t *testing.T) {
	for name, cause := range map[string]error{"failure": errBroken, "deferral": errNotYet} {
		t.Run(name, func(t *testing.T) {
			p := newProbe()
			p.hooks["a init"], p.refusing["a init"] = failing(1, cause), true
			app := p.fixture(t, things("a", "b:a", "c")).App()
			require.Error(t, app.Init(t.Context()))
			require.Error(t, app.Init(t.Context()))
			require.False(t, app.Recover(t.Context()))

			assert.Equal(t, 1, count(p.take(), "+a init"), "it is not retried")
			assert.Equal(t, []string{"a Withheld", "b Deferred by a", "c Initialized"}, states(app))
			report := app.Report()
			assert.Equal(t, fault.EffectRecoveryFailed, report.Resources[0].Code)
			assert.Contains(t, report.Resources[0].Message, cause.Error())
			assert.Contains(t, report.Resources[0].Message, "inverse 'a init' refused: refused")
			assert.Len(t, report.Refusals, 1)

			p.refusing["a init"] = false
			require.True(t, app.Recover(t.Context()))
			require.NoError(t, app.Init(t.Context()), "the inverse's success releases it")
			assert.Empty(t, app.Report().Refusals)
		})
	}
}

func lastEvent(app *kernel.App, name string) func() *value.Map {
	var payload *value.Map
	app.Subscribe(func(event kernel.Event) {
		if event.Name == name {
			payload = event.Payload
		}
	})
	return func() *value.Map { return payload }
}

func TestE9AFailedRunUnwindsItsOwnFrameAlone(t *testing.T) {
	thrown := fault.Throw("NO_LUCK", "no luck")
	for _, stage := range []string{"run", "publish"} {
		p := newProbe()
		app := p.fixture(t, "targets: [!ref a ]\n"+things("a")).App()
		require.NoError(t, app.Init(t.Context()))
		p.take()
		p.hooks["a "+stage] = failing(1, thrown)

		failure := fault.From(app.RunTargets(t.Context()))
		assert.Equal(t, []string{"+a run", "-a run"}, p.take())
		assert.Equal(t, "a (telo.yaml:6): NO_LUCK: no luck", fault.Describe(failure))
		assert.Equal(t, []string{"a Failed"}, states(app))
	}
}

func TestE9RefusalsOfARunGoOnItsEvent(t *testing.T) {
	for _, event := range []string{"a.RunFailed", "a.RunCancelled"} {
		p := newProbe()
		ctx, cancel := context.WithCancel(t.Context())
		p.refusing["a run"] = true
		p.hooks["a run"] = func(ctx context.Context, _ *kernel.Resource) error {
			if event == "a.RunFailed" {
				return errBroken
			}
			cancel()
			return ctx.Err()
		}
		app := p.fixture(t, "targets: [!ref a ]\n"+things("a")).App()
		payload := lastEvent(app, event)
		require.NoError(t, app.Init(ctx))

		err := app.RunTargets(ctx)
		cancel()
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "refused", "the error is passed on unchanged")
		assert.True(t, value.Equal([]any{value.MapOf("reason", "a run", "message", "refused")}, payload().At("recoveryFailures")))
	}
}

func TestE10TeardownGoesOnPastRefusalsWithChildrenFirstAndSinksLast(t *testing.T) {
	p := newProbe()
	p.refusing["b init"], p.refusing["b create"], p.refusing["c init"] = true, true, true
	app := p.fixture(t, things("a", "b:a", "c:b")+`---
kind: Telo.Definition
metadata: { name: Pair }
capability: Telo.Runnable
schema: { type: object }
resources: [{ kind: P.Thing, metadata: { name: child }, needs: [!ref a ] }]
run: child
---
kind: Self.Pair
metadata: { name: pair }
---
kind: P.Sink
metadata: { name: sink }
`).App()
	require.NoError(t, app.Init(t.Context()))
	p.take()

	var failures interface{ Unwrap() []error }
	require.ErrorAs(t, app.Teardown(t.Context()), &failures)
	require.Len(t, failures.Unwrap(), 2, "one for each resource")
	for _, failure := range failures.Unwrap() {
		assert.Equal(t, fault.EffectRecoveryFailed, fault.CodeOf(failure))
	}
	assert.Equal(t, []string{"-c create", "-pair init", "-pair create", "-a init", "-a create", "-sink init", "-sink create"}, p.take())
}

func TestUndoSparesWhatARefusingResourceDependsOn(t *testing.T) {
	p := newProbe()
	p.refusing["c init"] = true
	app := p.fixture(t, things("a", "b:a", "c:b", "other")).App()
	require.NoError(t, app.Init(t.Context()))
	p.take()

	require.Error(t, app.Undo(t.Context()))
	assert.Equal(t, []string{"-c create", "-other init", "-other create"}, p.take())
	require.Error(t, app.Init(t.Context()), "nothing is made again")

	p.refusing["c init"] = false
	require.NoError(t, app.Undo(t.Context()))
	assert.Equal(t, []string{"-c init", "-b init", "-b create", "-a init", "-a create"}, p.take())
}

func TestE11AnUnwoundResourceRefusesANewEffect(t *testing.T) {
	p := newProbe()
	var kept *kernel.Resource
	p.hooks["a init"] = func(_ context.Context, r *kernel.Resource) error {
		kept = r
		return nil
	}
	require.NoError(t, p.fixture(t, things("a")).Run())
	p.take()

	_, err := kept.Effect(t.Context(), "late", p.action("late"))
	assert.Equal(t, fault.EffectScopeClosed, fault.CodeOf(err))
	assert.Empty(t, p.take())
}

func TestE12TheCallerDecidesWhichFrameOwnsAHold(t *testing.T) {
	p := newProbe()
	hold := func(result error) hook {
		return func(ctx context.Context, r *kernel.Resource) error {
			_, err := r.Effect(ctx, "hold", r.Hold)
			require.NoError(t, err)
			return result
		}
	}
	p.hooks["failing run"], p.hooks["serving run"] = hold(errBroken), hold(nil)

	failed := p.fixture(t, "targets: [!ref failing ]\n"+things("failing")).App()
	require.NoError(t, failed.Init(t.Context()))
	require.Error(t, failed.RunTargets(t.Context()))
	assert.False(t, failed.Held())

	serving := p.fixture(t, "targets: [!ref serving ]\n"+things("serving")).Start()
	assert.True(t, serving.Held())
	require.NoError(t, serving.Teardown(t.Context()))
	<-serving.Idle()
}

func TestE13DetachedWorkIsAwaitedAfterUnwindingAndThenAbandoned(t *testing.T) {
	for duration, want := range map[time.Duration]string{time.Second: "finished", time.Hour: "abandoned"} {
		synctest.Test(t, func(t *testing.T) {
			p := newProbe()
			p.hooks["b init"] = func(_ context.Context, r *kernel.Resource) error {
				return r.Detach(func(ctx context.Context) error {
					if r.Host().Clock.Sleep(ctx, duration) == nil {
						p.note("finished")
					}
					return nil
				})
			}
			f := p.fixture(t, things("a", "b:a"))
			app := f.Start()
			p.take()
			require.NoError(t, app.Teardown(t.Context()))
			synctest.Wait()

			if want == "finished" {
				assert.Equal(t, []string{"-b init", "-b create", "finished", "-a init", "-a create"}, p.take())
				assert.Empty(t, f.Stderr.String())
			} else {
				assert.Equal(t, []string{"-b init", "-b create", "-a init", "-a create"}, p.take())
				assert.Contains(t, f.Stderr.String(), "Abandoned detached work")
			}
		})
	}
}
