package assert

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

type expectedDiagnostic struct {
	Code, Message string
	Fix           *string
}

func (e expectedDiagnostic) matches(d fault.Diagnostic) bool {
	return (e.Code == "" || e.Code == d.Code) && strings.Contains(d.Message, e.Message) &&
		(e.Fix == nil || d.Fix != "" && strings.Contains(d.Fix, *e.Fix))
}

func (e expectedDiagnostic) String() string {
	text := cmp.Or(e.Code, "*")
	if e.Message != "" {
		text += fmt.Sprintf(" containing %q", e.Message)
	}
	if e.Fix != nil {
		text += fmt.Sprintf(" with the fix %q", *e.Fix)
	}
	return text
}

type manifestConfig struct {
	Source string
	Expect struct {
		Errors, Warnings []expectedDiagnostic
		LoadError        string
		runExpectation
	}
}

type manifestCheck struct {
	kernel.NoInit
	manifestConfig
	r *kernel.Resource
}

func newManifest(_ context.Context, r *kernel.Resource, config manifestConfig) (kernel.Instance, error) {
	return &manifestCheck{manifestConfig: config, r: r}, nil
}

func (m *manifestCheck) Run(ctx context.Context) error {
	source, err := m.r.File(m.Source)
	if err != nil {
		return err
	}
	compiled := m.r.Runtime().Compile(ctx, source, *m.r.Host())
	if err := expr.Spend(ctx, costOf(compiled), 0); err != nil {
		return err
	}
	reported := compiled.Diagnostics
	v := newVerdict(m.r, "Manifest")
	if m.Expect.LoadError != "" {
		m.checkLoadError(v, reported)
	} else {
		m.checkDiagnostics(v, reported)
	}
	if err := m.checkRun(ctx, v, compiled); err != nil {
		return err
	}
	if v.failures != nil {
		for _, d := range reported {
			fmt.Fprintf(&v.lines, "    reported: %s\n", d)
		}
	}
	return v.announce()
}

// costOf estimates the work that compiling took from the size of the files, at a unit for each byte.
func costOf(compiled *program.Program) (work int64) {
	for _, source := range compiled.Sources {
		if info, err := fs.Stat(source.Bundle.Files, source.Path); err == nil {
			work += info.Size()
		}
	}
	return work
}

func (m *manifestCheck) checkLoadError(v *verdict, reported fault.Diagnostics) {
	for _, d := range reported {
		if program.IsLoadFailure(d.Code) && strings.Contains(d.Message, m.Expect.LoadError) {
			v.pass("load error: %s", d.Message)
			return
		}
	}
	v.fail("expected load error containing %q", m.Expect.LoadError)
}

func (m *manifestCheck) checkDiagnostics(v *verdict, reported fault.Diagnostics) {
	errs := reported.Errors()
	if len(errs) == 0 && len(m.Expect.Errors) == 0 {
		v.pass("no errors")
	}
	for _, d := range errs {
		// What could not be loaded was not checked, so other errors prove little.
		expected := slices.ContainsFunc(m.Expect.Errors, func(e expectedDiagnostic) bool { return e.matches(d) })
		if len(m.Expect.Errors) == 0 || program.IsLoadFailure(d.Code) && !expected {
			v.fail("unexpected error %s: %s", d.Code, d.Message)
		}
	}
	expect(v, "error", m.Expect.Errors, errs)
	expect(v, "warning", m.Expect.Warnings, reported.Warnings())
}

func expect(v *verdict, severity string, expected []expectedDiagnostic, reported fault.Diagnostics) {
	for _, e := range expected {
		if slices.ContainsFunc(reported, e.matches) {
			v.pass("%s %s", severity, e)
		} else {
			v.fail("expected %s %s: not found", severity, e)
		}
	}
}
