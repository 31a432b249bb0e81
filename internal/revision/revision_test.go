package revision

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/archive"
)

func TestBadPathsInTheSpecAreNamed(t *testing.T) {
	for path, message := range map[string]string{
		"../up": "leaves", "/etc/name": "leaves", "a/../../up": "leaves",
		"": "not that of a file", "folder/": "not that of a file", `lib\a.yaml`: "not that of a file",
		"./telo.yaml": "twice", "telo.yaml/below": "both a file and",
	} {
		_, err := NewFiles(map[string][]byte{"telo.yaml": nil, path: nil})
		assert.ErrorContains(t, err, message, path)
	}
}

func TestImportsChangeNothingElseOfARevision(t *testing.T) {
	contents := &Contents{Settings: Settings{ID: "1", ServiceAccount: "weak"}, Files: map[string][]byte{"telo.yaml": []byte("mine")}}
	packed, err := contents.Pack()
	require.NoError(t, err)
	forged, err := archive.Folders{
		"": {settingsFile: []byte(`{"serviceAccount":"strong"}`)}, filesFolder: {"telo.yaml": []byte("theirs")}, importsFolder: {"https://lib": []byte("lib")},
	}.Pack()
	require.NoError(t, err)

	complete, err := packed.WithImports(forged)
	require.NoError(t, err)
	unpacked, err := Unpack(complete.Archive)
	require.NoError(t, err)
	contents.Imports = map[string][]byte{"https://lib": []byte("lib")}
	assert.Equal(t, contents, unpacked)
}

func TestImportsThatExpandWithoutEndAreRefused(t *testing.T) {
	packed, err := (&Contents{}).Pack()
	require.NoError(t, err)
	bomb, err := PackImports(map[string][]byte{"big": bytes.Repeat([]byte{0}, 2*MaxImports)})
	require.NoError(t, err)
	_, err = packed.WithImports(bomb)
	require.ErrorContains(t, err, "cannot read the imports")
}
