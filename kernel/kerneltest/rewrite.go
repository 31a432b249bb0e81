package kerneltest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Rewrite replaces the first occurrence of a text in telo.yaml, which must have one.
func (f *Fixture) Rewrite(from, to string) {
	f.t.Helper()
	path := filepath.Join(f.Dir, manifest.DefaultFile)
	text, err := os.ReadFile(path)
	require.NoError(f.t, err)
	require.Contains(f.t, string(text), from)
	require.NoError(f.t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600)) //nolint:gosec // The folder is the test's own.
}

// Pin makes the import of a built-in module pin a version, unless that is empty.
func (f *Fixture) Pin(module, version string) {
	f.t.Helper()
	if version != "" {
		f.Rewrite("builtin:"+module, "builtin:"+module+"@"+version)
	}
}
