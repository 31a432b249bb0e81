package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// patience bounds every wait, generously.
const patience = 2 * time.Minute

var standardRuntime = sync.OnceValue(func() *kernel.Runtime { return kernel.NewRuntime(standard.Modules()...) })

type fetcherFunc func(ctx context.Context, reference string) (manifest.Source, error)

func (f fetcherFunc) Fetch(ctx context.Context, reference string) (manifest.Source, error) {
	return f(ctx, reference)
}

// editor drives a server over a pipe, on the files of a folder.
type editor struct {
	protocol.Server
	t      testing.TB
	folder string
	// raw writes to the server past the client, and ended gets what Serve returns.
	raw   io.WriteCloser
	ended chan error
	// versions holds those of the open files. They never repeat, so an old answer is not taken for a new one.
	versions map[string]int32
	edits    int32

	mu         sync.Mutex
	published  map[uri.URI]protocol.PublishDiagnosticsParams
	registered []protocol.Registration
	changed    chan struct{}
}

// connect starts a server, and does not initialize it.
func connect(t testing.TB, options Options) *editor {
	if options.Runtime == nil {
		options.Runtime = standardRuntime()
	}
	if options.Fetcher == nil {
		options.Fetcher = fetcherFunc(func(context.Context, string) (manifest.Source, error) {
			return manifest.Source{}, errors.New("offline")
		})
	}
	options.Log = slog.New(slog.DiscardHandler)
	serverIn, editorOut, err := os.Pipe()
	require.NoError(t, err)
	editorIn, serverOut, err := os.Pipe()
	require.NoError(t, err)
	// The folder's name needs escapes in a URI.
	e := &editor{
		t: t, folder: filepath.Join(t.TempDir(), "my café #1"), raw: editorOut, ended: make(chan error, 1), versions: map[string]int32{},
		published: map[uri.URI]protocol.PublishDiagnosticsParams{}, changed: make(chan struct{}, 1),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		e.ended <- Serve(context.Background(), serverIn, serverOut, options)
	}()
	conn := newConn(editorIn, editorOut)
	conn.Go(context.Background(), e.receive)
	e.Server = protocol.ServerDispatcher(conn)
	t.Cleanup(func() {
		editorOut.Close()
		<-done
		serverOut.Close()
		serverIn.Close()
		editorIn.Close()
	})
	return e
}

func newEditor(t testing.TB, options Options, files map[string]string) *editor {
	e := connect(t, options)
	for name, content := range files {
		e.write(name, content)
	}
	_, err := e.Initialize(t.Context(), &protocol.InitializeParams{Capabilities: protocol.ClientCapabilities{
		Workspace: &protocol.WorkspaceClientCapabilities{DidChangeWatchedFiles: &protocol.DidChangeWatchedFilesClientCapabilities{DynamicRegistration: new(true)}},
	}})
	require.NoError(t, err)
	require.NoError(t, e.Initialized(t.Context(), &protocol.InitializedParams{}))
	return e
}

func (e *editor) receive(_ context.Context, request *jsonrpc2.Request) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var err error
	switch data := append([]byte{}, request.Params()...); request.Method() {
	case protocol.MethodTextDocumentPublishDiagnostics:
		var params protocol.PublishDiagnosticsParams
		err = protocol.Unmarshal(data, &params)
		e.published[params.URI] = params
	case protocol.MethodClientRegisterCapability:
		var params protocol.RegistrationParams
		err = protocol.Unmarshal(data, &params)
		e.registered = append(e.registered, params.Registrations...)
	}
	select {
	case e.changed <- struct{}{}:
	default:
	}
	return nil, err
}

func (e *editor) path(name string) string { return filepath.Join(e.folder, filepath.FromSlash(name)) }
func (e *editor) uri(name string) uri.URI { return uri.File(e.path(name)) }

func (e *editor) document(name string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: e.uri(name)}
}

func (e *editor) write(name, content string) {
	require.NoError(e.t, os.MkdirAll(filepath.Dir(e.path(name)), 0o700))
	require.NoError(e.t, os.WriteFile(e.path(name), []byte(content), 0o600))
}

// set opens a file with some content, or changes it to that.
func (e *editor) set(name, content string) {
	_, isOpen := e.versions[name]
	e.edits++
	e.versions[name] = e.edits
	if !isOpen {
		item := protocol.TextDocumentItem{URI: e.uri(name), LanguageID: "yaml", Version: e.edits, Text: content}
		require.NoError(e.t, e.DidOpen(e.t.Context(), &protocol.DidOpenTextDocumentParams{TextDocument: item}))
		return
	}
	require.NoError(e.t, e.DidChange(e.t.Context(), &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: e.document(name), Version: e.versions[name]},
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: content}},
	}))
}

func (e *editor) close(name string) {
	delete(e.versions, name)
	require.NoError(e.t, e.DidClose(e.t.Context(), &protocol.DidCloseTextDocumentParams{TextDocument: e.document(name)}))
}

func (e *editor) save(name string) {
	require.NoError(e.t, e.DidSave(e.t.Context(), &protocol.DidSaveTextDocumentParams{TextDocument: e.document(name)}))
}

// await waits until something is true of what the server has sent.
func (e *editor) await(what string, isTrue func() bool) {
	e.t.Helper()
	timeout := time.After(patience)
	for {
		e.mu.Lock()
		done := isTrue()
		e.mu.Unlock()
		if done {
			return
		}
		select {
		case <-e.changed:
		case <-timeout:
			e.mu.Lock()
			defer e.mu.Unlock()
			require.FailNow(e.t, "waited in vain for "+what, "published: %+v", e.published)
		}
	}
}

// diagnostics waits for those of the present version of an open file.
func (e *editor) diagnostics(name string) (list []protocol.Diagnostic) {
	e.t.Helper()
	e.await("diagnostics of "+name, func() bool {
		last := e.published[e.uri(name)]
		version, _ := last.Version.Get()
		list = last.Diagnostics
		return version == e.versions[name]
	})
	return list
}

func codesOf(list []protocol.Diagnostic) []string {
	codes := []string{}
	for _, d := range list {
		codes = append(codes, string(d.Code.(protocol.String)))
	}
	return codes
}

// awaitCodes waits until the diagnostics of a file have been published with exactly these codes.
func (e *editor) awaitCodes(name string, codes ...string) {
	e.t.Helper()
	e.await("other codes in "+name, func() bool {
		last, found := e.published[e.uri(name)]
		return found && slices.Equal(codesOf(last.Diagnostics), codes)
	})
}

func (e *editor) at(name string, position protocol.Position) protocol.TextDocumentPositionParams {
	return protocol.TextDocumentPositionParams{TextDocument: e.document(name), Position: position}
}

func (e *editor) complete(name string, position protocol.Position) []protocol.CompletionItem {
	result, err := e.Completion(e.t.Context(), &protocol.CompletionParams{TextDocumentPositionParams: e.at(name, position)})
	require.NoError(e.t, err)
	return result.(*protocol.CompletionList).Items
}

// hover returns "" if there is none.
func (e *editor) hover(name string, position protocol.Position) string {
	result, err := e.Hover(e.t.Context(), &protocol.HoverParams{TextDocumentPositionParams: e.at(name, position)})
	require.NoError(e.t, err)
	if result == nil || result.Contents == nil {
		return ""
	}
	return result.Contents.(*protocol.MarkupContent).Value
}

func (e *editor) define(name string, position protocol.Position) []protocol.Location {
	result, err := e.Definition(e.t.Context(), &protocol.DefinitionParams{TextDocumentPositionParams: e.at(name, position)})
	require.NoError(e.t, err)
	locations, _ := result.(protocol.LocationSlice)
	return locations
}

// positionIn and offsetIn count as an editor does, apart from the code that is tested.
func positionIn(content string, offset int) protocol.Position {
	lines := strings.Split(content[:offset], "\n")
	return protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(len(utf16.Encode([]rune(lines[len(lines)-1]))))}
}

func offsetIn(content string, position protocol.Position) int {
	lines := strings.SplitAfter(content, "\n")
	head := utf16.Decode(utf16.Encode([]rune(lines[position.Line]))[:position.Character])
	return len(strings.Join(lines[:position.Line], "")) + len(string(head))
}

func applied(content string, edit protocol.TextEdit) string {
	return content[:offsetIn(content, edit.Range.Start)] + edit.NewText + content[offsetIn(content, edit.Range.End):]
}
