package lsp

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"golang.org/x/text/encoding/unicode"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const (
	header      = "kind: Telo.Application\nmetadata: { name: App }\n"
	unknownName = header + "targets: [!ref nothing]\n"
	unresolved  = "UNRESOLVED_REFERENCE"
)

func TestTheLifecycle(t *testing.T) {
	e := connect(t, Options{Version: "1.2.3"})
	_, err := e.Hover(t.Context(), &protocol.HoverParams{TextDocumentPositionParams: e.at("telo.yaml", protocol.Position{})})
	assert.ErrorContains(t, err, "not initialized")
	result, err := e.Initialize(t.Context(), &protocol.InitializeParams{})
	require.NoError(t, err)
	assert.Equal(t, protocol.NewOptional("1.2.3"), result.ServerInfo.Version)
	require.NoError(t, e.Shutdown(t.Context()))
	assert.ErrorIs(t, e.Shutdown(t.Context()), jsonrpc2.ErrInvalidRequest)
	require.NoError(t, e.Exit(t.Context()))
	assert.NoError(t, <-e.ended)

	e = newEditor(t, Options{}, nil)
	e.await("a watcher", func() bool { return len(e.registered) == 1 })
	require.NoError(t, e.Exit(t.Context()))
	assert.ErrorContains(t, <-e.ended, "without shutdown")

	e = newEditor(t, Options{}, nil)
	require.NoError(t, e.raw.Close())
	assert.NoError(t, <-e.ended)
}

func TestBadMessagesDoNotEndTheServer(t *testing.T) {
	e := newEditor(t, Options{}, nil)
	e.await("a watcher", func() bool { return len(e.registered) == 1 })
	for _, body := range []string{
		`not JSON`, `{"jsonrpc":`, `{}`, `[]`, `[1]`, `null`, `{"jsonrpc":"2.0","id":{},"method":"shutdown"}`,
		`{"jsonrpc":"2.0","id":"unasked","result":1}`,
		`{"jsonrpc":"2.0","method":"unknown"}`, `{"jsonrpc":"2.0","id":"a","method":"unknown"}`,
		`{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":[]}}`,
		`{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":7}}`,
		`{"jsonrpc":"2.0","method":"textDocument/didOpen"}`,
		`{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"textDocument":{"uri":"file:///never/opened.yaml"},"contentChanges":[]}}`,
		`{"jsonrpc":"2.0","id":"b","method":"textDocument/hover","params":{"position":"here"}}`,
	} {
		_, err := fmt.Fprintf(e.raw, "Content-Length: %d\r\n\r\n%s", len(body), body)
		require.NoError(t, err)
		_, err = e.Hover(t.Context(), &protocol.HoverParams{TextDocumentPositionParams: e.at("telo.yaml", protocol.Position{})})
		require.NoError(t, err, body)
	}
	e.set("telo.yaml", unknownName)
	e.awaitCodes("telo.yaml", unresolved)
	assert.Empty(t, e.hover("telo.yaml", protocol.Position{Line: 99, Character: 99}))
}

func TestAPanicInACheckIsShownAndSurvived(t *testing.T) {
	module := kernel.Module{
		Name:     "faulty",
		Manifest: "kind: Telo.Library\nmetadata: { name: Faulty }\n---\nkind: Telo.Definition\nmetadata: { name: Thing }\n",
		Checks:   map[string]kernel.Check{"Thing": func(*program.Resource) error { panic("a bug") }},
	}
	e := newEditor(t, Options{Runtime: kernel.NewRuntime(module)}, nil)
	e.set("telo.yaml", header+"imports: { F: builtin:faulty }\n---\nkind: F.Thing\nmetadata: { name: thing }\n")
	list := e.diagnostics("telo.yaml")
	require.Len(t, list, 1)
	assert.Contains(t, list[0].Message, "a bug")
	e.set("telo.yaml", unknownName)
	e.awaitCodes("telo.yaml", unresolved)
}

func TestAPanicInAnAnswerIsAnErrorAndSurvived(t *testing.T) {
	// A runtime that NewRuntime has not made has no compiler.
	e := newEditor(t, Options{Runtime: &kernel.Runtime{}}, nil)
	e.set("telo.yaml", header)
	for range 2 {
		_, err := e.Hover(t.Context(), &protocol.HoverParams{TextDocumentPositionParams: e.at("telo.yaml", protocol.Position{Character: 8})})
		assert.ErrorContains(t, err, "internal error of telo")
	}
	assert.NoError(t, e.Shutdown(t.Context()))
}

func TestOtherYAMLGetsNoAnswer(t *testing.T) {
	others := map[string]string{
		"deployment.yaml": "apiVersion: apps/v1\nkind: Deployment\nspec:\n  replicas: 1\n",
		"broken.yaml":     "kind: [\n\t",
		"mentions.yaml":   "kind: Role\nnote: |\n  kind: Telo.Application\n  kind: TeloApplication\n",
		"data/stray.yaml": "kind: Http.Api\nmetadata: { name: unincluded }\n",
	}
	e := newEditor(t, Options{}, shop(t))
	for name, content := range others {
		e.set(name, content)
		assert.Empty(t, e.complete(name, protocol.Position{Line: 0, Character: 6}), name)
	}
	e.set("last.yaml", unknownName)
	e.awaitCodes("last.yaml", unresolved)
	e.mu.Lock()
	defer e.mu.Unlock()
	assert.Len(t, e.published, 1)
}

func TestAnUnsavedLibraryOverridesTheDisk(t *testing.T) {
	files := shop(t)
	e := newEditor(t, Options{}, files)
	e.set("telo.yaml", files["telo.yaml"])
	e.awaitCodes("telo.yaml")
	e.set("billing/telo.yaml", strings.Replace(files["billing/telo.yaml"], "resources: [total]", "resources: []", 1))
	e.awaitCodes("telo.yaml", unresolved, unresolved)
	e.close("billing/telo.yaml")
	e.awaitCodes("telo.yaml")
}

func TestABufferIsFoundThroughALink(t *testing.T) {
	e := newEditor(t, Options{}, map[string]string{"real/part.yaml": ""})
	require.NoError(t, os.Symlink("real", e.path("link")))
	e.set("telo.yaml", header+"include: [link/part.yaml]\ntargets: [!ref main]\n")
	e.awaitCodes("telo.yaml", unresolved)
	e.set("real/part.yaml", "kind: Telo.Sequence\nmetadata: { name: main }\nsteps: [{ name: a, invoke: !ref gone }]\n")
	e.awaitCodes("telo.yaml")
	e.awaitCodes("real/part.yaml", unresolved)
}

func TestChangesOnTheDiskRefreshThoseWhoUseThem(t *testing.T) {
	files := shop(t)
	e := newEditor(t, Options{}, files)
	e.set("telo.yaml", strings.Replace(files["telo.yaml"], "- !ref main", "- !ref added", 1))
	e.awaitCodes("telo.yaml", unresolved)

	e.write("parts/new.yaml", "kind: Telo.Sequence\nmetadata: { name: added }\nsteps: [{ name: a, invoke: !ref gone }]\n")
	created := []protocol.FileEvent{{URI: e.uri("parts/new.yaml"), Type: protocol.FileChangeTypeCreated}}
	require.NoError(t, e.DidChangeWatchedFiles(t.Context(), &protocol.DidChangeWatchedFilesParams{Changes: created}))
	e.awaitCodes("telo.yaml")
	e.awaitCodes("parts/new.yaml", unresolved)

	// An editor that watches no files catches up when it saves.
	require.NoError(t, os.Remove(e.path("parts/new.yaml")))
	e.save("telo.yaml")
	e.awaitCodes("telo.yaml", unresolved)
	e.awaitCodes("parts/new.yaml")
	e.close("telo.yaml")
	e.awaitCodes("telo.yaml")
}

func TestAProblemIsPlacedInAClosedFileThatIsUTF16(t *testing.T) {
	part, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{ kind: Telo.Value, metadata: { name: v }, value: [😀, !ref gone] }\r\n")
	require.NoError(t, err)
	e := newEditor(t, Options{}, map[string]string{"part.yaml": part})
	e.set("telo.yaml", header+"include: [part.yaml]\n")
	e.awaitCodes("part.yaml", unresolved)
	e.mu.Lock()
	defer e.mu.Unlock()
	wanted := protocol.Range{Start: protocol.Position{Character: 55}, End: protocol.Position{Character: 64}}
	assert.Equal(t, wanted, e.published[e.uri("part.yaml")].Diagnostics[0].Range)
}

func TestAProblemThatTwoEntriesFindIsShownOnce(t *testing.T) {
	files := shop(t)
	e := newEditor(t, Options{}, files)
	e.set("telo.yaml", files["telo.yaml"])
	e.set("billing/telo.yaml", strings.Replace(files["billing/telo.yaml"], "value: 1", "value: !ref gone", 1))
	assert.Equal(t, []string{unresolved}, codesOf(e.diagnostics("billing/telo.yaml")))
}

func TestObjects(t *testing.T) {
	object := "apiVersion: telo.run/v1alpha1\nkind: TeloApplication\nmetadata: { name: a }\nspec:\n"
	elsewhere := "  filesFrom: [{ configMapRef: { name: files } }]\n"
	for name, c := range map[string]struct {
		spec  string
		codes []string
		line  uint32
	}{
		"files in a source":          {spec: "  sourceRef: { kind: GitRepository, name: r }\n"},
		"a patch":                    {spec: "  replicas: 2\n"},
		"an include in a ConfigMap":  {spec: elsewhere + "  manifest: |\n" + indented(unknownName+"include: [a.yaml]", 4)},
		"all that it needs is there": {elsewhere + "  manifest: |\n" + indented(unknownName, 4), []string{unresolved}, 8},
		"a manifest in quotes":       {fmt.Sprintf("  manifest: %q\n", unknownName), []string{unresolved}, 4},
		"a bad path":                 {"  files:\n    /a.yaml: text\n", []string{program.LoadFailed}, 5},
		"broken YAML":                {"  replicas: 1\n  replicas: 2\n", []string{manifest.ParseFailed}, 5},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, Options{}, nil)
			e.set("app.yaml", object+c.spec)
			list := e.diagnostics("app.yaml")
			require.ElementsMatch(t, c.codes, codesOf(list))
			for _, problem := range list {
				assert.Equal(t, c.line, problem.Range.Start.Line)
			}
			assert.Empty(t, e.complete("app.yaml", protocol.Position{Line: 1, Character: 6}), "the object's own fields are not Telo's")
		})
	}
}

func TestLibrariesAreFetchedInTheBackgroundAndOnlyOnceSaved(t *testing.T) {
	asked, answers := make(chan string, 10), make(chan error)
	library := fstest.MapFS{"telo.yaml": {Data: []byte(shop(t)["billing/telo.yaml"])}}
	e := newEditor(t, Options{Fetcher: fetcherFunc(func(ctx context.Context, reference string) (manifest.Source, error) {
		asked <- reference
		select {
		case err := <-answers:
			return manifest.Source{Bundle: &manifest.Bundle{Files: library, Origin: reference}, Path: "telo.yaml"}, err
		case <-ctx.Done():
			return manifest.Source{}, ctx.Err()
		}
	})}, nil)
	importing := func(address string) string {
		return header + "imports:\n  B: { source: '" + address + "', variables: { rate: 1 } }\n---\nkind: B.Discount\nmetadata: { name: d }\npercent: 1\n"
	}
	e.set("telo.yaml", header)
	for _, address := range []string{"https://libraries.tes", "https://libraries.test/billing"} {
		e.set("telo.yaml", importing(address))
		list := e.diagnostics("telo.yaml")
		require.Equal(t, []string{notFetched}, codesOf(list))
		assert.Equal(t, protocol.DiagnosticSeverityInformation, list[0].Severity)
	}

	e.save("telo.yaml")
	assert.Equal(t, "https://libraries.test/billing", <-asked)
	kind := protocol.Position{Line: 5, Character: 8}
	assert.NotEmpty(t, e.complete("telo.yaml", kind), "an answer must not wait for the fetch")
	answers <- errors.New("the server is down")
	e.awaitCodes("telo.yaml", "IMPORT_UNRESOLVED")

	e.save("telo.yaml")
	answers <- nil
	e.awaitCodes("telo.yaml")
	assert.Contains(t, e.hover("telo.yaml", kind), "Takes a share off")
	assert.Len(t, asked, 1)
}

func TestADeviceIsNotRead(t *testing.T) {
	e := newEditor(t, Options{}, nil)
	e.set("telo.yaml", header+"include: ["+os.DevNull+"]\n")
	list := e.diagnostics("telo.yaml")
	require.Len(t, list, 1)
	assert.Contains(t, list[0].Message, "not a regular file")
}

// A panic would come back as an error or as a diagnostic.
func TestAnyPlaceInADamagedManifestGetsAnAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	debris := []string{"", "\n", "\"", "'", "{", "[", "]", ": ", "- ", "!", "!if ", "${{ ", ".", "&a ", "*a", "|\n", "😀", "\t", "\n---\n", "#", mark}
	for _, l := range layouts {
		files := l.store(shop(t))
		e := newEditor(t, Options{}, files)
		for round := range *rounds {
			name := l.holder([]string{"telo.yaml", "billing/telo.yaml"}[round%2])
			runes := []rune(files[name])
			at := random.IntN(len(runes))
			typed := string(runes[:at]) + debris[random.IntN(len(debris))]
			content := typed + string(runes[min(len(runes), at+random.IntN(3)*random.IntN(10)):])
			e.set(name, content)
			for _, position := range []protocol.Position{positionIn(content, len(typed)), {Line: uint32(random.IntN(80)), Character: uint32(random.IntN(40))}} {
				e.complete(name, position)
				e.define(name, position)
			}
			_, err := e.CodeAction(t.Context(), &protocol.CodeActionParams{TextDocument: e.document(name), Range: protocol.Range{End: protocol.Position{Line: 999}}})
			require.NoError(t, err, content)
			e.set("last.yaml", header)
			e.diagnostics("last.yaml")
			e.mu.Lock()
			codes := codesOf(e.published[e.uri(name)].Diagnostics)
			e.mu.Unlock()
			require.NotContains(t, codes, fault.Internal, content)
		}
	}
}

var rounds = flag.Int("rounds", 20, "how often each layout is damaged")
