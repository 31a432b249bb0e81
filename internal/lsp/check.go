package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// checker does what `telo check` does, on a workspace. It is safe for concurrent use.
type checker struct {
	Options
	libraries *libraries
	// validators are shared by all reports that are not closed.
	validators *schema.Pool
}

// report is the outcome of checking one entry.
type report struct {
	findings []finding
	// read holds the real paths of the files and folders that the outcome depends on.
	read map[string]bool
	// missing are the libraries that have not been fetched.
	missing []string
	// validators keeps those that were compiled, for the next check. They never reach the disk, where each
	// keystroke in a schema would leave one.
	validators *schema.Cache
}

// finding is a diagnostic in a file of the editor.
type finding struct {
	fault.Diagnostic
	spot
	// origin and file tell where the compiler's own position is. file is zero if no fix can be made there.
	origin origin
	file   manifest.Source
}

func (c *checker) check(ctx context.Context, w *workspace, entry string) (r *report) {
	r = &report{read: map[string]bool{}, validators: schema.NewCache(schema.CacheOptions{Pool: c.validators})}
	whole := origin{path: entry}
	defer func() {
		if cause := recover(); cause != nil {
			r.findings = nil
			r.add(whole, fault.Diagnostic{Code: fault.Internal, Message: panicked(c.Log, cause).Error()}, nil)
		}
	}()
	fetcher := &lookup{libraries: c.libraries}
	defer func() { r.missing = fetcher.missing }()
	host, source := kernel.Host{Validators: r.validators, Fetcher: fetcher}, w.source(entry, r.read)

	compiled := c.Runtime.Compile(ctx, source, host)
	hasObjects := false
	if compiled.Root == nil {
		for object, err := range objectfile.In(source) {
			hasObjects = true
			if err != nil && !object.Incomplete {
				failure := fault.From(err)
				r.add(whole, fault.Diagnostic{Code: program.LoadFailed, Message: failure.Message, At: failure.At}, nil)
			} else if object.Files[object.Entry.Path] != nil {
				r.addObject(origin{path: entry, object: object}, c.Runtime.Compile(ctx, object.Entry, host))
			}
		}
	}
	if !hasObjects {
		r.addAll(whole, compiled)
	}
	return r
}

// addObject says nothing of an application that lacks files which the cluster will supply.
func (r *report) addObject(from origin, compiled *program.Program) {
	lacksFile := func(d fault.Diagnostic) bool {
		return program.IsLoadFailure(d.Code) && d.Code != manifest.ParseFailed || strings.HasSuffix(d.Code, "_NOT_FOUND")
	}
	if !from.object.Incomplete || !slices.ContainsFunc(compiled.Diagnostics, lacksFile) {
		r.addAll(from, compiled)
	}
}

func (r *report) addAll(from origin, compiled *program.Program) {
	for _, problem := range compiled.Diagnostics {
		r.add(from, problem, compiled.Sources)
	}
}

// add shows a problem that has no place in the editor where the application starts, and names its place.
func (r *report) add(from origin, problem fault.Diagnostic, sources []manifest.Source) {
	found := finding{Diagnostic: problem, origin: from}
	if at, shown := from.locate(problem.At); shown {
		found.spot = at
		if i := slices.IndexFunc(sources, func(s manifest.Source) bool { return s.String() == problem.At.File }); i >= 0 {
			found.file = sources[i]
		}
	} else {
		found.spot = spot{path: from.path}
		if from.object != nil {
			found.spot = from.startOf(problem.At.File)
		}
		if problem.At.File != "" {
			found.Message = problem.At.String() + ": " + found.Message
		}
	}
	r.findings = append(r.findings, found)
}

// startOf returns where the text of one of an object's files begins, or else that of its manifest.
func (o origin) startOf(file string) spot {
	if start, shown := o.locate(fault.Position{File: file}); shown {
		return start
	}
	start, _ := o.locate(fault.Position{File: o.object.Entry.String()})
	return start
}

// dependsOn reports whether a change of the file at a real path may change the outcome. A pattern depends on
// the folders that it has searched, and a folder that is moved is one change.
func (r *report) dependsOn(path string) bool {
	if r.read[path] || r.read[filepath.Dir(path)] {
		return true
	}
	for read := range r.read {
		if strings.HasPrefix(read, path+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// diagnostic renders the finding, given the text of its file.
func (f finding) diagnostic(t *text) protocol.Diagnostic {
	severity := protocol.DiagnosticSeverityError
	switch {
	case f.Code == notFetched:
		severity = protocol.DiagnosticSeverityInformation
	case f.IsWarning():
		severity = protocol.DiagnosticSeverityWarning
	}
	start := t.offsetAt(f.at)
	return protocol.Diagnostic{
		Range: t.rangeOf(start, subjectEnd(t.content, start)), Severity: severity,
		Code: protocol.String(f.Code), Source: protocol.NewOptional("telo"), Message: protocol.String(f.Message),
	}
}
