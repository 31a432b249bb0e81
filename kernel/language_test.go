package kernel_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Each file in testdata/language is an application with the standard output that it must give.
func TestLanguage(t *testing.T) {
	paths, err := filepath.Glob("testdata/language/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := languageFixture(t, filepath.Base(path))
			want, err := os.ReadFile(filepath.Join(f.Dir, "stdout"))
			require.NoError(t, err)
			assert.Equal(t, string(want), f.Output())
		})
	}
}

func languageFixture(t *testing.T, name string) *kerneltest.Fixture {
	t.Helper()
	archive, err := os.ReadFile(filepath.Join("testdata/language", name))
	require.NoError(t, err)
	return newProbe().files(t, string(archive))
}

// countingStore counts the entries that are saved.
type countingStore struct {
	schema.Store
	saves int
}

func (s *countingStore) Save(key string, entry []byte) error {
	s.saves++
	return s.Store.Save(key, entry)
}

func TestV1V2V3BakingStoresAllThatABootAsksFor(t *testing.T) {
	store := &countingStore{Store: schema.NewFolder(t.TempDir(), true)}
	baker := languageFixture(t, "types.txtar")
	baker.Host.Validators = schema.NewCache(schema.CacheOptions{Store: store})
	require.Empty(t, baker.Compile().Diagnostics.Errors())
	require.Positive(t, store.saves)

	store.saves = 0
	later := languageFixture(t, "types.txtar")
	later.Host.Validators = schema.NewCache(schema.CacheOptions{Store: store})
	later.Output()
	stats := later.Host.Validators.Stats()
	assert.Positive(t, stats.Hits)
	assert.Zero(t, stats.Misses)
	assert.Zero(t, stats.Compiles)
	assert.Zero(t, store.saves)
}

func TestV3AContractThatDoesNotResolveIsNeverLeftUnchecked(t *testing.T) {
	err := newProbe().fixture(t, `
---
kind: Telo.Definition
metadata: { name: Typed }
capability: Telo.Invocable
schema: { type: object, properties: { shape: {} } }
resources:
  - { kind: Run.Value, metadata: { name: body }, inputType: { schema: !cel self.shape }, value: 1 }
invoke: body
---
kind: Self.Typed
metadata: { name: typed }
shape: { type: nonsense }
`).Run()
	require.ErrorContains(t, err, fault.ContractUnresolvable)
}

func TestTheEnvironmentsProblemsComeTogetherAndWithoutSecrets(t *testing.T) {
	f := newProbe().fixture(t, `
variables:
  workers: { env: WORKERS, type: integer, minimum: 1 }
  ratio: { env: RATIO, type: number }
  region: { env: REGION, type: string }
secrets:
  keys: { env: KEYS, type: object }
ports:
  http: { env: PORT, default: 8080 }
`)
	f.Host.Env = map[string]string{"WORKERS": "0", "RATIO": "1.5abc", "KEYS": "hunter2", "PORT": "70000"}
	_, err := kernel.NewRuntime().New(f.Compile(), f.Host)

	require.Error(t, err)
	assert.Contains(t, fault.Describe(err), "Test (telo.yaml:5): ERR_MANIFEST_VALIDATION_FAILED")
	for _, name := range []string{"WORKERS", "RATIO", "REGION", "KEYS", "PORT"} {
		assert.Contains(t, err.Error(), name)
	}
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAComputedConfigurationIsCheckedToo(t *testing.T) {
	err := newProbe().fixture(t, things("a")+"size: !cel dyn('large')").Run()
	assert.Contains(t, fault.Describe(err), "a (telo.yaml:7)")
	assert.Contains(t, err.Error(), fault.ConfigInvalid)
}

func TestAKindWithAForeignControllerLoadsAndIsRefusedByNameWhenUsed(t *testing.T) {
	const definition = `
---
kind: Telo.Definition
metadata: { name: Foreign }
capability: Telo.Invocable
controllers: ["pkg:npm/foreign@1.0.0"]
schema: { type: object }
`
	require.NoError(t, newProbe().fixture(t, definition).Run())
	problems := newProbe().fixture(t, definition+"---\nkind: Self.Foreign\nmetadata: { name: used }").Compile().Diagnostics.Errors()
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "the controller of Test.Foreign is JavaScript or Rust")
}

func TestAKindThatContainsItselfStopsAtALimit(t *testing.T) {
	err := newProbe().fixture(t, `
---
kind: Telo.Definition
metadata: { name: Nest }
capability: Telo.Invocable
schema: { type: object }
resources: [{ kind: Self.Nest, metadata: { name: inner } }]
invoke: inner
---
kind: Self.Nest
metadata: { name: outer }
`).Run()
	require.ErrorContains(t, err, fault.LimitExceeded)
}

func TestAThrownErrorHasTheLineOfItsStep(t *testing.T) {
	err := sequence(t, "\n  - { name: fine, value: 1 }\n  - { name: refuse, throw: { code: NO, message: refused } }").Run()
	assert.Equal(t, "main (telo.yaml:10): NO: refused", fault.Describe(err))
}

func TestAFailedExpressionOfATargetIsShownAsAFailedExecution(t *testing.T) {
	report, err := sequence(t, "\n  - { name: divide, value: !cel 1 / inputs.size() }").App().Run(t.Context())
	assert.Equal(t, fault.ExecutionFailed, fault.CodeOf(err))
	assert.Equal(t, fault.ExecutionFailed, report.RootCauses()[0].Code)
}

func TestAnObjectThatIsNoReferenceIsRefusedByName(t *testing.T) {
	problems := newProbe().fixture(t, `
targets: [!ref main ]
---
kind: Run.Sequence
metadata: { name: main }
with: [{ kind: Run.Detach, metadata: { name: later }, invoke: { target: main } }]
steps: []
`).Compile().Diagnostics.Errors()
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "reference at 'invoke' must be `!ref name`")
}
