package kernel_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/internal/modules/stream"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// lamp prints when it is unwound.
var lamp = kernel.Module{
	Name:     "lamp",
	Manifest: "kind: Telo.Library\nmetadata: { name: Lamp }\n---\nkind: Telo.Definition\nmetadata: { name: Lamp }\ncapability: Telo.Provider",
	Controllers: map[string]kernel.Controller{"Lamp": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		_, err := r.Effect(ctx, "light", func(context.Context) (effects.Inverse, error) {
			return func(context.Context) error {
				_, err := r.Host().Stdout.Write([]byte("off\n"))
				return err
			}, nil
		})
		return kernel.NoInit{}, err
	}},
}

func TestAScopeLastsUntilTheStreamsOfItsResultEnd(t *testing.T) {
	const (
		read    = `{ invoke: { kind: Stream.Collect }, inputs: { input: !cel steps.open.result.again } }`
		nothing = `{ invoke: { kind: Telo.Value, value: 1 } }`
	)
	for name, c := range map[string]struct{ kind, pin, use, want string }{
		"read to its end":     {"Telo", "", read, "returned off used"},
		"never read":          {"Telo", "", nothing, "returned used off"},
		"the older name":      {"Run", "@0.34.0", read, "returned off used"},
		"an older pin":        {"Run", "@0.25.0", read, "off returned used"},
		"an import of no pin": {"Run", "", read, "off returned used"},
	} {
		t.Run(name, func(t *testing.T) {
			f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Run: "builtin:run`+c.pin+`", Lamp: builtin:lamp, Stream: builtin:stream, Console: builtin:console }
targets:
  - { name: open, invoke: !ref source }
  - { invoke: !ref Console.writeLine , inputs: { output: returned } }
  - `+c.use+`
  - { invoke: !ref Console.writeLine , inputs: { output: used } }
---
kind: `+c.kind+`.Sequence
metadata: { name: source }
with: [{ kind: Lamp.Lamp, metadata: { name: lamp } }]
steps: [{ name: of, invoke: { kind: Stream.Of, items: [1, 2] } }]
outputs: { output: !cel steps.of.result.output, again: !cel steps.of.result.output }
`, lamp, run.Module, stream.Module, console.Module)
			app := f.App()
			require.NoError(t, app.Init(t.Context()))
			require.NoError(t, app.RunTargets(t.Context()))
			assert.Equal(t, c.want, strings.Join(strings.Fields(f.Stdout.String()), " "))
		})
	}
}

func opening(t *testing.T, address string) (f *kerneltest.Fixture, opened *[]string) {
	t.Helper()
	f, opened = kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
variables: { url: { env: URL, type: string } }
targets: [{ invoke: { kind: Telo.OpenUrl }, inputs: { url: !cel variables.url } }]
`), new([]string)
	f.Host.Env["URL"] = address
	f.Host.Browse = func(url string) { *opened = append(*opened, url) }
	return f, opened
}

func TestAnAddressIsLoggedAndOfferedToTheHostsBrowser(t *testing.T) {
	f, opened := opening(t, "https://example.com/start")
	require.NoError(t, f.Run())
	assert.Equal(t, []string{"https://example.com/start"}, *opened)
	assert.Contains(t, f.Stderr.String(), "Open https://example.com/start")

	f, opened = opening(t, "https://example.com/start")
	f.Host = f.Host.Child()
	require.NoError(t, f.Run())
	assert.Empty(t, *opened)
}

func TestOnlyAWebAddressReachesTheBrowser(t *testing.T) {
	for _, address := range []string{"file:///notes.txt", "--help", "/docs", "https://ann:pw@example.com", "http://"} {
		f, opened := opening(t, address)
		assert.Equal(t, fault.InputInvalid, fault.CodeOf(f.Run()), address)
		assert.Empty(t, *opened)
	}
}
