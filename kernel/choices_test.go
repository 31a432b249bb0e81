package kernel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Each file in testdata/choices is compiled once, and booted for each line of its `runs`: an environment and
// arguments, and after `=>` what that prints, or a part of its error.
func TestOneProgramServesEveryConfiguration(t *testing.T) {
	paths, err := filepath.Glob("testdata/choices/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := os.ReadFile(path)
			require.NoError(t, err)
			f := kerneltest.New(t, string(archive))
			f.Host.Validators = schema.NewCache(schema.CacheOptions{})
			compiled := bundleRuntime.Compile(t.Context(), local.Source(f.Dir, manifest.DefaultFile), f.Host)
			require.Empty(t, compiled.Diagnostics)
			baked := f.Host.Validators.Stats().Compiles

			runs, err := os.ReadFile(filepath.Join(f.Dir, "runs"))
			require.NoError(t, err)
			for line := range strings.Lines(string(runs)) {
				env, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " => ")
				output, err := runWith(t, compiled, f.Host, env)
				if problem, fails := strings.CutPrefix(want, "error: "); fails {
					assert.ErrorContains(t, err, problem, env)
				} else if assert.NoError(t, err, env) {
					assert.Equal(t, want, strings.Join(strings.Fields(output), " "), env)
				}
			}
			assert.Equal(t, baked, f.Host.Validators.Stats().Compiles, "a boot compiled a validator")
		})
	}
}

func runWith(t *testing.T, compiled *program.Program, host kernel.Host, env string) (string, error) {
	t.Helper()
	output := &kerneltest.Buffer{}
	host.Stdout, host.Env = output, map[string]string{}
	for assignment := range strings.FieldsSeq(env) {
		if name, text, _ := strings.Cut(assignment, "="); strings.HasPrefix(name, "-") {
			host.Args = append(host.Args, assignment)
		} else {
			host.Env[name] = text
		}
	}
	configured, _ := bundleRuntime.SelectVariant(compiled, host)
	app, err := bundleRuntime.New(compiled, host)
	if err == nil {
		assert.Same(t, configured, app.Program())
		_, err = app.Run(t.Context())
	}
	return output.String(), err
}

func flags(count int, nested bool) string {
	variables, items, closing := "variables:\n", "", ""
	for i := range count {
		variables += fmt.Sprintf("  flag%d: { env: FLAG%[1]d, type: boolean }\n", i)
		if nested {
			items, closing = items+fmt.Sprintf("!if { if: !cel variables.flag%d , then: 1, else: ", i), closing+" }"
		} else {
			items += fmt.Sprintf("!if { if: !cel variables.flag%d , then: 1 }, ", i)
		}
	}
	return variables + "---\nkind: Telo.Value\nmetadata: { name: all }\nvalue: [" + items + "0" + closing + "]"
}

func TestOnlyChoicesThatMeetMultiply(t *testing.T) {
	assert.Len(t, newProbe().fixture(t, flags(3, false)).Compile().Variants, 8)
	assert.Len(t, newProbe().fixture(t, flags(20, true)).Compile().Variants, 21)

	problems := newProbe().fixture(t, flags(20, false)).Compile().Diagnostics.Errors()
	require.Len(t, problems, 1)
	assert.Equal(t, fault.LimitExceeded, problems[0].Code)
}

func TestAKindThatRepeatsItselfStopsAtALimit(t *testing.T) {
	problems := newProbe().fixture(t, `
---
kind: Telo.Definition
metadata: { name: Nest }
capability: Telo.Runnable
schema: { type: object, properties: { items: { type: array } } }
targets: [!for-each { in: !cel self.items , emit: { kind: Self.Nest, items: !cel self.items } }]
---
{ kind: Self.Nest, metadata: { name: outer }, items: [1, 2, 3] }
`).Compile().Diagnostics.Errors()
	require.Len(t, problems, 1)
	assert.Equal(t, fault.LimitExceeded, problems[0].Code)
}

// A durable effect is known by its resource's name, so a name must not depend on what stands before it.
func TestResourcesKeepTheirNamesWhenItemsComeAndGo(t *testing.T) {
	names := func(jobs string) (all []string) {
		compiled := newProbe().fixture(t, `
---
kind: Telo.Definition
metadata: { name: Jobs }
capability: Telo.Runnable
schema: { type: object, properties: { jobs: { type: object } } }
resources:
  - kind: P.Thing
    metadata: { name: holder }
    needs: [!for-each { in: !cel self.jobs , emit: { kind: P.Thing } }, { kind: P.Thing }]
targets: [!for-each { in: !cel self.jobs , emit: { kind: P.Thing } }, { kind: P.Thing }]
---
{ kind: Self.Jobs, metadata: { name: jobs }, jobs: `+jobs+` }
`).Compile()
		require.Empty(t, compiled.Diagnostics.Errors())
		for resource := range compiled.Root.Block.Lookup("jobs").Kind.Body.Block.All() {
			all = append(all, resource.Name)
		}
		return all
	}
	assert.ElementsMatch(t, []string{"holder", "targets_jobs['b']", "targets_1", "holder_needs_jobs['b']", "holder_needs_1"}, names("{ b: 1 }"))
	assert.Subset(t, names("{ a: 1, b: 1 }"), names("{ b: 1 }"))
}
