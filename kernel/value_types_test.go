package kernel_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestTheEnvironmentIsReadByValueTypes(t *testing.T) {
	f := newProbe().fixture(t, `
variables:
  wait: { env: WAIT, type: string, x-telo-type: Telo.Duration }
  data: { env: DATA, type: string, x-telo-type: { name: Telo.HostPath, entry: directory } }
secrets:
  store: { env: STORE, type: string, x-telo-type: Telo.Url }
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ variables.wait }} ${{ variables.data }} ${{ secrets.store.user }}" }
`)
	f.Host.Env = map[string]string{"WAIT": "soon", "DATA": "telo.yaml", "STORE": "redis://app:hunter@2@cache"}
	_, err := kernel.NewRuntime().New(f.Compile(), f.Host)
	require.Equal(t, fault.ManifestInvalid, fault.CodeOf(err))
	for _, want := range []string{"WAIT", "must be a duration", "is a file, and must be a directory", "must be a URL"} {
		assert.Contains(t, err.Error(), want)
	}
	assert.NotContains(t, err.Error(), "hunter")

	f.Host.Env = map[string]string{"WAIT": "1d", "DATA": "new/../data", "STORE": "redis://app:hunter2@cache"}
	assert.Equal(t, "86400s "+filepath.Join(f.Dir, "data")+" app\n", f.Output())
}

func TestAComputedValueThatItsTypeRefusesStopsTheBoot(t *testing.T) {
	for field, code := range map[string]string{
		`root: !cel "dyn('public')"`:      "ERR_HOST_PATH_RELATIVE",
		`file: !cel "dyn('/')"`:           "ERR_HOST_PATH_ENTRY_MISMATCH",
		`logo: !module-path telo.yaml`:    "HOST_PATH_CONTENT_MISMATCH",
		`logo: !cel "dyn(variables.own)"`: "ERR_HOST_PATH_CONTENT_MISMATCH",
		`link: !cel "'no' + ' link'"`:     "ERR_URL_INVALID",
		`wait: !cel "dyn('5s')"`:          fault.ConfigInvalid,
	} {
		err := newProbe().fixture(t, `
variables:
  own: { env: OWN, type: string, x-telo-type: Telo.HostPath, default: telo.yaml }
---
kind: Telo.Definition
metadata: { name: Site }
capability: Telo.Invocable
schema:
  x-telo-eval: compile
  properties:
    root: { x-telo-type: Telo.HostPath }
    file: { x-telo-type: { name: Telo.HostPath, entry: file } }
    logo: { x-telo-type: { name: Telo.HostPath, mediaType: image/png } }
    link: { x-telo-type: Telo.Url }
    wait: { x-telo-type: Telo.Duration }
resources: [{ kind: Telo.Value, metadata: { name: done }, value: 1 }]
invoke: done
---
kind: Self.Site
metadata: { name: site }
`+field).Refusal()
		assert.ErrorContains(t, err, code, field)
	}
}

func TestThePasswordOfAURLIsASecret(t *testing.T) {
	err := newProbe().fixture(t, `
variables:
  store: { env: STORE, type: string, x-telo-type: Telo.Url, default: "redis://app:hunter2@cache" }
targets: [!ref main ]
---
kind: Telo.Sequence
metadata: { name: main }
steps: [{ name: refuse, throw: { code: DOWN, message: !interpolate "${{ variables.store }} ${{ upper(variables.store.password) }}" } }]
`).Run()
	require.Error(t, err)
	assert.Equal(t, "[REDACTED] [REDACTED]", fault.From(err).Message)

	// One that a call builds is known to no redactor.
	address, err := value.AsURL("redis://app:hunter2@cache")
	require.NoError(t, err)
	assert.NotContains(t, slog.AnyValue(new(kernel.Redactor).Value(value.MapOf("to", address))).String(), "hunter2")
}

// chain declares f0 to f<depth>, each of which calls the next one twice.
func chain(depth int) string {
	var functions strings.Builder
	for i := range depth {
		fmt.Fprintf(&functions, "---\nkind: Telo.Function\nmetadata: { name: f%d }\nbody: !cel Self.f%d() + Self.f%[2]d()\n", i, i+1)
	}
	fmt.Fprintf(&functions, "---\nkind: Telo.Function\nmetadata: { name: f%d }\nbody: 1\n", depth)
	return functions.String()
}

func TestFunctionsStayWithinTheirLimits(t *testing.T) {
	const main = "\ntargets: [{ invoke: { kind: Telo.Value, value: !cel Self.f0() } }]\n"
	f := newProbe().fixture(t, main+chain(60))
	f.Host.Limits.CallWork, f.Host.Limits.CallBytes = 100_000, 1<<20
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Run()))

	assert.ErrorContains(t, newProbe().fixture(t, main+chain(200)).Refusal(), "64 levels deep")
}

func TestAGeneratedValueHasAnotherOriginOnceItsFunctionChanges(t *testing.T) {
	originWith := func(body string) (origin string) {
		p := newProbe()
		p.hooks["a create"] = func(_ context.Context, r *kernel.Resource) error {
			origin = r.Source().At("size").Origin()
			return nil
		}
		require.NoError(t, p.fixture(t, things("a")+`size: !cel Self.outer()
---
kind: Telo.Function
metadata: { name: outer }
body: !cel Self.inner()
---
kind: Telo.Function
metadata: { name: inner }
body: !cel `+body).Run())
		return origin
	}
	assert.Empty(t, originWith("size('a')"))
	first := originWith("size(uuidv4())")
	assert.Equal(t, first, originWith("size(uuidv4())"))
	assert.NotEqual(t, first, originWith("size(uuidv7())"))
}
