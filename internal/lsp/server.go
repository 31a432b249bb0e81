// Package lsp is the language server behind `telo lsp`.
//
// It knows nothing of the language itself. Diagnostics are those of kernel.Runtime.Compile, run on the disk
// with the editor's buffers laid over it (workspace.go, check.go, publisher.go). For completion, hover and
// definition it writes a mark at the cursor, mends the YAML until it parses, and asks the compiler what could
// stand where the mark is (repair.go, cursor.go). The answer is a list of symbols: completion offers those
// that fit, and hover and definition take the one whose name is written there (symbols*.go, features.go).
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Options are what the server needs from its command.
type Options struct {
	Runtime *kernel.Runtime
	// Fetcher gets the libraries that are imported by URL. No answer to the editor waits for it.
	Fetcher manifest.Fetcher
	// Version is that of the binary.
	Version string
	// Log gets the server's own failures.
	Log *slog.Logger
}

// phase is how far a session has come in the protocol's lifecycle.
type phase int

const (
	uninitialized phase = iota
	serving
	shutDown
)

// server handles the messages of one editor. Notifications are handled one after another, in order.
// A question takes the workspace as it is at its turn, and is then answered beside them.
type server struct {
	protocol.UnimplementedServer
	Options
	client    protocol.Client
	libraries *libraries
	publisher *publisher
	builtins  func() []symbol
	// exited gets the outcome of the session.
	exited chan error

	phase     phase
	workspace *workspace
	// canWatch is set if the editor can be asked to report changes on the disk.
	canWatch bool
}

// Serve talks to an editor until it exits or hangs up, or ctx is cancelled.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	conn := newConn(in, out)
	s := &server{Options: options, client: protocol.ClientDispatcher(conn), workspace: &workspace{}, exited: make(chan error, 1)}
	s.builtins = sync.OnceValue(func() []symbol { return builtinSymbols(options.Runtime) })
	s.libraries = newLibraries(options.Fetcher)
	s.publisher = newPublisher(options, s.libraries, s.client)
	background.Go(func() { s.publisher.run(ctx) })
	// Requests to cancel are ignored, as the protocol allows. protocol.CancelHandler derives a context from one
	// that the library recycles, which can panic on a goroutine of its own.
	conn.Go(ctx, s.guarded(protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)))
	select {
	case err := <-s.exited:
		return err
	case <-conn.Done():
		return conn.Err()
	case <-ctx.Done():
		return nil
	}
}

// guarded keeps to the lifecycle, and keeps the session alive. The library would end it after a panic, and
// after a notification that fails.
func (s *server) guarded(handle jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
		method, isCall := request.Method(), request.IsCall()
		defer func() {
			if cause := recover(); cause != nil {
				err = panicked(s.Log, cause)
			}
			if err != nil && !isCall {
				if !errors.Is(err, jsonrpc2.ErrMethodNotFound) {
					s.Log.Warn("ignored a notification", "method", method, "error", err)
				}
				err = nil
			}
		}()
		switch {
		case method == protocol.MethodExit:
		case s.phase == uninitialized && method != protocol.MethodInitialize:
			return nil, jsonrpc2.NewError(jsonrpc2.Code(protocol.ErrorCodesServerNotInitialized), "the server is not initialized")
		case s.phase == shutDown:
			return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is shut down")
		}
		return handle(ctx, request)
	}
}

// panicked logs what recover has returned, and makes an error of it.
func panicked(log *slog.Logger, cause any) error {
	log.Error("internal error", "cause", cause, "stack", string(debug.Stack()))
	return fmt.Errorf("internal error of telo: %v", cause)
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.phase = serving
	if workspace := params.Capabilities.Workspace; workspace != nil && workspace.DidChangeWatchedFiles != nil {
		dynamic := workspace.DidChangeWatchedFiles.DynamicRegistration
		s.canWatch = dynamic != nil && *dynamic
	}
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "telo", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: protocol.Boolean(true),
			},
			CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{".", "!"}},
			HoverProvider:      protocol.Boolean(true),
			DefinitionProvider: protocol.Boolean(true),
			CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}},
		},
	}, nil
}

// Initialized asks to hear of changes on the disk. A manifest may embed a file of any name.
func (s *server) Initialized(ctx context.Context, _ *protocol.InitializedParams) error {
	if !s.canWatch {
		return nil
	}
	jsonrpc2.Async(ctx)
	watch := protocol.Registration{
		ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: []byte(`{"watchers":[{"globPattern":"**/*"}]}`),
	}
	return s.client.RegisterCapability(ctx, &protocol.RegistrationParams{Registrations: []protocol.Registration{watch}})
}

func (s *server) Shutdown(context.Context) error {
	s.phase = shutDown
	return nil
}

func (s *server) Exit(context.Context) error {
	var err error
	if s.phase != shutDown {
		err = errors.New("the editor sent exit without shutdown")
	}
	select {
	case s.exited <- err:
	default:
	}
	return nil
}
