package durablelocal_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ahead is the clock of a process that starts a day later.
type ahead struct{}

func (ahead) Now() time.Time { return time.Now().Add(24 * time.Hour) }

func (ahead) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// guarded puts steps where a failure would show.
func guarded(steps ...string) string {
	return stepsOf(fmt.Sprintf("{ name: g, try: [%s], catch: [%s], finally: [%s] }", strings.Join(steps, ", "), do("catch"), do("finally")))
}

// block makes the effect "slow" tell when it has begun, and last until it is released or cancelled.
func (w *world) block() (begun <-chan context.Context, release chan<- struct{}) {
	began, released := make(chan context.Context, 1), make(chan struct{})
	w.effect = func(ctx context.Context, inputs *value.Map) (any, error) {
		if inputs.Text("do") == "slow" {
			select {
			case began <- ctx:
			default:
			}
			select {
			case <-released:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		return inputs, nil
	}
	return began, released
}

func TestASleepKeepsItsTimeAndIsNoFailure(t *testing.T) {
	w, workflow := newWorld(t), guarded("{ name: nap, invoke: { kind: Durable.Sleep, for: 1h } }", do("after"))
	first := w.boot(workflow).begin().parkedAt("steps/g/try/nap")
	due := first.Call("status", "run", "r").At("dueAt")
	first.stop()
	assert.Empty(t, w.effects())

	app := w.write(workflow)
	app.Host.Clock = ahead{}
	assert.Equal(t, due, w.start(app).completed().Map("nap").Map("result").At("wokeAt"))
	assert.Equal(t, []string{"after", "finally"}, w.effects())
}

func TestAWaitTimesOutInEachAttemptAndThenTakesNoDelivery(t *testing.T) {
	w := newWorld(t)
	r := w.boot(guarded("{ name: wait, invoke: !ref signal, inputs: { token: late, timeout: 5ms }, retry: { attempts: 1, initialDelay: 0 } }")).begin()
	r.completed()
	assert.Equal(t, []string{"catch", "finally"}, w.effects())
	assert.Equal(t, 2, strings.Count(w.journal(), `"kind":"wait"`))
	for _, token := range []string{"late", "a\x00", strings.Repeat("x", 2000)} {
		assert.Equal(t, false, r.Call("deliver", "token", token).At("delivered"))
	}
}

func TestAnItemThatWaitsKeepsItsPlace(t *testing.T) {
	w := newWorld(t)
	r := w.boot(`
steps:
  - name: all
    invoke:
      kind: Run.Iteration
      collection: [a, b, c]
      concurrency: 2
      catches: [{ value: swallowed }]
      steps:
        - { name: ask, invoke: !ref body, inputs: { do: !cel item } }
        - { name: wait, invoke: !ref signal, inputs: { token: !cel item } }`).begin().parkedAt("steps/all/do[0]/wait")
	assert.ElementsMatch(t, []string{"a", "b"}, w.effects())
	r.deliver("b").parkedAt("steps/all/do[0]/wait").deliver("c").deliver("a").completed()
	assert.ElementsMatch(t, []string{"a", "b", "c"}, w.effects())
}

func TestAStopHandsTheRunOverAfterItsStep(t *testing.T) {
	w, workflow := newWorld(t), guarded(do("slow"), do("next"))
	begun, release := w.block()
	app := w.write(workflow)
	app.Host.Limits.Grace = time.Hour
	old := w.start(app).begin()
	receive(t, begun)
	stopped := make(chan error)
	go func() { stopped <- old.Running.Teardown(t.Context()) }()
	// From when it stops, it stores a new run without claiming it.
	for i, claimed := 0, true; claimed; i++ {
		id := fmt.Sprint("probe", i)
		old.Call("flow", "run", id)
		text, err := os.ReadFile(strings.Replace(w.file(), "r.ndjson", id+".ndjson", 1))
		require.NoError(t, err)
		if claimed = strings.Contains(string(text), `"claim"`); claimed {
			time.Sleep(10 * time.Millisecond)
		}
		old.Call("cancel", "run", id)
	}
	close(release)
	require.NoError(t, receive(t, stopped))
	before := len(w.effects())
	assert.NotContains(t, w.effects(), "next")
	w.boot(workflow).completed()
	assert.Equal(t, []string{"next", "finally"}, w.effects()[before:])
}

func TestAStopCutsOffAStepThatTakesTooLong(t *testing.T) {
	w, workflow := newWorld(t), guarded(do("slow"))
	begun, release := w.block()
	app := w.write(workflow)
	app.Host.Limits.Grace = 200 * time.Millisecond
	old := w.start(app).begin()
	receive(t, begun)
	old.stop()
	close(release)
	w.boot(workflow).completed()
	assert.Equal(t, []string{"slow", "slow", "finally"}, w.effects())
}

func TestAWorkerThatLostItsClaimRecordsNothing(t *testing.T) {
	for name, lease := range map[string]string{"at its next write": "1h", "at its next renewal": "1s"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			begun, release := w.block()
			r := w.boot("lease: " + lease + "\n" + guarded(do("slow"), do("next"))).begin()
			step := receive(t, begun)
			assert.Equal(t, true, r.Call("cancel", "run", "r").At("cancelled"))
			before := w.journal()
			if lease == "1h" {
				close(release)
			}
			receive(t, step.Done())
			r.stop()
			assert.Equal(t, before, w.journal())
			assert.NotContains(t, w.effects(), "next")
			assert.NotContains(t, w.effects(), "finally")
		})
	}
}

func TestALiveWorkerRenewsItsLease(t *testing.T) {
	w := newWorld(t)
	begun, release := w.block()
	r := w.boot("lease: 1s\n" + stepsOf(do("slow"))).begin()
	receive(t, begun)
	modified := func() time.Time {
		info, err := os.Stat(w.file())
		require.NoError(t, err)
		return info.ModTime()
	}
	for range 2 {
		last := modified()
		require.Eventually(t, func() bool { return modified().After(last) }, time.Minute, 10*time.Millisecond)
	}
	close(release)
	r.completed()
}

func TestASecondCallAnswersForTheRun(t *testing.T) {
	w := newWorld(t)
	r := w.boot(stepsOf(do("once"), await("go")) + `
---
kind: DurableLocal.Workflow
metadata: { name: other }
journal: !ref runs
runId: !cel inputs.run
steps: [{ name: refuse, throw: { code: REFUSED } }]`).begin().parkedAt("steps/go")
	assert.JSONEq(t, `{"runId":"r","attached":true,"status":"parked"}`, r.JSON("flow", "run", "r"))
	steps := r.deliver("go").completed()
	assert.Equal(t, steps, r.Call("flow", "run", "r").Map("result").Map("steps"))
	assert.Equal(t, []string{"once"}, w.effects())
	assert.Equal(t, false, r.Call("cancel", "run", "r").At("cancelled"))

	assert.Equal(t, "ERR_DURABLE_RUN_EXISTS", fault.CodeOf(r.Failure("other", "run", "r")))
	assert.Equal(t, "ERR_DURABLE_RUN_ID_INVALID", fault.CodeOf(r.Failure("other", "run", "")))
	r.Call("other", "run", "bad")
	r.Call("result", "run", "bad")
	assert.Equal(t, "REFUSED", fault.CodeOf(r.Failure("other", "run", "bad")))
}

func TestFinishedRunsArePurged(t *testing.T) {
	r := newWorld(t).boot("retainFinished: 1ms\n" + stepsOf(await("go"))).begin().parkedAt("steps/go").deliver("go")
	r.until(func(status *value.Map) bool { return status.Text("status") == "unknown" })
}

func TestARunPastItsBudgetIsStuckAndMakesTheApplicationUnhealthy(t *testing.T) {
	w := newWorld(t)
	workflow := guarded(do("first"), `{ name: big, value: !cel "size(range(20000).map(i, string(i)))" }`)
	app := w.write(workflow)
	app.Host.Limits.CallBytes = 64 << 10
	var measure kernel.MeasureBacklog
	app.Host.WatchBacklog = func(_ string, m kernel.MeasureBacklog) func() {
		measure = m
		return func() {}
	}
	// It has no resumer, which would take the run from the next revision.
	r := (&revision{App: app.Boot(), t: t}).begin()
	assert.Contains(t, r.stuck(), fault.LimitExceeded)
	backlog, err := measure(t.Context())
	require.NoError(t, err)
	assert.Equal(t, kernel.Backlog{Kind: kernel.WorkflowRuns, Stuck: 1}, backlog)
	assert.Contains(t, r.Running.Ailments()[0].Message, "the run 'r' is stuck")

	w.boot(workflow).completed()
	assert.Equal(t, []string{"first", "finally"}, w.effects())
	_, err = measure(t.Context())
	require.NoError(t, err)
	assert.Empty(t, r.Running.Ailments())
}

func TestAResumerWarnsOfRunsThatNoWorkflowHas(t *testing.T) {
	app := newWorld(t).write("steps: []").Boot()
	_, _, err := moduletest.Instance[durablelocal.Journal](app, "runs").Admit(t.Context(), durablelocal.Admission{ID: "r", Workflow: "oldName", Inputs: "{}"})
	require.NoError(t, err)
	require.NoError(t, app.Ref("resumer").Run(t.Context()))
	require.Eventually(t, func() bool { return strings.Contains(app.Stderr.String(), "oldName") }, time.Minute, time.Millisecond)
}

func TestSleepingRunsHoldNoGoroutines(t *testing.T) {
	const count = 100
	r := newWorld(t).boot(stepsOf("{ name: nap, invoke: { kind: Durable.Sleep, for: 1h } }"))
	journal, before := moduletest.Instance[durablelocal.Journal](r.App, "runs"), runtime.NumGoroutine()
	for i := range count {
		r.Call("flow", "run", fmt.Sprint(i))
	}
	require.Eventually(t, func() bool {
		stats, err := journal.Stats(t.Context())
		return err == nil && stats["flow"].Waiting == count && runtime.NumGoroutine() < before+10 && r.Running.Calls() == 0
	}, time.Minute, 10*time.Millisecond)
}
