package analysis_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// registry serves the archive under each reference.
type registry map[string]string

func (r registry) Fetch(_ context.Context, reference string) (manifest.Source, error) {
	return manifest.Source{Bundle: &manifest.Bundle{Files: filesOf(r[reference]), Origin: reference}, Path: manifest.DefaultFile}, nil
}

func TestRemoteLibraries(t *testing.T) {
	// The name would be a warning in a library of the application's own.
	library := func(version string) string {
		return "kind: Telo.Library\nmetadata: { name: old-style, version: " + version + " }\n"
	}
	const repository = "oci://example.com/acme/lib"
	for name, test := range map[string]struct {
		second, text string
		want         []string
	}{
		"one major version":      {"@1.1.0", library("1.1.0"), nil},
		"two major versions":     {"@2.0.0", library("2.0.0"), []string{"MODULE_VERSION_CONFLICT"}},
		"one version, one text":  {"@latest", library("1.0.0"), nil},
		"one version, two texts": {"@latest", library("1.0.0") + "# changed\n", []string{"MODULE_VERSION_HOISTED"}},
	} {
		t.Run(name, func(t *testing.T) {
			application := fmt.Sprintf("kind: Telo.Application\nmetadata: { name: App }\nimports:\n  A: %s@1.0.0\n  B: %[1]s%s\n", repository, test.second)
			var codes []string
			for _, d := range check(t, filesOf(application), registry{repository + "@1.0.0": library("1.0.0"), repository + test.second: test.text}) {
				codes = append(codes, d.Code)
			}
			assert.Equal(t, test.want, codes)
		})
	}
}
