package analysis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

var (
	runtime    = kernel.NewRuntime(standard.Modules()...)
	validators = schema.NewCache(schema.CacheOptions{})
)

// filesOf reads a txtar archive, in which the text before the first file is telo.yaml.
func filesOf(archive string) fstest.MapFS {
	parsed := txtar.Parse([]byte(archive))
	files := fstest.MapFS{manifest.DefaultFile: {Data: parsed.Comment}}
	for _, file := range parsed.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return files
}

func check(t testing.TB, files fstest.MapFS, fetcher manifest.Fetcher) fault.Diagnostics {
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: manifest.DefaultFile}
	return runtime.Compile(t.Context(), entry, kernel.Host{Validators: validators, Fetcher: fetcher}).Diagnostics
}

func archives(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	all := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		all[filepath.Base(path)] = string(text)
	}
	return all
}

// A comment expects diagnostics on its line: `# error CODE: part of the message => fix; warning CODE`.
var expectation = regexp.MustCompile(`[#;] (error|warning) ([A-Z_]+)(?:: ([^;]*?))?(?: => ([^;]*))?(?:$|;)`)

func TestDiagnostics(t *testing.T) {
	for name, archive := range archives(t) {
		t.Run(name, func(t *testing.T) { expectDiagnostics(t, filesOf(archive)) })
	}
}

func expectDiagnostics(t *testing.T, files fstest.MapFS) {
	unexpected := check(t, files, nil)
	for file, content := range files {
		for i, line := range strings.Split(string(content.Data), "\n") {
			for _, want := range expectation.FindAllStringSubmatch(strings.ReplaceAll(line, "; ", ";; "), -1) {
				found := slices.IndexFunc(unexpected, func(d fault.Diagnostic) bool {
					return d.At.File == file && d.At.Line == i+1 && d.IsWarning() == (want[1] == "warning") && d.Code == want[2] &&
						strings.Contains(d.Message, want[3]) && (want[4] == "" || d.Fix == want[4])
				})
				if found < 0 {
					t.Errorf("%s:%d: missing %s", file, i+1, want[0])
				} else {
					unexpected = slices.Delete(unexpected, found, found+1)
				}
			}
		}
	}
	for _, d := range unexpected {
		t.Errorf("unexpected (warning: %t, fix: %q) %s", d.IsWarning(), d.Fix, d)
	}
}

func TestPositionsHaveTheColumnOfTheMistake(t *testing.T) {
	var positions []string
	for _, d := range check(t, filesOf(`kind: Telo.Application
metadata: { name: Columns }
imports: { Run: "builtin:run" }
---
kind: Run.Sequence
metadata: { name: main }
inputType: { type: object, properties: { id: { type: string } } }
steps: [{ name: a-b, invoke: !ref main, inputs: { id: 1, at: !cel steps.c } }]
`), nil) {
		positions = append(positions, fmt.Sprintf("%d:%d %s", d.At.Line, d.At.Column, d.Code))
	}
	assert.Equal(t, []string{"8:11 INVALID_NAME", "8:51 CONTRACT_INPUTS_MISMATCH", "8:62 CEL_UNKNOWN_FIELD"}, positions)
}
