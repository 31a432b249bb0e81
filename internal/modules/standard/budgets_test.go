package standard_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const workLibrary = `
kind: Telo.Library
metadata: { name: Work, version: 1.0.0 }
exports: { kinds: [Do] }
---
{ kind: Telo.Definition, metadata: { name: Do }, capability: Telo.Invocable, schema: { type: object } }
`

// limited returns an application with the operator's limits, in which the kind Work.Do calls do.
func limited(t *testing.T, targets, resources string, do func(context.Context) error) *kerneltest.Fixture {
	t.Helper()
	work := kernel.Module{Name: "work", Manifest: workLibrary, Controllers: map[string]kernel.Controller{
		"Do": kernel.Stateless(func(ctx context.Context, _ *kernel.Resource, _ *value.Map) (any, error) { return nil, do(ctx) }),
	}}
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Collection: builtin:collection, Config: builtin:config, Run: builtin:run, Timer: builtin:timer, Work: builtin:work, Yaml: builtin:yaml }
targets: [`+targets+` ]
---
`+resources, append(standard.Modules(), work)...)
	f.Host.Limits = kernel.Limits{CallWork: 50_000_000, CallBytes: 32 << 20, BytesInFlight: 48 << 20, CallsInFlight: 256, StoreBytes: 32 << 20}
	return f
}

// crowd counts the calls that are at one place, and the most that ever were.
type crowd struct{ now, most, total atomic.Int64 }

func (c *crowd) stay(duration time.Duration) {
	c.total.Add(1)
	now := c.now.Add(1)
	for most := c.most.Load(); now > most && !c.most.CompareAndSwap(most, now); {
		most = c.most.Load()
	}
	time.Sleep(duration)
	c.now.Add(-1)
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func TestNestedAndDetachedIterationsShareOneLimitAndAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var items crowd
		f := limited(t, "!ref main", `
kind: Run.Iteration
metadata: { name: main }
collection: !cel range(3)
steps: [{ name: each, invoke: { kind: Run.Detach, invoke: !ref customers } }]
---
{ kind: Run.Iteration, metadata: { name: customers }, collection: !cel range(40), concurrency: 500, steps: [{ name: each, invoke: !ref orders }] }
---
{ kind: Run.Iteration, metadata: { name: orders }, collection: !cel range(100), concurrency: 500, steps: [{ name: each, invoke: { kind: Work.Do } }] }
`, func(ctx context.Context) error {
			ctx.Done()
			items.stay(time.Minute)
			return nil
		})
		f.Host.Limits.Grace = 100 * time.Hour
		require.NoError(t, f.Run())
		assert.EqualValues(t, 3*40*100, items.total.Load())
		assert.InDelta(t, 2048, items.most.Load(), 120, "the items beside those that wait for others")
		assert.LessOrEqual(t, items.most.Load(), int64(2048+3))
	})
}

func TestBusyCallsTakeTurnsOnTheirProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var computing crowd
		f := limited(t, "!ref main", `
kind: Run.Iteration
metadata: { name: main }
collection: !cel range(100)
steps: [{ name: each, invoke: { kind: Run.Detach, invoke: { kind: Work.Do } } }]
`, func(ctx context.Context) error {
			for range 5 {
				if err := expr.Spend(ctx, 1_000_000, 0); err != nil {
					return err
				}
				computing.stay(time.Millisecond)
			}
			return nil
		})
		f.Host.Limits.Processors = 2
		require.NoError(t, f.Run())
		assert.EqualValues(t, 500, computing.total.Load())
		assert.EqualValues(t, 2, computing.most.Load())
	})
}

func TestAChainOfDetachedTasksTakesTurnsToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var computing crowd
		f := limited(t, "{ invoke: !ref split , inputs: { left: !cel '8' } }, { invoke: { kind: Timer.Delay }, inputs: { duration: 1m } }", `
{ kind: Run.Detach, metadata: { name: again }, invoke: !ref once }
---
{ kind: Run.Projection, metadata: { name: once }, collection: !cel "[1]", steps: [{ name: on, invoke: !ref split , inputs: !cel inputs }] }
---
kind: Run.Sequence
metadata: { name: split }
steps:
  - { name: work, when: !cel inputs.left < 5, invoke: { kind: Work.Do } }
  - { name: one, when: !cel inputs.left > 1, invoke: !ref again , inputs: { left: !cel inputs.left - 1 } }
  - { name: two, when: !cel inputs.left > 1, invoke: !ref again , inputs: { left: !cel inputs.left - 1 } }
`, func(context.Context) error {
			computing.stay(time.Millisecond)
			return nil
		})
		f.Host.Limits.Processors = 1
		require.NoError(t, f.Run())
		assert.EqualValues(t, 16+32+64+128, computing.total.Load())
		assert.EqualValues(t, 1, computing.most.Load())
	})
}

func repeated(times int, format, separator string) string {
	parts := make([]string, times)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// holders returns resources that each keep the value of an expression in their configuration.
func holders(count int, expression string) string {
	return `
kind: Telo.Definition
metadata: { name: Holder }
schema: { type: object, properties: { held: { x-telo-eval: compile } } }
---
` + repeated(count, `{ kind: Self.Holder, metadata: { name: r%d }, held: !cel "`+expression+`" }`, "\n---\n")
}

func TestWhatOutlivesACallIsCounted(t *testing.T) {
	const large = "range(300000)"
	for name, f := range map[string]*kerneltest.Fixture{
		"configurations": limited(t, "", holders(40, large), nil),
		"snapshots": limited(t, "", "{ kind: Config.EnvironmentVariableStore, metadata: { name: store }, schema: {} }\n---\n"+
			repeated(40, `{ kind: Config.Variables, metadata: { name: r%d }, storeRef: { name: store }, keys: { a: !cel "dyn(`+large+`)" } }`, "\n---\n"), nil),
		"results of targets": limited(t, repeated(40, "{ name: t%d, invoke: !ref make }", ", "),
			`{ kind: Run.Value, metadata: { name: make }, value: !cel "`+large+`" }`, nil),
		"inputs of detached work": limited(t, "!ref main", `
kind: Run.Iteration
metadata: { name: main }
collection: !cel range(40)
steps: [{ name: each, invoke: { kind: Run.Detach, invoke: { kind: Work.Do } }, inputs: { held: !cel "`+large+`" } }]
`, func(ctx context.Context) error { <-ctx.Done(); return nil }),
	} {
		f.Host.Limits.Grace = time.Millisecond
		before, app := liveBytes(), f.App()
		err := app.Init(t.Context())
		if err == nil {
			err = app.RunTargets(t.Context())
		}
		assert.ErrorContains(t, err, "limit exceeded: the memory of an application's", name)
		assert.Less(t, liveBytes()-before, int64(120<<20), name)
		require.NoError(t, app.Teardown(t.Context()))
	}
}

func TestGarbageAndSharedValuesAreNotCountedAsKept(t *testing.T) {
	for _, expression := range []string{"size(range(300000))", "slice(range(300000), 0, 1)", "split(join(range(50000), ' '), ' ')[0]"} {
		f := limited(t, "", holders(20, expression), nil)
		f.Host.Limits.StoreBytes = 1 << 20
		before := liveBytes()
		app := f.Start()
		assert.Less(t, liveBytes()-before, int64(3<<20), expression)
		runtime.KeepAlive(app)
	}
	readers := repeated(40, "{ kind: Self.Holder, metadata: { name: reader%d }, held: !cel resources.list.all }", "\n---\n")
	limited(t, "", holders(0, "")+readers+`
---
{ kind: Config.EnvironmentVariableStore, metadata: { name: store }, schema: {} }
---
{ kind: Config.Variables, metadata: { name: list }, storeRef: { name: store }, keys: { all: !cel "dyn(range(300000))" } }`, nil).Start()
}

func TestACallThatWouldTakeTooMuchFailsFirst(t *testing.T) {
	times := func(text string, count int) string {
		return fmt.Sprintf("join(range(%d).map(i, '%s'), '')", count, text)
	}
	for name, step := range map[string]string{
		"RE2":        `value: !cel "regexExtract('a', ` + times("[a-z]{1000}", 2900) + `)"`,
		"ECMAScript": `value: !cel "'a'.matches(` + times("[a-z]{1000}", 3000) + `)"`,
		"patterns":   `value: !cel "range(3000).map(i, regexExtract('a', '[a-z]{1000}' + string(i)))"`,
		"JSON":       `value: !cel "parseJson('[' + ` + times("{},{},{},{},{},", 120_000) + ` + '{}]')"`,
		"YAML":       `invoke: { kind: Yaml.Parse }, inputs: { text: !cel "'[' + ` + times("1,1,1,1,1,", 50_000) + ` + ']'" }`,
		"projection": `invoke: { kind: Run.Projection, collection: !cel "range(500000)", steps: [{ name: a, value: !cel "range(50)" }] }`,
		"join": `invoke: { kind: Collection.Join, left: !cel "range(500)", right: !cel "range(500)", on: { left: !cel "1", right: !cel "1" }, ` +
			`select: { a: !cel "range(50)" } }`,
		"stacks": `invoke: { kind: Run.Iteration, collection: !cel "range(1000)", concurrency: 1000, ` +
			`steps: [{ name: a, invoke: !ref deep , inputs: { left: !cel "240" } }] }`,
	} {
		synctest.Test(t, func(t *testing.T) {
			f := limited(t, "!ref main", `
{ kind: Run.Sequence, metadata: { name: main }, steps: [{ name: much, `+step+` }] }
---
kind: Run.Sequence
metadata: { name: deep }
steps:
  - { name: down, when: !cel inputs.left > 0, invoke: !ref deep , inputs: { left: !cel inputs.left - 1 } }
  - { name: wait, when: !cel inputs.left == 0, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }`, nil)
			err := f.Run()
			assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "%s: %v", name, err)
		})
	}
}

func TestPatternsThatAreNotInUseTakeNoMemory(t *testing.T) {
	f := limited(t, repeated(500, "{ invoke: !ref v%d , inputs: { a: a } }", ", "), repeated(500, `
kind: Run.Value
metadata: { name: v%d }
inputType: { type: object, properties: { a: { type: string, pattern: "^a$|^[a-z]{450}%[1]d" } } }
value: !cel "[regexExtract(inputs.a, '[a-z]{1000}'), inputs.a.matches('^[a-z]{450}$')]"`, "\n---"), nil)
	app := f.App()
	before := liveBytes()
	require.NoError(t, app.Init(t.Context()))
	require.NoError(t, app.RunTargets(t.Context()))
	assert.Less(t, liveBytes()-before, int64(8<<20))
	runtime.KeepAlive(app)
}
