package standard_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

var serverVariable = regexp.MustCompile(`TELO_TEST_[A-Z]+_URL|TELO_TEST_S3_\w+`)

// The reference page of each module shows its example.yaml with example.out.
func TestEveryModulesExamplePrintsWhatItsPageSays(t *testing.T) {
	manifests, err := filepath.Glob("../*/telo.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, manifests)
	for _, manifest := range manifests {
		folder := filepath.Dir(manifest)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			if filepath.Base(folder) == "kube" {
				t.Skip("it needs a cluster, so the tests of package controllers run it")
			}
			example, err := os.ReadFile(filepath.Join(folder, "example.yaml"))
			require.NoError(t, err)
			want, err := os.ReadFile(filepath.Join(folder, "example.out"))
			require.NoError(t, err)

			if child, err := os.ReadFile(filepath.Join(folder, "example-child.yaml")); err == nil {
				example = slices.Concat(example, []byte("-- example-child.yaml --\n"), child)
			}

			f := kerneltest.New(t, string(example), standard.Modules()...)
			for _, name := range serverVariable.FindAllString(string(example), -1) {
				if f.Host.Env[name] = os.Getenv(name); f.Host.Env[name] == "" {
					t.Skip(name, "is not set; hack/with-databases or hack/with-s3 sets it")
				}
			}
			assert.Empty(t, f.Compile().Diagnostics)
			assert.Equal(t, string(want), f.Output())
		})
	}
}
