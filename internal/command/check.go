package command

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/testrun"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// findings is the result of a check. Its JSON has the shape of Telo's.
type findings struct {
	OK          bool      `json:"ok"`
	ErrorCount  int       `json:"errorCount"`
	WarnCount   int       `json:"warnCount"`
	Diagnostics []finding `json:"diagnostics"`
}

type finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Code     string `json:"code"`
	Message  string `json:"message"`
	Resource string `json:"resource,omitempty"`
	Path     string `json:"path,omitempty"`
	Fix      fix    `json:"fix,omitzero"`

	at fault.Position
	// source is the line to quote, and caret the column to point at in it.
	source string
	caret  int
}

type fix struct {
	Replacement string `json:"replacement"`
}

func newCheckCommand(s *session) *cobra.Command {
	var strict bool
	command := &cobra.Command{
		Use: "check PATH...", Short: "Report every problem, and run nothing",
		Long: "Report every problem of the manifests at once, and run nothing. Warnings alone leave the status 0.\n\n" + aboutPaths,
		Example: `  telo check ./app
  telo check --strict -o json ./app ./libs/billing
  kubectl kustomize . | telo check -`,
		Args: somePaths, ValidArgsFunction: completeManifests,
		RunE: interruptibly(func(ctx context.Context, paths []string) error { return s.check(ctx, paths, strict) }),
	}
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

func (s *session) check(ctx context.Context, paths []string, strict bool) error {
	with := s.newCompiler()
	defer s.reportCache(with.validators)
	var applications []application
	for _, path := range paths {
		applications = append(applications, s.load(ctx, path, with)...)
	}
	found := findingsOf(applications...)
	if strict && found.WarnCount > 0 {
		found.OK = false
	}
	if s.output == jsonFormat {
		if err := writeJSON(s.stdout.out, found); err != nil {
			return err
		}
	} else {
		s.stdout.findings(found)
	}
	if !found.OK {
		return errReported
	}
	return nil
}

func writeJSON[T findings | packedObject | testrun.Report | []string](out io.Writer, document T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// findingsOf reports a problem once, even if several of the applications import it.
func findingsOf(applications ...application) findings {
	found, seen := findings{Diagnostics: []finding{}}, map[finding]bool{}
	for _, a := range applications {
		owners := ownersIn(a.Program)
		for _, d := range a.Diagnostics {
			f := newFinding(d, a.place(d.At))
			f.Resource, f.Path = owners.describe(d)
			if seen[f] {
				continue
			}
			seen[f], found.Diagnostics = true, append(found.Diagnostics, f)
			if d.IsWarning() {
				found.WarnCount++
			} else {
				found.ErrorCount++
			}
		}
	}
	found.OK = found.ErrorCount == 0
	return found
}

func newFinding(d fault.Diagnostic, at fault.Position) finding {
	f := finding{
		File: at.File, Line: max(at.Line, 1), Column: max(at.Column, 1), Severity: severityError,
		Code: d.Code, Message: d.Message, Fix: fix{d.Fix}, at: at, source: d.SourceLine, caret: d.At.Column,
	}
	if d.IsWarning() {
		f.Severity = severityWarning
	}
	return f
}

// owners holds a program's resources by name.
type owners map[string][]*program.Resource

func ownersIn(compiled *program.Program) owners {
	found := owners{}
	if len(compiled.Diagnostics) == 0 {
		return found
	}
	for _, module := range compiled.Modules {
		for _, resource := range append(slices.Collect(module.Resources()), module.Document) {
			found[resource.Name] = append(found[resource.Name], resource)
		}
	}
	return found
}

// describe returns the resource of a diagnostic as Kind/name, and the path to its place in there.
func (o owners) describe(d fault.Diagnostic) (resource, path string) {
	for _, candidate := range o[d.Resource] {
		if keys, found := pathTo(candidate.Node, d.At); found {
			return candidate.KindName + "/" + candidate.Name, program.DottedPath(keys)
		}
	}
	return d.Resource, ""
}

func pathTo(node *manifest.Node, at fault.Position) ([]string, bool) {
	for _, field := range node.Entries() {
		if rest, found := pathTo(field.Value, at); found || field.At == at {
			return append([]string{field.Key}, rest...), true
		}
	}
	for i, item := range node.Elements() {
		if rest, found := pathTo(item, at); found {
			return append([]string{strconv.Itoa(i)}, rest...), true
		}
	}
	return nil, node != nil && node.At == at
}
