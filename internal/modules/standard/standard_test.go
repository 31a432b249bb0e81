package standard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
)

func TestEveryModulePassesTheChecksOfAUsersLibrary(t *testing.T) {
	for _, compiled := range kernel.NewRuntime(standard.Modules()...).CompileModules(t.Context()) {
		for _, problem := range compiled.Diagnostics {
			assert.Fail(t, problem.String())
		}
	}
}
