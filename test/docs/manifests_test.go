package docs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

var (
	moduleDocument    = regexp.MustCompile(`(?m)^kind: Telo\.(Application|Library)\b`)
	applicationObject = regexp.MustCompile(`(?m)^kind: TeloApplication\b`)
)

// wholeManifests returns the blocks of a page that declare a module, also inside a TeloApplication.
// Other blocks are fragments, which cannot be compiled alone.
func wholeManifests(t *testing.T, page string) (manifests []string) {
	t.Helper()
	for _, block := range fencedBlock.FindAllStringSubmatch(read(t, page), -1) {
		language, text := block[1], block[2]
		if language != "yaml" {
			continue
		}
		if moduleDocument.MatchString(text) {
			manifests = append(manifests, text)
		}
		for document := range strings.SplitSeq(text, "\n---\n") {
			if !applicationObject.MatchString(document) {
				continue
			}
			var application v1alpha1.TeloApplication
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), &application), document)
			if application.Spec.Manifest != "" {
				manifests = append(manifests, application.Spec.Manifest)
			}
		}
	}
	return manifests
}

// The examples on the modules' pages are run by the tests of package standard, and the tutorial by test/e2e.
func TestWholeManifestsPassCheck(t *testing.T) {
	checked := 0
	for _, page := range pages(t, "README.md", "docs/*.md", "docs/modules/README.md") {
		if page == "docs/tutorial.md" || page == "docs/extending.md" {
			continue // They need files, or a module, that the reader has made.
		}
		for _, manifest := range wholeManifests(t, page) {
			checked++
			problems := kerneltest.New(t, manifest, standard.Modules()...).Compile().Diagnostics
			assert.Empty(t, problems.Errors(), "%s:\n%s", page, manifest)
		}
	}
	assert.NotZero(t, checked)
}
