package analysis

import (
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const (
	// maxFindings bounds the errors, and the warnings, of one program.
	maxFindings = 200
	maxListed   = 12
)

// findings collects the diagnostics, and knows what the compiler has reported already.
type findings struct {
	diagnostics      fault.Diagnostics
	errors, warnings int
	// brokenAt and broken hold the positions and the resources of the compiler's errors.
	brokenAt map[fault.Position]bool
	broken   map[string]bool
}

func newFindings(compiled fault.Diagnostics) findings {
	f := findings{brokenAt: map[fault.Position]bool{}, broken: map[string]bool{}}
	for _, problem := range compiled.Errors() {
		f.brokenAt[problem.At], f.broken[problem.Resource] = true, true
	}
	return f
}

func (f *findings) full() bool { return f.errors >= maxFindings }

// reporter adds the diagnostics of one document.
type reporter struct {
	*findings
	kind, name string
	// remote is set for a fetched library, whose warnings its users could do nothing about.
	remote bool
	// lenient turns errors into warnings.
	lenient bool
	fix     string
}

func (c *checker) reporterIn(module *program.Module, kind, name string) reporter {
	remote := module != c.program.Root && module.Source.Bundle.Origin != ""
	return reporter{findings: &c.findings, kind: kind, name: name, remote: remote}
}

// aboutModule reports on a module's own document. Telo checks only the root's.
func (c *checker) aboutModule(module *program.Module) reporter {
	return c.reporterIn(module, module.Document.KindName, module.Name).enforcedIf(module == c.program.Root)
}

// aboutKind reports what Telo checks in the definitions of every module.
func (c *checker) aboutKind(kind *program.Kind) reporter {
	return c.reporterIn(kind.Module, kind.Node.Get("kind").Text(), kind.Name)
}

// aboutOwnKind reports what Telo checks only in the root's definitions.
func (c *checker) aboutOwnKind(kind *program.Kind) reporter {
	return c.aboutKind(kind).enforcedIf(kind.Module == c.program.Root)
}

// about reports on a resource. Errors are warnings unless it has one of the given standings.
func (c *checker) about(s *subject, enforced standing) reporter {
	return c.reporterIn(s.module(), s.kindName(), s.Name).enforcedIf(s.standing&enforced != 0)
}

func (r reporter) enforcedIf(enforced bool) reporter {
	r.lenient = r.lenient || !enforced
	return r
}

func (r reporter) fixedBy(replacement string) reporter {
	r.fix = replacement
	return r
}

func (r reporter) warn(code string, at fault.Position, format string, args ...any) {
	r.enforcedIf(false).fail(code, at, format, args...)
}

// hasRoom reports whether fail would add anything.
func (r reporter) hasRoom() bool {
	if r.lenient {
		return !r.remote && r.warnings < maxFindings
	}
	return !r.full()
}

func (r reporter) fail(code string, at fault.Position, format string, args ...any) {
	switch {
	case !r.hasRoom():
		return
	case r.lenient:
		r.warnings++
	default:
		r.errors++
	}
	r.diagnostics = append(r.diagnostics, fault.Diagnostic{
		Code: code, Warning: r.lenient, Resource: r.name, At: at, Fix: r.fix,
		Message: r.kind + "/" + r.name + ": " + fmt.Sprintf(format, args...),
	})
}

// quoted lists names for a message, and leaves out all but the first few.
func quoted(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxListed:
		return quoted(names[:maxListed]) + ", …"
	}
	return "'" + strings.Join(names, "', '") + "'"
}

// trail joins the names on a path, and leaves out the middle of a long one.
func trail(names []string) string {
	if half := maxListed / 2; len(names) > maxListed {
		return trail(names[:half]) + " → … → " + trail(names[len(names)-half:])
	}
	return strings.Join(names, " → ")
}

// failUnknown reports a name that is not among the known ones, with the nearest as a hint and a fix.
func (r reporter) failUnknown(code string, at fault.Position, format, name string, known []string) {
	r.fixedBy(fault.Nearest(name, known)).fail(code, at, format+"%s", name, fault.Hint(name, known))
}
