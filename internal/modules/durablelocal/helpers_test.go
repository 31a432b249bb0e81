package durablelocal_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/internal/modules/durablejournalfile"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// surroundings ends in the workflow, whose other fields a test adds.
const surroundings = `
kind: DurableJournalFile.Journal
metadata: { name: runs }
directory: %s
---
kind: DurableLocal.Resumer
metadata: { name: resumer }
workflow: !ref flow
interval: 20ms
---
kind: DurableLocal.Status
metadata: { name: status }
journal: !ref runs
---
kind: DurableLocal.Result
metadata: { name: result }
journal: !ref runs
wait: 1m
---
kind: DurableLocal.Cancel
metadata: { name: cancel }
journal: !ref runs
---
kind: DurableLocal.Resume
metadata: { name: force }
workflow: !ref flow
---
kind: DurableLocal.Deliver
metadata: { name: deliver }
journal: !ref runs
token: !cel inputs.token
payload: !cel inputs.token + '!'
---
kind: Durable.Await
metadata: { name: signal }
token: !cel inputs.token
---
kind: DurableLocal.Workflow
metadata: { name: flow }
journal: !ref runs
runId: !cel inputs.run
`

// world is a journal with the revisions that use it. Their steps call `body`, which notes its input `do`.
type world struct {
	t         *testing.T
	directory string
	// effect, unless it is nil, is what a call of `body` does. Otherwise it returns its inputs.
	effect func(ctx context.Context, inputs *value.Map) (any, error)

	mu    sync.Mutex
	calls []string
}

func newWorld(t *testing.T) *world { return &world{t: t, directory: t.TempDir()} }

// do returns a step that has an effect of its own name.
func do(name string) string {
	return fmt.Sprintf("{ name: %s, invoke: !ref body, inputs: { do: %[1]s } }", name)
}

// await returns a step that waits for a token of its own name.
func await(name string) string {
	return fmt.Sprintf("{ name: %s, invoke: !ref signal, inputs: { token: %[1]s } }", name)
}

func (w *world) write(workflow string, more ...kernel.Module) *moduletest.App {
	app := moduletest.New(w.t, fmt.Sprintf(surroundings, w.directory)+workflow,
		append(more, durablelocal.Module, durable.Module, durablejournalfile.Module, run.Module)...)
	app.Body = func(ctx context.Context, inputs *value.Map) (any, error) {
		w.mu.Lock()
		w.calls = append(w.calls, inputs.Text("do"))
		w.mu.Unlock()
		if w.effect != nil {
			return w.effect(ctx, inputs)
		}
		return inputs, nil
	}
	return app
}

func (w *world) boot(workflow string) *revision { return w.start(w.write(workflow)) }

// start boots an application, with its resumer.
func (w *world) start(app *moduletest.App) *revision {
	app.Boot()
	require.NoError(w.t, app.Ref("resumer").Run(w.t.Context()))
	return &revision{App: app, t: w.t}
}

func (w *world) effects() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

// file is that of the run "r", which most tests have alone.
func (w *world) file() string { return filepath.Join(w.directory, "r.ndjson") }

func (w *world) journal() string {
	text, err := os.ReadFile(w.file())
	require.NoError(w.t, err)
	return string(text)
}

type revision struct {
	*moduletest.App
	t *testing.T
}

func (r *revision) begin() *revision {
	r.Call("flow", "run", "r")
	return r
}

func (r *revision) stop() { require.NoError(r.t, r.Running.Teardown(r.t.Context())) }

func (r *revision) until(holds func(status *value.Map) bool) (status *value.Map) {
	r.t.Helper()
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		if status = r.Call("status", "run", "r"); holds(status) {
			return status
		}
		require.Less(r.t, time.Since(began), time.Minute, "%s\n%s", r.JSON("status", "run", "r"), r.Stderr)
	}
}

func (r *revision) parkedAt(path string) *revision {
	r.t.Helper()
	r.until(func(status *value.Map) bool { return status.Map("parked").Text("path") == path })
	return r
}

func (r *revision) stuck() string {
	r.t.Helper()
	return r.until(func(status *value.Map) bool { return status.Has("stuck") || status.Text("status") == "completed" }).Text("stuck")
}

func (r *revision) deliver(token string) *revision {
	r.t.Helper()
	require.Equal(r.t, true, r.Call("deliver", "token", token).At("delivered"))
	return r
}

// completed returns the value of `steps` at the end of the run.
func (r *revision) completed() *value.Map {
	r.t.Helper()
	outcome := r.Call("result", "run", "r")
	require.Equal(r.t, "completed", outcome.Text("status"), "%s", r.Stderr)
	return outcome.Map("result").Map("steps")
}

func (r *revision) failed() string {
	r.t.Helper()
	outcome := r.Call("result", "run", "r")
	require.Equal(r.t, "failed", outcome.Text("status"), "%s", r.Stderr)
	return outcome.Map("error").Text("code")
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(time.Minute):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}
