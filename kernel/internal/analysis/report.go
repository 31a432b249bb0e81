package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const (
	// maxFindings bounds the errors, and the warnings, of one program.
	maxFindings = 200
	maxListed   = 12

	undeclaredField = "CEL_UNDECLARED_FIELD"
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

// reporter adds diagnostics about one resource, kind or module. It is a small value, and methods such as
// enforcedIf and fixedBy return a changed copy, so a check can adjust it for a single report.
type reporter struct {
	*findings
	kind, name string
	// remote is set for a fetched library. What Telo lets pass there is not reported at all, because the
	// library's users could do nothing about it.
	remote bool
	// lenient is set where Telo does not make the check. A tolerable problem is then a warning.
	lenient bool
	// unused is set in the body of a kind that no resource has, where no mistake can cause a failure.
	unused bool
	fix    string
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
	report := c.reporterIn(kind.Module, kind.Node.Get("kind").Text(), kind.Name)
	report.unused = c.isUnused(kind)
	return report
}

// aboutOwnKind reports what Telo checks only in the root's definitions.
func (c *checker) aboutOwnKind(kind *program.Kind) reporter {
	return c.aboutKind(kind).enforcedIf(kind.Module == c.program.Root)
}

// about returns the reporter for a resource. enforced is the set of standings in which Telo makes the check
// too.
func (c *checker) about(s *subject, enforced standing) reporter {
	report := c.reporterIn(s.module(), s.kindName(), s.Name)
	report.unused = c.isUnused(s.Block.Definition)
	return report.enforcedIf(s.standing&enforced != 0)
}

// isUnused reports whether a kind, which may be nil, has a body that no boot can reach.
func (c *checker) isUnused(kind *program.Kind) bool {
	return kind != nil && kind.Body != nil && !c.usedBodies[kind.Body]
}

// enforcedIf makes the reporter lenient unless enforced is true.
func (r reporter) enforcedIf(enforced bool) reporter {
	r.lenient = r.lenient || !enforced
	return r
}

func (r reporter) fixedBy(replacement string) reporter {
	r.fix = replacement
	return r
}

// warn reports a problem whose code is that of a warning.
func (r reporter) warn(code string, at fault.Position, format string, args ...any) {
	r.enforcedIf(false).fail(code, at, format, args...)
}

// hasRoom reports whether fail would add a problem with this code.
func (r reporter) hasRoom(code string) bool {
	switch {
	case r.remote && r.lenient:
		return false
	case fault.Diagnostic{Code: code, Tolerated: r.lenient}.IsWarning():
		return r.warnings < maxFindings
	}
	return !r.full()
}

// fail reports a problem. Its code and the reporter's leniency decide whether it is an error or a warning.
func (r reporter) fail(code string, at fault.Position, format string, args ...any) {
	if r.unused && r.lenient && !(fault.Diagnostic{Code: code, Tolerated: true}).IsWarning() {
		code = program.UnusedKindInvalid
	}
	if !r.hasRoom(code) {
		return
	}
	problem := fault.Diagnostic{
		Code: code, Tolerated: r.lenient, Resource: r.name, At: at, Fix: r.fix,
		Message: r.kind + "/" + r.name + ": " + fmt.Sprintf(format, args...),
	}
	if problem.IsWarning() {
		r.warnings++
	} else {
		r.errors++
	}
	r.diagnostics = append(r.diagnostics, problem)
}

// problem reports a mistake in an expression. One that may run, and that Telo does not refuse, has a
// code of its own, which is that of a warning.
func (r reporter) problem(problem expr.Problem, at fault.Position, where string) {
	r = r.enforcedIf(!problem.Unseen)
	code := problem.Code
	if r.lenient && problem.MayRun {
		code = cmp.Or(map[string]string{expr.CodeUnknownField: undeclaredField, expr.CodeTypeError: "CEL_TYPE_DOUBTFUL"}[code], code)
	}
	r.fail(code, at, "%s%s", where, problem.Message)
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
