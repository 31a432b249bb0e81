package revision

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARevisionListsOnlyTheLibrariesThatItHolds(t *testing.T) {
	const artifact, web, ofNothing = "oci://r.test/a@1/telo.yaml", "https://w.test/lib.yaml", "sha256-47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"
	imports, err := PackImports(map[string][]byte{artifact: {}, web: {}, "https://w.test/part.yaml": {}}, web, artifact, artifact, "oci://r.test/invented@1/telo.yaml")
	require.NoError(t, err)
	packed, err := (&Contents{}).Pack()
	require.NoError(t, err)
	complete, err := packed.WithImports(imports)
	require.NoError(t, err)
	stored, err := Open(complete.Archive)
	require.NoError(t, err)
	assert.Equal(t, []Library{{Source: web, Digest: ofNothing}, {Source: "oci://r.test/a@1", Digest: ofNothing}}, stored.Libraries)
}
