package kernel_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Two libraries reach one shared library, and all three borrow the application's thing.
const sharing = `
kind: Telo.Application
metadata: { name: Test }
variables: { size: { env: SIZE, type: integer, default: 1 } }
imports:
  A: { source: ./user, resources: { base: !ref base }, variables: { size: 1 } }
  B: { source: ./user, resources: { base: !ref base }, variables: { size: !cel variables.size } }
  P: builtin:probe
---
kind: P.Thing
metadata: { name: base }
-- user/telo.yaml --
kind: Telo.Library
metadata: { name: User }
variables: { size: { type: integer } }
resources: { base: { kind: P.Thing } }
imports:
  P: builtin:probe
  S: { source: ../store, resources: { base: !ref base }, variables: { size: !cel variables.size } }
---
kind: P.Thing
metadata: { name: user }
needs: [!ref S.store , !ref base ]
-- store/telo.yaml --
kind: Telo.Library
metadata: { name: Store }
lifecycle: shared
variables: { size: { type: integer } }
resources: { base: { kind: P.Thing } }
imports: { P: builtin:probe }
exports: { resources: [store] }
---
kind: P.Thing
metadata: { name: store }
needs: [!ref base ]
`

func TestASharedLibraryLivesOnceBetweenWhatItBorrowsAndWhatUsesIt(t *testing.T) {
	p := newProbe()
	report, err := p.files(t, sharing).App().Run(t.Context())
	require.NoError(t, err)

	inits := slices.DeleteFunc(p.take(), func(entry string) bool { return !strings.HasSuffix(entry, " init") })
	assert.Equal(t, []string{
		"+base init", "+Store.store init", "+A.user init", "+B.user init",
		"-B.user init", "-A.user init", "-Store.store init", "-base init",
	}, inits)
	var names []string
	for _, entry := range report.Resources {
		names = append(names, entry.Name)
	}
	assert.ElementsMatch(t, []string{"base", "Store.store", "A.user", "B.user"}, names)
}

func TestTheImportsOfASharedLibraryMustAgree(t *testing.T) {
	f := newProbe().files(t, sharing)
	f.Host.Env["SIZE"] = "2"
	assert.ErrorContains(t, f.Run(), "ERR_SHARED_LIBRARY_CONFLICT: the library 'Store' is shared, and the imports 'A.S' and 'B.S' differ in variables.size")
}

// server takes a need, and finds the version and the features that its own fields tell.
var server = kernel.Module{
	Name: "server",
	Manifest: `
kind: Telo.Library
metadata: { name: Server }
---
kind: Telo.NeedType
metadata: { name: Access }
version: semver
features: [vectors]
fields: { runs: { type: string } }
---
kind: Telo.Definition
metadata: { name: Client }
capability: Telo.Provider
schema:
  properties:
    access: { x-telo-ref: { kind: Self.Access, use: dependency, observes: [version, features] } }
`,
	Controllers: map[string]kernel.Controller{
		"Client": kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Access *kernel.Ref }) (kernel.Instance, error) {
			need, err := kernel.As[*kernel.Need](config.Access)
			if err != nil {
				return nil, err
			}
			found := strings.Fields(need.Fields.Text("runs"))
			return kernel.NoInit{}, need.Observe(found[0], found[1:])
		}),
	},
}

func TestTheOutermostNeedDecidesWhatItsFulfilmentMustBe(t *testing.T) {
	for runs, want := range map[string]string{
		"16.2.0 vectors": "",
		"15.4.0 vectors": "the need 'main' (Server.Access), from TELO_NEED_MAIN__RUNS, requires version >=16.0.0, and has 15.4.0",
		"16.2.0 shapes":  "lacks vectors",
	} {
		f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
needs: { main: { kind: Server.Access, version: ">=16.0.0", features: [vectors] } }
imports:
  Server: builtin:server
  Lib: { source: ./lib, needs: { own: !ref main } }
-- lib/telo.yaml --
kind: Telo.Library
metadata: { name: Lib }
imports: { Server: builtin:server }
needs: { own: { kind: Server.Access, version: ">=15.0.0" } }
---
kind: Server.Client
metadata: { name: client }
access: !ref own
`, server)
		f.Host.Env["TELO_NEED_MAIN__RUNS"] = runs
		if err := f.Run(); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, kernel.NeedUnmet)
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestSuppliedInputsWinAndAreNotConverted(t *testing.T) {
	start := func(supplied kernel.Supplied) (*kerneltest.Fixture, error) {
		f := newProbe().fixture(t, `
variables: { size: { env: SIZE, arg: size, type: integer } }
needs: { disk: { kind: Telo.DurableDirectory } }
targets: [{ invoke: !ref Console.writeLine , inputs: { output: !cel string(variables.size) } }]
`)
		f.Host.Env["SIZE"], f.Host.Env["TELO_HOST_STATE_DIR"] = "1", "parent"
		f.Host = f.Host.Child()
		f.Host.Args, f.Host.Supplied = []string{"--size", "2"}, supplied
		_, err := kernel.NewRuntime().New(f.Compile(), f.Host)
		return f, err
	}
	disk := value.MapOf("disk", value.MapOf("path", "child"))
	f, err := start(kernel.Supplied{Variables: value.MapOf("size", 3.0), Needs: disk})
	require.NoError(t, err)
	assert.Equal(t, "3\n", f.Output())
	assert.DirExists(t, f.Dir+"/child")

	_, err = start(kernel.Supplied{Variables: value.MapOf("size", "3", "colour", "red"), Needs: disk})
	assert.ErrorContains(t, err, "variables.colour is supplied, and the application does not declare it (it declares: size)")
	assert.ErrorContains(t, err, "variables.size: the supplied value")

	_, err = start(kernel.Supplied{})
	assert.Equal(t, kernel.NeedUnmet, fault.CodeOf(err), "a child has no part in its parent's state directory")
}
