package scaffold

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProjectHasTheNameReferencesOfTheComponent(t *testing.T) {
	component, err := os.ReadFile("../../config/components/name-references/references.yaml")
	require.NoError(t, err)
	own, err := templates.ReadFile("project/name-references.yaml.tmpl")
	require.NoError(t, err)
	assert.Contains(t, string(own), string(component))
}
