package standard_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

func TestEveryModulePassesTheChecksOfAUsersLibrary(t *testing.T) {
	for _, compiled := range kernel.NewRuntime(standard.Modules()...).CompileModules(t.Context()) {
		for _, problem := range compiled.Diagnostics {
			assert.Fail(t, problem.String())
		}
	}
}

// An import makes a kind's tables when they are first used, and would not report a problem then.
func TestAnImportedKindHasTheTablesThatWereChecked(t *testing.T) {
	modules := standard.Modules()
	manifest := []byte("kind: Telo.Application\nmetadata: { name: All }\nimports:\n")
	for i, module := range modules {
		manifest = fmt.Appendf(manifest, "  Module%d: builtin:%s\n", i, module.Name)
	}
	imported := map[string]*program.Kind{}
	for _, module := range kerneltest.New(t, string(manifest), modules...).Compile().Modules {
		for _, kind := range module.Kinds {
			imported[kind.ID] = kind
		}
	}
	for _, compiled := range kernel.NewRuntime(modules...).CompileModules(t.Context()) {
		for _, checked := range compiled.Root.Kinds {
			kind := imported[checked.ID]
			require.NotNil(t, kind, checked.ID)
			assert.Equal(t, checked.Schema().Key(), kind.Schema().Key(), kind.ID)
			assert.Len(t, kind.Slots().All(), len(checked.Slots().All()), kind.ID)
		}
	}
}
