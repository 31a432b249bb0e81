package kernel_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func sequence(t *testing.T, steps string) *kerneltest.Fixture {
	t.Helper()
	return newProbe().fixture(t, "targets: [!ref main ]\n---\nkind: Run.Sequence\nmetadata: { name: main }\nsteps:"+steps)
}

func TestAnEndlessLoopRunsOutOfBudgetEvenIfItCatches(t *testing.T) {
	f := sequence(t, `
  - name: forever
    while: true
    do: [{ name: attempt, try: [{ name: spin, while: true, do: [] }], catch: [] }]
`)
	f.Host.Limits.CallWork = 100_000
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Run()))
}

func TestALoopIsChargedForWhatItKeepsAndNotForItsGarbage(t *testing.T) {
	const loop = `
  - { name: n, value: !cel "0" }
  - { name: kept, value: [] }
  - name: grow
    while: !cel steps.n.result < 200
    do:
      - { name: n, value: !cel steps.n.result + 1 }
      - { name: text, value: !cel "variables.page + string(steps.n.result)" }
      - { name: kept, value: !cel "%s" }
`
	for kept, want := range map[string]string{"[steps.text.result]": "", "steps.kept.result + [steps.text.result]": fault.LimitExceeded} {
		f := newProbe().fixture(t, "variables: { page: { env: PAGE, type: string } }\ntargets: [!ref main ]\n---\n"+
			"kind: Run.Sequence\nmetadata: { name: main }\nsteps:"+fmt.Sprintf(loop, kept))
		f.Host.Env["PAGE"], f.Host.Limits.CallBytes = fmt.Sprintf("%100000s", ""), 4<<20
		assert.Equal(t, want, fault.CodeOf(f.Run()), kept)
	}
}

func TestACallThatMostlyWaitsEarnsItsBudgetAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := sequence(t, `
  - { name: n, value: !cel "0" }
  - name: poll
    while: !cel steps.n.result < 500
    do:
      - { name: n, value: !cel steps.n.result + 1 }
      - { name: pause, invoke: { kind: Timer.Delay }, inputs: { duration: 10s } }
`)
		f.Host.Limits.CallWork = 1000
		require.NoError(t, f.Run())
	})
}

func TestCallsInFlightShareTheirLimits(t *testing.T) {
	p := newProbe()
	var r *kernel.Resource
	p.hooks["a init"] = func(_ context.Context, own *kernel.Resource) error {
		r = own
		return nil
	}
	f := p.fixture(t, things("a"))
	f.Host.Limits = kernel.Limits{CallsInFlight: 2, BytesInFlight: 100}
	f.Start()

	first, endFirst, err := r.Begin(r.Context())
	require.NoError(t, err)
	second, endSecond, err := r.Begin(r.Context())
	require.NoError(t, err)
	_, _, err = r.Begin(r.Context())
	require.ErrorContains(t, err, "2 calls in flight")
	require.NoError(t, expr.Spend(first, 0, 80))
	require.ErrorContains(t, expr.Spend(second, 0, 80), "together")

	endFirst()
	endSecond()
	third, endThird, err := r.Begin(r.Context())
	require.NoError(t, err)
	defer endThird()
	require.NoError(t, expr.Spend(third, 0, 100))
}

func TestApplicationsShareAPoolButEachIsAssuredOfSome(t *testing.T) {
	pool := kernel.NewPool(100, 10)
	start := func() (r *kernel.Resource) {
		p := newProbe()
		p.hooks["a init"] = func(_ context.Context, own *kernel.Resource) error {
			r = own
			return nil
		}
		f := p.fixture(t, things("a"))
		f.Host.Limits = kernel.Limits{BytesInFlight: 100, StoreBytes: 100, Pool: pool}
		f.Start()
		return r
	}
	greedy, modest := start(), start()

	require.NoError(t, greedy.Reserve(100))
	assert.EqualValues(t, 10, modest.Room())
	require.NoError(t, modest.Reserve(10))
	require.ErrorContains(t, modest.Reserve(1), "all shared applications' stores")
	require.NoError(t, greedy.Reserve(-100))
	require.NoError(t, modest.Reserve(90))

	large, endLarge, err := greedy.Begin(greedy.Context())
	require.NoError(t, err)
	require.NoError(t, expr.Spend(large, 0, 100), "full stores leave calls alone")
	small, endSmall, err := modest.Begin(modest.Context())
	require.NoError(t, err)
	require.NoError(t, expr.Spend(small, 0, 10))
	require.ErrorContains(t, expr.Spend(small, 0, 1), "all shared applications' calls")
	endLarge()
	endSmall()
	next, endNext, err := modest.Begin(modest.Context())
	require.NoError(t, err)
	defer endNext()
	require.NoError(t, expr.Spend(next, 0, 100))
}

func TestCancellationSkipsCatchAndRunsFinally(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := sequence(t, `
  - name: guarded
    try: [{ name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }]
    catch: [{ name: caught, invoke: !ref Console.writeLine , inputs: { output: caught } }]
    finally: [{ name: last, invoke: !ref Console.writeLine , inputs: { output: "finally ${{ error == null ? '' : error.code }}" } }]
`)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.App().Run(ctx)
		assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
		assert.Equal(t, "finally ERR_INVOKE_CANCELLED\n", f.Stdout.String())
	})
}

func TestSecretsAreRemovedInEverySpelling(t *testing.T) {
	const secret = `p@ss "word"/it's+long`
	var secrets kernel.Redactor
	secrets.Add([]any{secret, "postgres://app:s3cr3t-pw@db/app"})
	spellings := []string{secret, strconv.Quote(secret), url.QueryEscape(secret), url.PathEscape(secret), "s3cr3t-pw"}
	for _, prefix := range []string{"", "u:", "user:", "x"} {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(prefix+secret+"!")))
	}
	for _, spelling := range spellings {
		clean := secrets.Text("got " + spelling + " instead")
		assert.Regexp(t, `^got .{0,8}\[REDACTED\].{0,4} instead$`, clean, spelling)
		assert.Equal(t, clean, secrets.Text(clean))
	}
}

func TestASecretReachesNoErrorReportOrLog(t *testing.T) {
	p := newProbe()
	p.refusing["a init"] = true
	p.hooks["a init"] = func(_ context.Context, r *kernel.Resource) error {
		token := r.Config().Text("tag")
		r.Logger().Info("using "+token, "token", token, "error", fmt.Errorf("%q", token))
		return fmt.Errorf("%s was rejected", token)
	}
	f := p.fixture(t, "secrets: { token: { env: TOKEN, type: string } }\n"+things("a")+"tag: !cel secrets.token")
	f.Host.Env["TOKEN"] = "tok-12345"
	report, err := f.App().Run(t.Context())

	seen := fmt.Sprint(err, report, f.Stderr)
	assert.Contains(t, seen, "[REDACTED] was rejected")
	assert.Contains(t, seen, "using [REDACTED]")
	assert.NotContains(t, seen, "tok-12345")
}
