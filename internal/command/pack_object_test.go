package command

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func TestPackedFilesReadBackByteForByte(t *testing.T) {
	pieces := []string{"a", "key: value", " ", "\t", "\n", "\n", "\n", "\r\n", "---", "...", "#", "\"", "\\", "'", "ż", "😀", "\u0085", "\u2028", "\ufeff", "\u00a0", "\x1b", "\x7f", "\x00", "\xff", "${{ x }}"}
	names := []string{"telo.yaml", "on", "n", "1.0", "010", "~", "a b/c: d", "2026-01-01", "1_000", "12:30"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		files := fstest.MapFS{}
		for _, name := range names {
			var text strings.Builder
			for range random.IntN(8) + 1 {
				text.WriteString(pieces[random.IntN(1+random.IntN(len(pieces)))])
			}
			files[name] = &fstest.MapFile{Data: []byte(text.String())}
		}
		files["empty"] = &fstest.MapFile{Data: []byte{}}
		packed := newPackedObject("app", "no", "telo.yaml", files)
		var written bytes.Buffer
		require.NoError(t, packed.write(&written, "text"))

		want, err := json.Marshal(packed)
		require.NoError(t, err)
		applied, err := kubectlyaml.YAMLToJSONStrict(written.Bytes())
		require.NoError(t, err, written.String())
		require.JSONEq(t, string(want), string(applied), written.String())

		var read []fstest.MapFS
		for o, err := range objectfile.In(manifest.Source{Bundle: &manifest.Bundle{Files: fstest.MapFS{"o": {Data: written.Bytes()}}}, Path: "o"}) {
			require.NoError(t, err)
			read = append(read, o.Files)
		}
		require.Equal(t, []fstest.MapFS{files}, read, written.String())
	}
}
