package app_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

const header = `kind: Telo.Application
imports:
  App: builtin:app
  Console: builtin:console
  Channel: builtin:channel
  Client: builtin:http-client
  Effect: builtin:effect
  Schedule: builtin:scheduler
  Http: builtin:http-server
`

// family returns a parent whose resource `child` runs child.yaml.
func family(t *testing.T, parent, instance, child string) *kerneltest.Fixture {
	t.Helper()
	f := kerneltest.New(t, header+"metadata: { name: Parent }\n"+parent+
		"\n---\nkind: App.Instance\nmetadata: { name: child }\nsource: ./child.yaml\n"+instance+
		"\n-- child.yaml --\n"+header+"metadata: { name: Child }\n"+child+"\n", standard.Modules()...)
	f.Host.Network = anyPort{f.Host.Network}
	return f
}

// anyPort listens on a free port of the loopback, whichever is asked for.
type anyPort struct{ kernel.Network }

func (n anyPort) Listen(ctx context.Context, network, _ string) (net.Listener, error) {
	return n.Network.Listen(ctx, network, "127.0.0.1:0")
}

func say(expression string) string {
	return `{ invoke: !ref Console.writeLine, inputs: { output: !interpolate "` + expression + `" } }`
}

// untilExit waits for the child's exit, and prints its code.
const untilExit = `targets: [!ref child, !ref wait]
---
kind: Telo.Sequence
metadata: { name: wait }
steps:
  - name: attempt
    try: [{ name: read, invoke: { kind: Channel.ReadUntil, channel: !ref child, timeout: 5m }, inputs: { until: never } }]
    catch: [{ name: tell, invoke: !ref Console.writeLine, inputs: { output: !interpolate "exit ${{ string(resources.child.status.exitCode) }}" } }]
`

const server = `targets: [!ref server]
---
{ kind: Http.Server, metadata: { name: server }, port: 80, mounts: [] }
`

func TestInputsAreSuppliedByNameBeforeTheEnvironment(t *testing.T) {
	f := family(t, untilExit, "variables: { a: given, wait: 90s }\nports: { web: 81 }", `
variables:
  a: { env: A, type: string }
  b: { env: B, type: string }
  c: { env: C, type: string, default: default }
  wait: { env: WAIT, type: string, x-telo-type: Telo.Duration }
ports: { web: { env: PORT, default: 80 } }
targets: [`+say("${{ variables.a }} ${{ variables.b }} ${{ variables.c }} ${{ variables.wait }} ${{ ports.web }}")+`]`)
	f.Host.Env["A"], f.Host.Env["B"] = "environment", "environment"
	assert.Equal(t, "given environment default 90s 81\nexit 0\n", f.Output())
}

func TestANeedIsSuppliedWholeOrByItsFields(t *testing.T) {
	for _, supplied := range []string{"!ref folder", "{ path: /data/child }"} {
		f := family(t, untilExit+"---\n{ kind: Telo.DurableDirectory, metadata: { name: folder }, fields: { path: /data/child } }",
			"needs: { state: "+supplied+" }",
			"needs: { state: { kind: Telo.DurableDirectory } }\ntargets: ["+say("${{ resources.state.path }}")+"]")
		assert.Equal(t, "/data/child\nexit 0\n", f.Output())
	}
}

func TestAFailedChildIsAnExitCodeAndAnAilmentWithoutSecrets(t *testing.T) {
	f := family(t, "secrets: { own: { env: OWN, type: string } }\n"+untilExit,
		"variables: { leak: !cel secrets.own }", `
variables: { leak: { env: LEAK, type: string } }
secrets: { token: { env: TOKEN, type: string } }
targets: [!ref fail]
---
kind: Telo.Sequence
metadata: { name: fail }
steps:
  - { name: both, value: !cel "variables.leak + ' ' + secrets.token" }
  - { name: stop, throw: { code: ERR_BROKEN, message: !cel steps.both.result } }`)
	f.Host.Env["OWN"], f.Host.Env["TOKEN"] = "swordfish-1", "swordfish-2"
	app := f.Start()
	assert.Equal(t, "exit 1\n", f.Stdout.String())
	assert.Regexp(t, `./child.yaml: fail \(child.yaml:\d+\): ERR_BROKEN: \[REDACTED\] \[REDACTED\]`, f.Stderr.String())
	assert.NotContains(t, f.Stderr.String(), "swordfish")
	assert.Equal(t, "[REDACTED]", app.Secrets().Text("swordfish-2"))
	require.Len(t, app.Ailments(), 1)
	assert.Equal(t, kernel.Broken, app.Ailments()[0].Health)
	assert.Contains(t, app.Ailments()[0].Message, "ERR_BROKEN")
}

func TestAChildHoldsItsParentUntilItIsStopped(t *testing.T) {
	f := family(t, "targets: [!ref child, !ref child, "+say("running: ${{ resources.child.status.exitCode == null }}")+"]", "", server)
	app := f.Start()
	assert.Equal(t, "running: true\n", f.Stdout.String())
	assert.True(t, app.Held())
	require.NoError(t, app.Teardown(t.Context()))
	assert.False(t, app.Held())
	assert.Equal(t, 1, strings.Count(f.Stderr.String(), `"app.exit_code":0`), f.Stderr.String())
}

func TestAParentHangsUpItsIdleConnectionsForAChildThatStops(t *testing.T) {
	var closed atomic.Bool
	peer := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	peer.Config.ConnState = func(_ net.Conn, state http.ConnState) { closed.Store(state == http.StateClosed) }
	peer.Start()
	defer peer.Close()
	family(t, `targets: [!ref test]
---
kind: Client.Request
metadata: { name: get }
url: `+peer.URL+`
---
kind: Telo.Sequence
metadata: { name: test }
with: [{ kind: App.Instance, metadata: { name: scoped }, source: ./child.yaml }]
targets: [!ref scoped]
steps: [{ name: call, invoke: !ref get }]`, "", server).Start()
	assert.Eventually(t, closed.Load, 20*time.Second, 5*time.Millisecond)
}

func TestAChildThatWaitsForInputOrForAReaderCanBeStopped(t *testing.T) {
	for _, waiting := range []string{
		`[{ invoke: !ref Console.readLine, inputs: { prompt: "waiting" } }]`,
		"[" + say("${{ range(110000).map(i, '0123456789').join('') }}") + ", " + say("waiting") + "]",
	} {
		f := family(t, "targets: [!ref child]\n---\n{ kind: Channel.ReadUntil, metadata: { name: idle }, channel: !ref child }", "awaitStart: false", "targets: "+waiting)
		app := f.Start()
		require.Eventually(t, func() bool { return strings.Contains(f.Stdout.String(), "waiting") }, time.Minute, 5*time.Millisecond)
		require.NoError(t, app.Teardown(t.Context()))
		assert.Empty(t, app.Ailments())
	}
}

func TestAKindThatExtendsInstanceRunsItsChild(t *testing.T) {
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Parent }
imports: { Lib: ./lib }
targets: [!ref mapped, !ref forwarded]
---
{ kind: Lib.Worker, metadata: { name: mapped }, id: a }
---
{ kind: Lib.Plain, metadata: { name: forwarded }, source: ./lib/worker.yaml, variables: { id: b } }
-- lib/telo.yaml --
kind: Telo.Library
metadata: { name: Lib }
imports: { App: builtin:app }
exports: { kinds: [Worker, Plain] }
---
kind: Telo.Definition
metadata: { name: Worker }
extends: App.Instance
schema: { type: object, properties: { id: { type: string } } }
base: { source: ./worker.yaml, variables: { id: !cel self.id } }
---
{ kind: Telo.Definition, metadata: { name: Plain }, extends: App.Instance }
-- lib/worker.yaml --
`+header+"metadata: { name: Worker }\nvariables: { id: { env: ID, type: string } }\ntargets: ["+say("${{ variables.id }}")+"]\n", standard.Modules()...)
	assert.Equal(t, "a\nb\n", f.Output())
}

func TestAChildCountsAgainstItsParentsLimits(t *testing.T) {
	var parent, child *kernel.Resource
	probe := kernel.Module{
		Name:     "probe",
		Manifest: "kind: Telo.Library\nmetadata: { name: Probe }\n---\n{ kind: Telo.Definition, metadata: { name: Peek }, capability: Telo.Provider, schema: { type: object } }",
		Controllers: map[string]kernel.Controller{"Peek": func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
			parent, child = child, r
			return kernel.NoInit{}, nil
		}},
	}
	const peek = "imports: { App: builtin:app, Probe: builtin:probe }\n---\n{ kind: Probe.Peek, metadata: { name: peek } }\n"
	f := kerneltest.New(t, "kind: Telo.Application\nmetadata: { name: Parent }\ntargets: [!ref child]\n"+peek+
		"---\n{ kind: App.Instance, metadata: { name: child }, source: child.yaml }\n"+
		"-- child.yaml --\nkind: Telo.Application\nmetadata: { name: Child }\n"+peek, append(standard.Modules(), probe)...)
	f.Host.Limits = kernel.Limits{StoreBytes: 1 << 20, CallsInFlight: 1, BytesInFlight: 1 << 20}
	f.Start()

	require.NoError(t, parent.Reserve(600<<10))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(child.Reserve(600<<10)))
	assert.Same(t, parent.CallMemory(), child.CallMemory())
	_, done, err := parent.Begin(parent.Context())
	require.NoError(t, err)
	defer done()
	_, _, err = child.Begin(child.Context())
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

func TestAChildsSchedulesAreClaimedUnderItsName(t *testing.T) {
	f := family(t, "targets: [!ref child]", "", strings.Replace(server, "[", "[!ref tick, ", 1)+
		"---\n{ kind: Schedule.Interval, metadata: { name: tick }, every: 1ms, invoke: !ref Console.writeLine, inputs: { output: fired } }")
	claimed := make(chan string, 1)
	f.Host.ClaimTick = func(schedule string, _ time.Time) bool {
		select {
		case claimed <- schedule:
		default:
		}
		return false
	}
	f.Start()
	assert.Equal(t, "child/tick", <-claimed)
	assert.Empty(t, f.Stdout.String())
}

type someLedger struct{ effects.Ledger }

func TestAChildMayNotActWhereNothingWouldRecordIt(t *testing.T) {
	f := family(t, "targets: [!ref child]", "", `---
kind: Effect.Action
metadata: { name: bucket }
do: [{ name: make, value: 1 }]
undo: [{ name: drop, value: 1 }]`)
	f.Host.Durable.Ledger = someLedger{}
	assert.ErrorContains(t, f.App().Init(t.Context()), "a child has no ledger")
}

func TestASuppliedValueChoosesTheChildsConfiguration(t *testing.T) {
	f := family(t, untilExit, "variables: { loud: true }", `
variables: { loud: { env: LOUD, type: boolean, default: false } }
targets:
  - invoke: !ref Console.writeLine
    inputs:
      output: !if { if: !cel variables.loud, then: HELLO, else: hello }`)
	assert.Equal(t, "HELLO\nexit 0\n", f.Output())
}

func TestAChildThatWaitsForInputWhileItIsAwaitedIsNamed(t *testing.T) {
	f := family(t, "targets: [!ref child]", "", "targets: [{ invoke: !ref Console.readLine, inputs: { prompt: '? ' } }]")
	parent := f.App()
	require.NoError(t, parent.Init(t.Context()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- parent.RunTargets(ctx) }()
	assert.Eventually(t, func() bool { return strings.Contains(f.Stderr.String(), "set awaitStart: false") }, time.Minute, time.Millisecond)
	cancel()
	assert.Error(t, <-done)
}
