package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Diagnostic is a problem that the compiler found before anything ran.
type Diagnostic struct {
	Code     string
	Message  string
	Resource string
	At       Position
	// Fix is text that would mend the problem, in place of what stands at the position.
	Fix string
	// SourceLine is the line of the manifest at the position.
	SourceLine string
	// Tolerated is set if Telo accepts the problem in this place. That makes it a warning if its code has
	// SeverityTolerable.
	Tolerated bool
	// Advice makes it a warning whatever its code is. It is for the codes that libraries choose, which are
	// not in the table of severities.
	Advice bool
}

// IsWarning reports whether the application may run despite the problem.
func (d Diagnostic) IsWarning() bool {
	severity := severities[d.Code]
	return d.Advice || severity == SeverityWarning || (severity == SeverityTolerable && d.Tolerated)
}

func (d Diagnostic) String() string {
	return Describe(&Error{Code: d.Code, Message: d.Message, Resource: d.Resource, At: d.At})
}

// Diagnostics collects every problem of one compilation.
type Diagnostics []Diagnostic

// Errorf adds a problem, which is an error unless its code is that of a warning.
func (ds *Diagnostics) Errorf(code, resource string, at Position, format string, args ...any) {
	*ds = append(*ds, Diagnostic{Code: code, Resource: resource, At: at, Message: fmt.Sprintf(format, args...)})
}

// Errors returns those that are not warnings.
func (ds Diagnostics) Errors() Diagnostics {
	return slices.DeleteFunc(slices.Clone(ds), Diagnostic.IsWarning)
}

// Warnings returns those that do not stop an application.
func (ds Diagnostics) Warnings() Diagnostics {
	return slices.DeleteFunc(slices.Clone(ds), func(d Diagnostic) bool { return !d.IsWarning() })
}

// Sorted returns the diagnostics in reading order, without repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	return slices.Compact(slices.SortedStableFunc(slices.Values(ds), func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line),
			cmp.Compare(a.At.Column, b.At.Column), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	}))
}

// Comparing every typo with every name of a huge manifest would take quadratic time.
const (
	maxCandidates = 1000
	maxNameLength = 100
)

// Nearest returns the candidate that name most likely misspells, or "".
func Nearest(name string, candidates []string) string {
	if len(name) > maxNameLength {
		return ""
	}
	nearest, least := "", max(2, len(name)/3)+1
	for _, candidate := range candidates[:min(len(candidates), maxCandidates)] {
		if candidate == name || len(candidate) > maxNameLength {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < min(least, len(name)) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Hint returns a spelling hint to end a message with, or "".
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean '%s'?", nearest)
	}
	return ""
}
