// Package calltest lets a module's tests call its resources directly, with their own contexts and inputs.
package calltest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const probeManifest = `
kind: Telo.Library
metadata: { name: Probe, version: 1.0.0 }
exports: { kinds: [Handle] }
---
kind: Telo.Definition
metadata: { name: Handle }
capability: Telo.Service
schema:
  type: object
  properties:
    target: { x-telo-ref: { kind: Telo.Invocable, use: trigger.inbound } }
`

var callable = regexp.MustCompile(`(?m)^metadata: \{ name: ([a-z]\w*) \}`)

// Fixture is an application made of one module's resources.
type Fixture struct {
	*kerneltest.Fixture
	t       testing.TB
	handles map[string]handle
}

type handle struct {
	resource *kernel.Resource
	target   *kernel.Ref
}

// New imports the module as M. Each of the resources whose name starts in lower case can be called,
// once Start has been. As in kerneltest.New, other files may follow them.
func New(t testing.TB, module kernel.Module, resources string) *Fixture {
	t.Helper()
	f := &Fixture{t: t, handles: map[string]handle{}}
	var manifest strings.Builder
	fmt.Fprintf(&manifest, "kind: Telo.Application\nmetadata: { name: Test }\nimports: { M: builtin:%s, Probe: builtin:probe }\n", module.Name)
	for _, match := range callable.FindAllStringSubmatch(resources, -1) {
		fmt.Fprintf(&manifest, "---\nkind: Probe.Handle\nmetadata: { name: %[1]sHandle }\ntarget: !ref %[1]s\n", match[1])
	}
	hold := kernel.Configured(func(_ context.Context, r *kernel.Resource, config struct{ Target *kernel.Ref }) (kernel.Instance, error) {
		f.handles[config.Target.Name()] = handle{r, config.Target}
		return kernel.NoInit{}, nil
	})
	probe := kernel.Module{Name: "probe", Manifest: probeManifest, Controllers: map[string]kernel.Controller{"Handle": hold}}
	f.Fixture = kerneltest.New(t, manifest.String()+"---\n"+resources, module, probe)
	return f
}

// Call invokes a resource as a request would, with a budget of its own. Inputs are keys and values in turn.
func (f *Fixture) Call(ctx context.Context, name string, inputs ...any) (any, error) {
	h := f.handles[name]
	ctx, done, err := h.resource.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	return h.target.Invoke(ctx, value.MapOf(inputs...))
}

// Result returns the result of a call that must succeed.
func (f *Fixture) Result(name string, inputs ...any) any {
	f.t.Helper()
	result, err := f.Call(f.t.Context(), name, inputs...)
	require.NoError(f.t, err)
	return result
}

// Text is Result as text, with lists and maps as JSON.
func (f *Fixture) Text(name string, inputs ...any) string {
	f.t.Helper()
	text, err := value.Text(f.Result(name, inputs...))
	require.NoError(f.t, err)
	return text
}

// Failure returns the error of a call that must fail.
func (f *Fixture) Failure(name string, inputs ...any) error {
	f.t.Helper()
	_, err := f.Call(f.t.Context(), name, inputs...)
	require.Error(f.t, err)
	return err
}

// JSON returns the value that a literal stands for.
func JSON(t testing.TB, literal string) any {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(literal))
	require.NoError(t, err)
	return parsed
}
