package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// application is what a PATH holds, compiled.
type application struct {
	*program.Program
	// given is the file that the PATH names, if it could be reached.
	given manifest.Source
	// object is set if the manifests lie inside a TeloApplication.
	object *objectfile.Object
}

// place returns where a position of the program is in the files that the user has.
func (a application) place(at fault.Position) fault.Position {
	if a.object == nil {
		return at
	}
	return a.object.Place(at)
}

// load compiles the manifest at a PATH, or each TeloApplication in it. Whatever goes wrong is in the
// diagnostics of the result, which is never empty.
func (s *session) load(ctx context.Context, path string, with compiler) []application {
	given, err := s.source(ctx, path, with)
	if err != nil {
		return []application{unloadable(given, err, fault.Position{File: path})}
	}
	compiled := s.runtime.Compile(ctx, given, with.host())
	var applications []application
	if compiled.Root == nil {
		for o, err := range objectfile.In(given) {
			if err != nil {
				applications = append(applications, unloadable(given, err, fault.Position{}))
			} else {
				applications = append(applications, application{Program: s.runtime.Compile(ctx, o.Entry, with.host()), given: given, object: o})
			}
		}
	}
	if applications == nil {
		return []application{{Program: compiled, given: given}}
	}
	return applications
}

// loadOne compiles the one application that the command is about, and shows why if that fails.
func (s *session) loadOne(ctx context.Context, path string, with compiler, showWarnings bool) (application, error) {
	return s.theOne(path, s.load(ctx, path, with), showWarnings)
}

func (s *session) theOne(path string, applications []application, showWarnings bool) (application, error) {
	a := applications[0]
	if len(applications) > 1 {
		return a, fmt.Errorf("%s holds %d applications, and this command takes one", path, len(applications))
	}
	found := findingsOf(a)
	if !found.OK || showWarnings && len(found.Diagnostics) > 0 {
		s.stderr.findings(found)
	}
	if !found.OK {
		return a, errReported
	}
	return a, nil
}

func (s *session) source(ctx context.Context, path string, with compiler) (manifest.Source, error) {
	switch {
	case path == "-":
		data, err := io.ReadAll(io.LimitReader(os.Stdin, manifest.MaxBytes+1))
		return manifest.Source{Bundle: &manifest.Bundle{Files: fstest.MapFS{"stdin": {Data: data}}}, Path: "stdin"}, err
	case strings.Contains(path, "://"):
		return with.fetcher.Fetch(ctx, path)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return manifest.Source{}, errors.New("no such file or folder" + fault.Hint(path, s.verbs))
	}
	given := local.Source(s.workDir, path)
	if with.files != nil {
		given.Bundle.Files = with.files
	}
	return given.Manifest(), nil
}

func unloadable(given manifest.Source, err error, at fault.Position) application {
	failure := fault.Locate(err, "", at)
	if failure.Code == fault.Internal {
		failure.Code = program.LoadFailed
	}
	problem := fault.Diagnostic{Code: failure.Code, Message: failure.Message, At: failure.At}
	return application{Program: &program.Program{Diagnostics: fault.Diagnostics{problem}}, given: given}
}
