package cli_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/cli"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func TestAModuleIsTestedBesideTheStandardOnes(t *testing.T) {
	manifest, err := os.ReadFile("testdata/hello.yaml")
	require.NoError(t, err)
	modules, err := cli.Modules(greeter)
	require.NoError(t, err)
	assert.Equal(t, "Hello, Ada\n", kerneltest.New(t, string(manifest), modules...).Output())

	_, err = cli.Modules(greeter, greeter)
	assert.ErrorContains(t, err, "given twice")
}
