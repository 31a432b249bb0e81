package stream_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/stream"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func stage(t *testing.T, kind, config string) *moduletest.App {
	return moduletest.New(t, "kind: Stream."+kind+"\nmetadata: { name: stage }\n"+config+"\n", stream.Module)
}

// through returns the items that come out of the stage, as JSON.
func through(t *testing.T, app *moduletest.App, items ...any) (string, error) {
	t.Helper()
	out, failure := app.Items(app.Pipe("stage", moduletest.Feed(items...).Stream))
	text, err := value.Text(append([]any{}, out...))
	require.NoError(t, err)
	return text, failure
}

func TestStagesComputeTheirItems(t *testing.T) {
	for _, test := range []struct{ kind, config, want string }{
		{"Map", `value: { at: !cel index + 1, is: !cel item }`, `[{"at":1,"is":"a"},{"at":2,"is":null},{"at":3,"is":"c"}]`},
		{"Map", `value: !cel item`, `["a",null,"c"]`},
		{"FlatMap", `values: !cel "item == null ? [] : [item, index]"`, `["a",0,"c",2]`},
		{"Scan", "initial: []\naccumulate: !cel acc + [item]", `[["a"],["a",null],["a",null,"c"]]`},
		{"Scan", "initial: []\naccumulate: !cel acc + [item]\nemit: !cel size(acc) * 10 + index", `[10,21,32]`},
		{"Recover", `value: never`, `["a",null,"c"]`},
	} {
		app := stage(t, test.kind, test.config).Boot()
		// Each call starts afresh.
		for range 2 {
			got, err := through(t, app, "a", nil, "c")
			require.NoError(t, err)
			assert.Equal(t, test.want, got, test.config)
		}
		source := moduletest.Repeat("x", math.MaxInt64)
		output := app.Pipe("stage", source.Stream)
		assert.Zero(t, source.Pulled.Load())
		output.Close()
		assert.True(t, source.Closed.Load())
		assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(app.Failure("stage", "input", "text")))
	}
}

func TestAValueOfTheWrongShapeIsRefused(t *testing.T) {
	_, err := through(t, stage(t, "FlatMap", "values: !cel item").Boot(), "no list")
	assert.Equal(t, "ERR_INVALID_VALUE", fault.CodeOf(err))
	_, err = through(t, stage(t, "Tap", "invoke: !ref body\nwhen: !cel item").Boot(), value.NewMap(0))
	assert.Equal(t, "ERR_INVALID_VALUE", fault.CodeOf(err))
	assert.Equal(t, "ERR_INVALID_VALUE", fault.CodeOf(stage(t, "Map", "value:").Boot().Failure("stage", "input", value.StreamOf())))
	typed := "elementType: { kind: Telo.JsonSchema, schema: { type: object, required: [id] } }\nvalue: { di: !cel item }"
	assert.ErrorContains(t, stage(t, "Map", typed).Refusal(), "SCHEMA_VIOLATION")
}

func TestALongStreamPaysOnlyForWhatAStageKeeps(t *testing.T) {
	drain := func(kind, config string) error {
		app := stage(t, kind, config+"\n---\nkind: Stream.FlatMap\nmetadata: { name: drop }\nvalues: []\n---\nkind: Stream.Collect\nmetadata: { name: collect }")
		app.Host.Limits.CallBytes = 1 << 20
		output := app.Boot().Pipe("stage", moduletest.Repeat(strings.Repeat("x", 50_000), 100).Stream)
		_, err := app.Try("collect", "input", app.Pipe("drop", output))
		return err
	}
	require.NoError(t, drain("Map", "value: !cel item + item"))
	require.NoError(t, drain("Scan", "initial: ''\naccumulate: !cel item + item"))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(drain("Scan", "initial: []\naccumulate: !cel '[acc, item]'")))
}

func TestTapCallsItsHandlerBeforeEachItem(t *testing.T) {
	app := stage(t, "Tap", "invoke: !ref body\ninputs: { seen: !cel item }\nwhen: !cel index != 1").Boot()
	var seen []any
	app.Body = func(_ context.Context, inputs *value.Map) (any, error) {
		seen = append(seen, inputs.At("seen"))
		if inputs.At("seen") == "bad" {
			return nil, fault.Throw("ERR_BAD", "bad")
		}
		return "ignored", nil
	}
	got, err := through(t, app, "a", "b", "c", "bad", "never")
	assert.Equal(t, `["a","b","c"]`, got)
	assert.Equal(t, "ERR_BAD", fault.CodeOf(err))
	assert.Equal(t, []any{"a", "c", "bad"}, seen)
}

func TestRecoverEndsAFailedStreamWithAValue(t *testing.T) {
	app := stage(t, "Recover", `value: !cel "[error.code, error.message, error.data, error.displayMessage]"`+"\nwhen: !cel error.code != 'ERR_FATE'").Boot()
	app.Running.Secrets().Add("swordfish")
	got, err := through(t, app, "a", errors.New("no swordfish"), "never")
	require.NoError(t, err)
	assert.Equal(t, `["a",["INTERNAL_ERROR","no [REDACTED]",null,null]]`, got)
	assert.Contains(t, app.Stderr.String(), "A stream failed")
	got, err = through(t, app, fault.Throw("ERR_OWN", "own").WithData(1.0))
	require.NoError(t, err)
	assert.Equal(t, `[["ERR_OWN","own",1,null]]`, got)
	for _, code := range []string{"ERR_FATE", fault.Cancelled} {
		_, err = through(t, app, fault.Throw(code, "passed on"))
		assert.Equal(t, code, fault.CodeOf(err))
	}
}

func TestConcatStartsEachSourceWhenTheOneBeforeHasEnded(t *testing.T) {
	app := stage(t, "Concat", `sources:
  - { invoke: { kind: Stream.Of }, inputs: { items: !cel "[context.first]" } }
  - { invoke: !ref body }
  - { invoke: { kind: Stream.Of, items: [z] } }`).Boot()
	var middle any
	var calls int
	app.Body = func(context.Context, *value.Map) (any, error) {
		calls++
		return value.MapOf("output", middle), nil
	}
	joined := func(second any) *value.Stream {
		middle, calls = second, 0
		return moduletest.Stream(app.Call("stage", "context", value.MapOf("first", "a")), "output")
	}
	assert.Equal(t, "amnz", app.Text(joined(value.StreamOf("m", "n"))))

	text, err := app.Read(joined(moduletest.Feed("m", errors.New("cut off")).Stream))
	assert.Equal(t, "am", text)
	require.ErrorContains(t, err, "cut off")
	_, err = app.Read(joined("no stream"))
	assert.Equal(t, "ERR_INVALID_VALUE", fault.CodeOf(err))

	endless := moduletest.Repeat("m", math.MaxInt64)
	output := joined(endless.Stream)
	for want := range 2 {
		_, err = output.Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, calls)
	}
	output.Close()
	assert.True(t, endless.Closed.Load())
	assert.Empty(t, app.Text(output))

	assert.ErrorContains(t, stage(t, "Concat", "sources: [{ invoke: { kind: Stream.Collect }, inputs: { input: !cel context.x } }]").Refusal(), "REFERENCE_OUTPUT_MISMATCH")
}
