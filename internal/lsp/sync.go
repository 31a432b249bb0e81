package lsp

import (
	"context"

	"go.lsp.dev/protocol"
)

// The notifications that keep the workspace as the editor has it. Documents that are no files are ignored.

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	if document := params.TextDocument; document.URI.IsFile() {
		s.libraries.forgetFailures()
		s.put(&buffer{uri: document.URI, path: document.URI.FsPath(), version: document.Version, text: newText(document.Text)})
	}
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	open := s.workspace.opened(params.TextDocument.URI)
	if open == nil {
		return nil
	}
	changed := *open
	changed.version, changed.unsaved = params.TextDocument.Version, true
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			changed.text = newText(change.Text)
		case *protocol.TextDocumentContentChangePartial:
			changed.text = changed.text.edited(protocol.TextEdit{Range: change.Range, NewText: change.Text})
		}
	}
	s.put(&changed)
	return nil
}

// DidSave checks everything again. It is the one cue that all editors give, so it also catches up with
// changes on the disk that an editor does not report.
func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	if open := s.workspace.opened(params.TextDocument.URI); open != nil {
		saved := *open
		saved.unsaved = false
		s.workspace = s.workspace.with(&saved)
	}
	s.libraries.forgetFailures()
	s.publisher.refresh(s.workspace, everything)
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	if open := s.workspace.opened(params.TextDocument.URI); open != nil {
		s.workspace = s.workspace.without(open)
		s.publisher.refresh(s.workspace, realPath(open.path))
	}
	return nil
}

func (s *server) DidChangeWatchedFiles(_ context.Context, params *protocol.DidChangeWatchedFilesParams) error {
	var paths []string
	for _, change := range params.Changes {
		if change.URI.IsFile() {
			paths = append(paths, realPath(change.URI.FsPath()))
		}
	}
	s.publisher.refresh(s.workspace, paths...)
	return nil
}

func (s *server) put(open *buffer) {
	s.workspace = s.workspace.with(open)
	s.publisher.refresh(s.workspace, realPath(open.path))
}
