package kernel_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestEventsNameWhatWasCalledAsTeloDoes(t *testing.T) {
	p := newProbe()
	p.hooks["a run"] = func(ctx context.Context, r *kernel.Resource) error {
		r.Announce("gate.unblocked", nil)
		_, err := r.Effect(ctx, "hold", r.Hold)
		return err
	}
	app := p.fixture(t, `
targets: [!ref main , !ref a ]
---
kind: Telo.Definition
metadata: { name: Wrapper }
capability: Telo.Invocable
schema: { type: object }
resources: [{ kind: Run.Value, metadata: { name: inner }, value: 1 }]
invoke: inner
---
kind: Self.Wrapper
metadata: { name: wrapped }
---
kind: Run.Value
metadata: { name: strict }
inputType: { type: object, required: [id] }
value: 1
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: template, invoke: !ref wrapped }
  - { name: runnable, invoke: !ref b }
  - name: guard
    try: [{ name: refused, invoke: !ref strict , inputs: !cel "dyn({})" }]
    catch: [{ name: in_place, invoke: { kind: Run.Value, value: 1 } }]
`+things("a", "b")).App()
	var seen []string
	app.Subscribe(func(event kernel.Event) {
		switch {
		case event.Payload.Has("ref"):
			seen = append(seen, event.Name+" "+event.Payload.Map("ref").Text("kind"))
		case event.Name == "Run.Value.inner.Initialized":
			seen = append(seen, event.Payload.Map("resource").Text("id")+" in "+event.Payload.Map("owner").Text("name"))
		case strings.HasSuffix(strings.ToLower(event.Name), "blocked"):
			seen = append(seen, event.Name)
		}
	})
	require.NoError(t, app.Init(t.Context()))
	require.NoError(t, app.RunTargets(t.Context()))
	require.NoError(t, app.Teardown(t.Context()))

	assert.Equal(t, []string{
		"Self.Wrapper.wrapped/Run.Value.inner in wrapped",
		"wrapped.Invoked Self.Wrapper",
		"b.Invoked P.Thing",
		"strict.InvokeRejected Run.Value",
		"strict.InvokeRejected.Undeclared Run.Value",
		"SequenceMainSteps2Catch0InPlace.Invoked Run.Value",
		"main.Run Run.Sequence",
		"gate.unblocked",
		"Kernel.Blocked",
		"a.Run Probe.Thing",
		"Kernel.Unblocked",
	}, seen)
}

func TestCreatedTellsWhatAResourceIsMadeOf(t *testing.T) {
	app := newProbe().fixture(t, `
secrets: { token: { env: TOKEN, type: string, default: hunter2 } }
---
kind: Run.Value
metadata: { name: work }
value: [hunter2, !cel "1 + 1" ]
---
kind: Run.Detach
metadata: { name: later }
invoke: !ref work
`).App()
	created := map[string]string{}
	app.Subscribe(func(event kernel.Event) {
		if text, err := value.AppendJSON(nil, event.Payload); strings.HasSuffix(event.Name, ".Created") && assert.NoError(t, err) {
			created[event.Name] = string(text)
		}
	})
	require.NoError(t, app.Init(t.Context()))
	require.NoError(t, app.Teardown(t.Context()))

	assert.Contains(t, created["Run.Value.work.Created"], `"dependencies":[],"properties":{"value":["[REDACTED]","1 + 1"]}`)
	assert.JSONEq(t, `{
		"resource": {"kind": "Run.Detach", "name": "later", "module": "Test", "id": "Run.Detach.later"},
		"dependencies": [{"kind": "Run.Value", "name": "work", "id": "Run.Value.work"}],
		"properties": {"invoke": {"kind": "Run.Value", "name": "work"}}
	}`, created["Run.Detach.later.Created"])
}
