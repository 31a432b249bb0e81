package javascript_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/javascript"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const sleep = `const sleep = (ms) => new Promise((done) => setTimeout(done, ms));`

func awaitOutput(t *testing.T, f *moduletest.App, want string) {
	t.Helper()
	require.Eventually(t, func() bool { return f.Stdout.String() == want }, 10*time.Second, time.Millisecond)
}

// spawn makes a call in the background.
func spawn(ctx context.Context, f *moduletest.App, name string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := f.Invoke(ctx, name)
		done <- err
	}()
	return done
}

func TestCancellationStopsAnEndlessScriptAndNoOther(t *testing.T) {
	for _, body := range []string{
		`for (;;) try { for (;;); } catch {}`,
		`for (;;) await null`,
		`await sleep(1); for (;;);`,
		`for (;;) await sleep(1)`,
		`await new Promise(() => {})`,
		`for (const _ of { [Symbol.iterator]: () => ({ next: () => ({}), return() { for (;;); } }) }) [1].forEach(() => { for (;;); })`,
		`async function* spin() { for (;;); }; for await (const _ of spin());`,
	} {
		t.Run(body, func(t *testing.T) {
			f := started(t,
				"bystander", `async function main() { console.log("waiting"); await new Promise((go) => globalThis.go = go) }`,
				"endless", sleep+`async function main() { console.log("began"); `+body+` }`,
				"release", `async function main() { for (const n of [1, 2]) await n; go() }`)
			bystander := spawn(t.Context(), f, "bystander")
			awaitOutput(t, f, "waiting\n")
			ctx, cancel := context.WithCancel(t.Context())
			endless := spawn(ctx, f, "endless")
			awaitOutput(t, f, "waiting\nbegan\n")
			cancel()
			assert.Equal(t, fault.Cancelled, fault.CodeOf(<-endless))
			f.Result("release")
			assert.NoError(t, <-bystander)
		})
	}
}

func TestAnInterruptLosesNoOtherCallsPromiseJobs(t *testing.T) {
	const gated = `async function main() { console.log("waiting"); await (globalThis.gate ??= new Promise((go) => globalThis.go = go));`
	for _, body := range []string{`for (;;);`, `for (;;) await null`, `const f = () => f(); f()`} {
		f := scripts(t, "broken", gated+body+"}", "sound", gated+"await null }", "release", `function main() { go() }`)
		f.Host.Limits.CallWork = 2_000_000
		f.Start()
		broken := spawn(t.Context(), f, "broken")
		awaitOutput(t, f, "waiting\n")
		sound := spawn(t.Context(), f, "sound")
		awaitOutput(t, f, "waiting\nwaiting\n")
		f.Result("release")
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(<-broken))
		assert.NoError(t, <-sound)
	}
}

func TestAnEndlessScriptCannotKeepOthersWaiting(t *testing.T) {
	f := moduletest.New(t, `
kind: JavaScript.Script
metadata: { name: s }
code: 'function main({ quick }) { if (quick) return 1; console.log("began"); for (;;); }'
`, javascript.WithPatience(100*time.Millisecond))
	f.Start()
	endless := spawn(t.Context(), f, "s")
	awaitOutput(t, f, "began\n")
	assert.Equal(t, 1.0, f.Result("s", "quick", true))
	assert.ErrorContains(t, <-endless, "while other scripts wait")
}

func TestShortTurnsAddUpInTheBudget(t *testing.T) {
	f := scripts(t, "s", `async function main() { for (;;) await new Promise((done) => setImmediate(done)) }`)
	f.Host.Limits.CallWork = 200_000
	f.Start()
	assert.ErrorContains(t, f.Failure("s"), "units of work")
}

func TestParallelCallsInterleaveOnlyWhereTheyAwait(t *testing.T) {
	f := started(t, "s", sleep+`async function main({ n }) { await sleep(n % 3); globalThis.calls = (globalThis.calls ?? 0) + 1; return [n, calls] }`)
	var calls sync.WaitGroup
	for n := range 200 {
		calls.Go(func() { assert.Equal(t, float64(n), f.Result("s", "n", float64(n)).([]any)[0]) })
	}
	calls.Wait()
	assert.Equal(t, "[0,201]", f.JSON("s", "n", 0.0))
}

func TestTimersOutliveTheirCallButNotTheirResource(t *testing.T) {
	f := scripts(t,
		"leaves", `function main() { setInterval(() => {}, 1e6); setTimeout(() => { console.log("later"); for (;;); }, 1) }`,
		"waits", `async function main() { console.log("waiting"); await new Promise(() => {}) }`)
	app := f.Start()
	waiting := spawn(t.Context(), f, "waits")
	awaitOutput(t, f, "waiting\n")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.Invoke(ctx, "leaves")
	require.NoError(t, err)
	cancel()
	awaitOutput(t, f, "waiting\nlater\n")
	require.NoError(t, app.Teardown(t.Context()))
	assert.ErrorContains(t, <-waiting, "torn down")
	assert.NotContains(t, f.Stderr.String(), "Abandoned")
}
