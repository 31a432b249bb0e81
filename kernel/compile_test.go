package kernel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

var expectation = regexp.MustCompile(`# error ([A-Z_]+)(?: "(.*)")?`)

// Each file in testdata/errors marks the lines that must have an error: # error CODE "part of the message".
func TestCompileErrors(t *testing.T) {
	paths, err := filepath.Glob("testdata/errors/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := os.ReadFile(path)
			require.NoError(t, err)
			var got []string
			for _, problem := range newProbe().files(t, string(archive)).Compile().Diagnostics.Errors() {
				marker := expectation.FindStringSubmatch(problem.SourceLine)
				require.NotNil(t, marker, "unexpected: %s", problem)
				assert.Equal(t, marker[1], problem.Code, problem.String())
				assert.Contains(t, problem.Message, marker[2])
				got = append(got, marker[0])
			}
			assert.ElementsMatch(t, expectation.FindAllString(string(archive), -1), got)
		})
	}
}

var bundleRuntime = kernel.NewRuntime(run.Module, console.Module)

func compileBundle(t testing.TB, files map[string]string) fault.Diagnostics {
	t.Helper()
	bundle := fstest.MapFS{}
	for name, text := range files {
		bundle[name] = &fstest.MapFile{Data: []byte(text)}
	}
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: bundle}, Path: manifest.DefaultFile}
	return bundleRuntime.Compile(t.Context(), entry, kernel.Host{}).Diagnostics.Errors()
}

const bareApplication = "kind: Telo.Application\nmetadata: { name: Test }\n"

func TestNoPathLeavesABundle(t *testing.T) {
	for _, line := range []string{"imports: { X: ../x }", "imports: { X: /etc/x }", "include: [../x.yaml]", "include: ['a/../../*.yaml']"} {
		problems := compileBundle(t, map[string]string{"telo.yaml": bareApplication + line})
		require.Len(t, problems, 1, line)
		assert.Contains(t, problems[0].Message, "leaves the application's files")
		assert.Equal(t, "telo.yaml:3", problems[0].At.String())
	}
}

func TestImportsThatDoubleAtEachLevelAreRefused(t *testing.T) {
	files := map[string]string{"telo.yaml": bareApplication + "imports: { L: ./0.yaml }", "40.yaml": "kind: Telo.Library\nmetadata: { name: Leaf }"}
	for i := range 40 {
		files[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("kind: Telo.Library\nmetadata: { name: L%d }\nimports: { A: ./%d.yaml, B: ./%[2]d.yaml }", i, i+1)
	}
	problems := compileBundle(t, files)
	require.Len(t, problems, 1)
	assert.Equal(t, fault.LimitExceeded, problems[0].Code)
}

func TestTooManyResourcesAreRefused(t *testing.T) {
	var text strings.Builder
	for i := range 20_001 {
		fmt.Fprintf(&text, "---\n{kind: Run.Value, metadata: {name: v%d}, value: 1}\n", i)
	}
	problems := compileBundle(t, map[string]string{"telo.yaml": bareApplication + "imports: { Run: builtin:run }\n" + text.String()})
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "20000 resources")
}

func TestInheritanceThatMultipliesIsRefused(t *testing.T) {
	var wide, deep strings.Builder
	wide.WriteString("---\n{kind: Telo.JsonSchema, metadata: {name: Wide}, schema: {enum: [" + strings.Repeat("0,", 100_000) + "]}}\n")
	deep.WriteString("---\n{kind: Telo.Abstract, metadata: {name: K0}}\n")
	for i := range 300 {
		fmt.Fprintf(&wide, "---\n{kind: Telo.JsonSchema, metadata: {name: T%d}, extends: Wide, schema: {}}\n", i)
		fmt.Fprintf(&deep, "---\n{kind: Telo.Abstract, metadata: {name: K%d}, extends: Self.K%d}\n", i+1, i)
	}
	for _, text := range []string{wide.String(), deep.String()} {
		problems := compileBundle(t, map[string]string{"telo.yaml": bareApplication + text})
		require.Len(t, problems, 1)
		assert.Equal(t, fault.LimitExceeded, problems[0].Code)
	}
}

func FuzzCompile(f *testing.F) {
	paths, err := filepath.Glob("testdata/*/*.txtar")
	require.NoError(f, err)
	for _, path := range paths {
		archive, err := os.ReadFile(path)
		require.NoError(f, err)
		root, _, _ := strings.Cut(string(archive), "\n-- ")
		f.Add(root)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, problem := range compileBundle(t, map[string]string{"telo.yaml": text}) {
			require.NotEmpty(t, problem.Code)
			require.NotEmpty(t, problem.At.File)
		}
	})
}
