package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// answer is what could stand at a position in an open file.
type answer struct {
	workspace *workspace
	open      *buffer
	origin    origin
	// The word at the cursor lies between start and end.
	start, cursor, end int
	symbols            []symbol
}

// ask lets later messages be handled while it compiles. It returns nil where the server has nothing to say.
func (s *server) ask(ctx context.Context, params protocol.TextDocumentPositionParams) *answer {
	w := s.workspace
	open := w.opened(params.TextDocument.URI)
	if open == nil {
		return nil
	}
	offset := open.text.offsetOf(params.Position)
	jsonrpc2.Async(ctx)

	d := w.draftAt(open, offset)
	if d == nil {
		return nil
	}
	c := d.cursor(ctx, s.Runtime, &lookup{libraries: s.libraries})
	if c == nil {
		return nil
	}
	written, symbols := c.symbols(s.builtins)
	// A word with escapes or line breaks in it is no name.
	if content := open.text.content; !strings.HasSuffix(content[:offset], written.before) || !strings.HasPrefix(content[offset:], written.after) {
		return nil
	}
	return &answer{
		workspace: w, open: open, origin: c.origin, symbols: symbols,
		start: offset - len(written.before), cursor: offset, end: offset + len(written.after),
	}
}

// written returns the symbol whose name stands at the cursor.
func (a *answer) written() (symbol, bool) {
	if a == nil {
		return symbol{}, false
	}
	name := a.open.text.content[a.start:a.end]
	if i := slices.IndexFunc(a.symbols, func(found symbol) bool { return found.name == name }); i >= 0 {
		return a.symbols[i], true
	}
	return symbol{}, false
}

func (s *server) Completion(ctx context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	a := s.ask(ctx, params.TextDocumentPositionParams)
	if a == nil {
		return list, nil
	}
	t := a.open.text
	hasColon := strings.HasPrefix(strings.TrimLeft(t.content[a.end:], " "), ":")
	inQuotes := strings.HasSuffix(t.content[:a.start], `"`) || strings.HasSuffix(t.content[:a.start], "'")
	for i, found := range a.symbols {
		if found.unfit {
			continue
		}
		insert := cmp.Or(found.insert, found.name)
		if hasColon || inQuotes {
			insert = found.name
		}
		item := protocol.CompletionItem{
			Label: found.name, Kind: found.kind, SortText: protocol.NewOptional(fmt.Sprintf("%05d", i)),
			TextEdit: &protocol.TextEdit{Range: t.rangeOf(a.start, a.end), NewText: insert},
		}
		if detail, _, _ := strings.Cut(found.detail, "\n"); detail != "" {
			item.Detail.Set(detail)
		}
		if found.about != "" {
			item.Documentation = markdown(found.about)
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func markdown(content string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: content}
}

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	a := s.ask(ctx, params.TextDocumentPositionParams)
	found, known := a.written()
	if !known || found.detail == "" && found.about == "" {
		return nil, nil
	}
	heading := found.name
	switch {
	case found.kind == protocol.CompletionItemKindFunction:
		heading = found.detail
	case found.detail != "":
		heading += ": " + found.detail
	}
	return &protocol.Hover{Contents: markdown(paragraphs("```\n"+heading+"\n```", found.about)), Range: new(a.open.text.rangeOf(a.start, a.end))}, nil
}

func (s *server) Definition(ctx context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	a := s.ask(ctx, params.TextDocumentPositionParams)
	found, _ := a.written()
	locations := protocol.LocationSlice{}
	for _, at := range found.declared {
		target, shown := a.origin.locate(at)
		if !shown {
			continue
		}
		t := a.workspace.textOf(target.path)
		offset := t.offsetAt(target.at)
		// The compiler has seen the mark, which moved the rest of its line.
		if t == a.open.text && offset > a.cursor && lineStart(t.content, offset) <= a.cursor {
			target.at.Column -= len(mark)
			offset = t.offsetAt(target.at)
		}
		locations = append(locations, protocol.Location{URI: a.workspace.uriOf(target.path), Range: t.rangeOf(offset, offset)})
	}
	return locations, nil
}

// CodeAction offers the fixes for the problems on the lines of a range. It checks again, because the
// diagnostics that the editor shows may be of an older text.
func (s *server) CodeAction(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	actions, w := []protocol.CommandOrCodeAction{}, s.workspace
	open, only := w.opened(params.TextDocument.URI), params.Context.Only
	if open == nil || len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, nil
	}
	jsonrpc2.Async(ctx)
	entry := w.entryOf(open)
	if entry == "" {
		return actions, nil
	}
	r := s.publisher.checker.check(ctx, w, entry)
	defer r.validators.Close()
	fixer := newFixer(open.text)
	for _, found := range r.findings {
		if w.uriOf(found.path) != open.uri {
			continue
		}
		diagnostic := found.diagnostic(open.text)
		if diagnostic.Range.End.Line < params.Range.Start.Line || diagnostic.Range.Start.Line > params.Range.End.Line {
			continue
		}
		if mend, exists := fixer.fix(found); exists {
			edit := protocol.TextEdit{Range: open.text.rangeOf(mend.start, mend.end), NewText: mend.replacement}
			actions = append(actions, &protocol.CodeAction{
				Title: mend.title(), Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(true),
				Diagnostics: []protocol.Diagnostic{diagnostic},
				Edit:        &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{open.uri: {edit}}},
			})
		}
	}
	return actions, nil
}
