package lsp

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/telo-operator/telo-operator/kernel/schema"
)

// everything stands for a change that may concern any file.
const everything = ""

// publisher keeps the editor's diagnostics up to date, in rounds on a goroutine of its own. A round checks the
// entries of the open files again if they have read something that has changed. The edits that arrive meanwhile
// make one next round, so a slow check never builds up a backlog, and a quick one needs no delay.
type publisher struct {
	checker *checker
	client  protocol.Client
	wake    chan struct{}
	fetches sync.WaitGroup

	mu        sync.Mutex
	workspace *workspace
	changed   []string

	// reports, by entry, and shown belong to the goroutine of the rounds.
	reports map[string]*report
	shown   map[uri.URI]protocol.PublishDiagnosticsParams
}

func newPublisher(options Options, libraries *libraries, client protocol.Client) *publisher {
	return &publisher{
		checker: &checker{Options: options, libraries: libraries, validators: schema.NewPool()},
		client:  client, wake: make(chan struct{}, 1),
	}
}

// refresh asks for a round after the files at some real paths have changed. A nil workspace means the last one.
func (p *publisher) refresh(w *workspace, paths ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workspace, p.changed = cmp.Or(w, p.workspace), append(p.changed, paths...)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) run(ctx context.Context) {
	defer p.fetches.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
			p.round(ctx)
		}
	}
}

func (p *publisher) round(ctx context.Context) {
	defer p.survive()
	p.mu.Lock()
	w, changed := p.workspace, p.changed
	p.changed = nil
	p.mu.Unlock()

	reports, versions := map[string]*report{}, map[uri.URI]int32{}
	for _, open := range w.buffers {
		entry := w.entryOf(open)
		if entry == "" {
			continue
		}
		versions[open.uri] = open.version
		if reports[entry] != nil {
			continue
		}
		last := p.reports[entry]
		if last != nil && !slices.Contains(changed, everything) && !slices.ContainsFunc(changed, last.dependsOn) {
			reports[entry] = last
			continue
		}
		reports[entry] = p.checker.check(ctx, w, entry)
		p.fetchMissing(ctx, w, reports[entry])
	}
	for entry, last := range p.reports {
		if reports[entry] != last {
			last.validators.Close()
		}
	}
	p.reports = reports
	p.publish(ctx, w, versions)
}

// survive is deferred on the publisher's goroutines.
func (p *publisher) survive() {
	if cause := recover(); cause != nil {
		_ = panicked(p.checker.Log, cause)
	}
}

// fetchMissing leaves out an address that is being typed: each of its prefixes may be a stranger's server.
func (p *publisher) fetchMissing(ctx context.Context, w *workspace, r *report) {
	for _, reference := range r.missing {
		address, _, _ := strings.Cut(reference, "#")
		if !w.isBeingTyped(address) && p.checker.libraries.claim(reference) {
			p.fetches.Go(func() {
				defer p.survive()
				p.checker.libraries.fetch(ctx, reference)
				p.refresh(nil, everything)
			})
		}
	}
}

// publish sends what differs from the last round. Each version of an open file of Telo's gets an answer.
func (p *publisher) publish(ctx context.Context, w *workspace, versions map[uri.URI]int32) {
	diagnostics := p.merge(w)
	current := map[uri.URI]protocol.PublishDiagnosticsParams{}
	for document, list := range diagnostics {
		current[document] = protocol.PublishDiagnosticsParams{URI: document, Diagnostics: list}
	}
	for document, version := range versions {
		list := append([]protocol.Diagnostic{}, diagnostics[document]...)
		current[document] = protocol.PublishDiagnosticsParams{URI: document, Version: protocol.NewOptional(version), Diagnostics: list}
	}
	// An editor that has hung up ends the session by itself, so a failure to send needs no handling.
	for _, document := range slices.Sorted(maps.Keys(p.shown)) {
		if _, kept := current[document]; !kept && len(p.shown[document].Diagnostics) > 0 {
			_ = p.client.PublishDiagnostics(ctx, &protocol.PublishDiagnosticsParams{URI: document, Diagnostics: []protocol.Diagnostic{}})
		}
	}
	for _, document := range slices.Sorted(maps.Keys(current)) {
		if params := current[document]; !reflect.DeepEqual(params, p.shown[document]) {
			_ = p.client.PublishDiagnostics(ctx, &params)
		}
	}
	p.shown = current
}

// merge shows a problem once, though several entries find it. If they differ in severity, it is an error.
func (p *publisher) merge(w *workspace) map[uri.URI][]protocol.Diagnostic {
	type file struct {
		uri  uri.URI
		text *text
	}
	files, merged := map[string]file{}, map[uri.URI][]protocol.Diagnostic{}
	for _, entry := range slices.Sorted(maps.Keys(p.reports)) {
		for _, found := range p.reports[entry].findings {
			in, known := files[found.path]
			if !known {
				in = file{uri: w.uriOf(found.path), text: w.textOf(found.path)}
				files[found.path] = in
			}
			next, list := found.diagnostic(in.text), merged[in.uri]
			i := slices.IndexFunc(list, func(d protocol.Diagnostic) bool { return d.Range == next.Range && d.Message == next.Message })
			if i < 0 {
				merged[in.uri] = append(list, next)
			} else if next.Severity < list[i].Severity {
				list[i] = next
			}
		}
	}
	return merged
}
