package kernel_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// templated declares a runnable kind whose body runs its resource `first`.
func templated(name, resources string) string {
	return fmt.Sprintf("---\nkind: Telo.Definition\nmetadata: { name: %s }\ncapability: Telo.Runnable\nschema: { type: object }\nresources: [%s]\nrun: first\n", name, resources)
}

func TestBodiesThatDoubleAtEachLevelFailOnce(t *testing.T) {
	twice := func(kind string) string {
		return fmt.Sprintf("{ kind: Self.%s, metadata: { name: first } }, { kind: Self.%[1]s, metadata: { name: second } }", kind)
	}
	const instance = "---\nkind: Self.Level0\nmetadata: { name: top }\n"
	require.ErrorContains(t, newProbe().fixture(t, templated("Level0", twice("Level0"))+instance).Run(), fault.LimitExceeded)

	var levels strings.Builder
	for i := range 60 {
		levels.WriteString(templated(fmt.Sprint("Level", i), twice(fmt.Sprint("Level", i+1))))
	}
	p := newProbe()
	p.hooks["top init"] = failing(always, errBroken)
	err := p.fixture(t, levels.String()+templated("Level60", "{ kind: P.Thing, metadata: { name: first } }")+instance).Run()
	require.ErrorContains(t, err, "broken")
}

func TestUndoSparesWhatARefusingBodyUses(t *testing.T) {
	p := newProbe()
	app := p.fixture(t, templated("Inner", "{ kind: P.Thing, metadata: { name: first }, needs: [!ref pool ] }")+
		templated("Outer", "{ kind: Self.Inner, metadata: { name: first } }")+
		"---\nkind: Self.Outer\nmetadata: { name: user }\n"+things("pool")).Start()
	p.refusing["user init"] = true
	require.Error(t, app.Undo(t.Context()))
	assert.NotContains(t, p.take(), "-pool init")

	delete(p.refusing, "user init")
	require.NoError(t, app.Undo(t.Context()))
	assert.Equal(t, []string{"-user init", "-pool init", "-pool create"}, p.take())
}

func TestABodyMayCallTheSequenceThatCallsIt(t *testing.T) {
	f := newProbe().fixture(t, templated("Back", "{ kind: Run.Sequence, metadata: { name: first }, steps: [{ name: back, invoke: !ref main }] }")+`---
kind: Self.Back
metadata: { name: back }
---
kind: Run.Sequence
metadata: { name: main }
steps: [{ name: there, invoke: !ref back }]
`)
	require.NoError(t, f.App().Init(t.Context()))
}

func TestABodyReadsWhatAHandedResourceHasPublishedAndObserved(t *testing.T) {
	p := newProbe()
	p.hooks["server run"] = func(_ context.Context, r *kernel.Resource) error { return r.SetStatus(value.MapOf("port", 81.0)) }
	f := p.fixture(t, `
targets:
  - !ref server
  - { name: read, invoke: !ref reader }
  - { invoke: !ref Console.writeLine , inputs: { output: !cel json(steps.read.result) } }
---
kind: Telo.Definition
metadata: { name: Small }
extends: P.Watched
schema: { type: object }
base: { size: 1 }
---
kind: Telo.Definition
metadata: { name: Reader }
capability: Telo.Invocable
schema: { type: object, properties: { of: { x-telo-ref: P.Watched } } }
resources: [{ kind: Run.Value, metadata: { name: echo }, value: !cel inputs }]
invoke: echo
inputs: { size: !cel self.of.size, port: !cel self.of.status.port }
---
kind: Self.Small
metadata: { name: server }
---
kind: Self.Reader
metadata: { name: reader }
of: !ref server
`)
	assert.JSONEq(t, `{"size": 1, "port": 81}`, f.Output())
}

func TestAKindInheritsThePinnedVersionOfItsParent(t *testing.T) {
	p := newProbe()
	pinned := false
	p.hooks["child init"] = func(_ context.Context, r *kernel.Resource) error {
		pinned = r.Predates(kernel.Since("0.3.0"))
		return nil
	}
	p.files(t, bareApplication+`imports: { Lib: ./lib.yaml }
---
kind: Lib.Child
metadata: { name: child }
-- lib.yaml --
kind: Telo.Library
metadata: { name: Lib }
imports: { P: builtin:probe@0.2.0 }
---
kind: Telo.Definition
metadata: { name: Child }
extends: P.Thing
`).Start()
	assert.True(t, pinned)
}

func TestATeardownDuringTheOpeningOfAScopeLeavesNothing(t *testing.T) {
	p := newProbe()
	var caller *kernel.Resource
	p.hooks["a init"] = func(_ context.Context, r *kernel.Resource) error {
		caller = r
		return nil
	}
	opening, stopping := make(chan struct{}), make(chan struct{})
	p.hooks["main.x init"] = func(context.Context, *kernel.Resource) error {
		close(opening)
		<-stopping
		return nil
	}
	app := p.fixture(t, things("a")+`---
kind: Run.Sequence
metadata: { name: main }
with: [{ kind: P.Thing, metadata: { name: x } }, { kind: P.Thing, metadata: { name: y }, needs: [!ref x ] }]
steps: []
`).Start()
	app.Subscribe(func(event kernel.Event) {
		if event.Name == "Kernel.Stopping" {
			time.AfterFunc(10*time.Millisecond, func() { close(stopping) })
		}
	})
	main, _ := caller.Named("main")
	var call sync.WaitGroup
	call.Go(func() { _, _ = main.Invoke(t.Context(), nil) })
	<-opening
	require.NoError(t, app.Teardown(t.Context()))
	call.Wait()

	history := p.take()
	for _, entry := range history {
		assert.Equal(t, 1, count(history, "-"+entry[1:]), entry)
	}
}

func TestAFailedRunLeavesTheScopeOfAConcurrentCallOpen(t *testing.T) {
	p := newProbe()
	calling, runFailed := make(chan struct{}), make(chan struct{})
	var call sync.WaitGroup
	var callErr error
	p.hooks["inRun run"] = func(_ context.Context, r *kernel.Resource) error {
		main, _ := r.Named("main")
		call.Go(func() { _, callErr = main.Invoke(t.Context(), value.MapOf("called", true)) })
		<-calling
		return errBroken
	}
	p.hooks["inCall run"] = func(context.Context, *kernel.Resource) error {
		close(calling)
		<-runFailed
		return nil
	}
	app := p.fixture(t, "targets: [!ref main ]\n"+things("inRun", "inCall")+`---
kind: Run.Sequence
metadata: { name: main }
with: [{ kind: Run.Value, metadata: { name: scoped }, value: 1 }]
steps:
  - name: which
    if: !cel has(inputs.called)
    then: [{ name: wait, invoke: !ref inCall }, { name: use, invoke: !ref scoped }]
    else: [{ name: fail, invoke: !ref inRun }]
`).App()
	require.NoError(t, app.Init(t.Context()))
	require.ErrorContains(t, app.RunTargets(t.Context()), "broken")
	close(runFailed)
	call.Wait()
	assert.NoError(t, callErr)
}

func TestARecursionThroughFinallyEndsWithTheGracePeriod(t *testing.T) {
	f := newProbe().fixture(t, `
targets: [!ref main ]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: outer
    try: [{ name: spin, while: true, do: [] }]
    finally: [{ name: again, invoke: !ref main }]
`)
	f.Host.Limits.Grace = 20 * time.Millisecond
	app := f.App()
	require.NoError(t, app.Init(t.Context()))
	calls := 0
	app.Subscribe(func(event kernel.Event) {
		if strings.HasPrefix(event.Name, "main.Invoke") {
			calls++
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.Equal(t, fault.Cancelled, fault.CodeOf(app.RunTargets(ctx)))
	assert.LessOrEqual(t, calls, 1)
}
