package starlark_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/starlark"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const endless = "def run(input):\n  for a in range(1 << 30):\n    for b in range(1 << 30): pass"

func script(t *testing.T, code string) *moduletest.App {
	return moduletest.New(t, fmt.Sprintf("kind: Starlark.Script\nmetadata: { name: s }\ncode: %q\n", code), starlark.Module)
}

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	f := script(t, "def run(input): return input")
	f.Start()
	inputs := []any{"z", nil, "a", true, "text", `it's "True"`, "n", 1.5, "whole", 2.0, "big", int64(math.MaxInt64), "raw", []byte{255}, "list", []any{}}
	result := f.Result("s", inputs...).(*value.Map)
	assert.Equal(t, value.MapOf(inputs...).Keys(), result.Keys())
	assert.Equal(t, value.MapOf(inputs...).Values(), result.Values())
}

func TestResults(t *testing.T) {
	for expression, want := range map[string]any{
		`["ab" * input["n"], (1, None)]`: []any{"abab", []any{1.0, nil}},
		`input["n"] * 21`:                42.0,
		`True`:                           true,
		`seen.append(1) or seen`:         []any{1.0},
	} {
		f := script(t, "seen = []\ndef run(input): return "+expression)
		f.Start()
		for range 2 {
			assert.Equal(t, want, f.Result("s", "n", 2.0), expression)
		}
	}
}

func TestFailures(t *testing.T) {
	for code, want := range map[string]string{
		"def run(input):\n  fail('no')":                        "fail: no (line 2 of the code)",
		"x = 1":                                                "must define a function run",
		"load('other.star', 'x')":                              "load not implemented",
		"def run(input): return run(input)":                    "called recursively",
		"def run(input): return run":                           "cannot return a function",
		"def run(input): return range(1 << 30)":                "elements",
		"def run(input):\n  a = []\n  a.append(a)\n  return a": "nest 256 deep",
	} {
		f := script(t, code)
		f.Start()
		assert.ErrorContains(t, f.Failure("s"), want)
	}
}

func TestCreationFails(t *testing.T) {
	assert.ErrorContains(t, script(t, "def run(input):\n  return nope").Run(), "code:2:10: undefined: nope")
}

func TestAnEndlessScriptIsStopped(t *testing.T) {
	f := script(t, endless)
	f.Start()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := f.Invoke(ctx, "s")
	assert.Equal(t, fault.Cancelled, fault.CodeOf(err))

	f = script(t, endless)
	f.Host.Limits.CallWork = 10_000
	f.Start()
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Failure("s")))
}
