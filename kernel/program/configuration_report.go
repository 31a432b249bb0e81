package program

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	unusedDeclaration = "UNUSED_DECLARATION"
	caseUnreachable   = "BRANCH_CASE_UNREACHABLE"
	// maxAlternatives bounds the configurations that one message names.
	maxAlternatives = 4
)

// finding is a diagnostic, with the configurations that have it.
type finding struct {
	fault.Diagnostic
	in map[*compilation]bool
}

// findingKey identifies one mistake across configurations. It leaves out the start of the message, which
// names the instance that has the mistake, and so may differ between them.
type findingKey struct {
	code, problem string
	at            fault.Position
}

// mergeDiagnostics reports each problem once. If only some configurations have it, the message says which.
// A declaration counts as unused only if no configuration uses it.
func mergeDiagnostics(runs []*compilation) fault.Diagnostics {
	var findings []*finding
	known, broken := map[findingKey]*finding{}, map[fault.Position]bool{}
	for _, run := range runs {
		for _, d := range run.Diagnostics {
			key := findingKey{code: d.Code, problem: d.Message[strings.LastIndex(d.Message, "': ")+1:], at: d.At}
			if known[key] == nil {
				known[key] = &finding{Diagnostic: d, in: map[*compilation]bool{}}
				findings = append(findings, known[key])
			}
			known[key].in[run], broken[d.At] = true, broken[d.At] || !d.IsWarning()
		}
	}
	merged := unreachableBranches(runs)
	for _, f := range findings {
		everywhere := len(f.in) == len(runs)
		switch {
		case f.Code == UnusedKindInvalid && broken[f.At]:
		case f.Code == unusedDeclaration && slices.ContainsFunc(runs, func(run *compilation) bool { return run.isChosenBy(f.At) }):
		case (f.Code == unusedDeclaration || strings.HasSuffix(f.Code, "_UNEXERCISED")) && !everywhere:
		case everywhere:
			merged = append(merged, f.Diagnostic)
		default:
			f.Message += " (when " + f.condition(runs) + ")"
			merged = append(merged, f.Diagnostic)
		}
	}
	return merged
}

// isChosenBy reports whether the input that is declared at a position is read by a choice, or by a part of a
// kind's body that no instance has.
func (c *compilation) isChosenBy(at fault.Position) bool {
	return c.Root != nil && slices.ContainsFunc(slices.Concat(c.Root.Variables, c.Root.Secrets, c.Root.Ports), func(input *Input) bool {
		return input.At == at && c.compilers[c.Root].mentioned[[2]string{input.Section, input.Name}]
	})
}

// condition describes the configurations that have the finding. From the settings of each, it drops one
// after another for as long as all configurations that match the rest have the finding too.
func (f *finding) condition(runs []*compilation) string {
	var alternatives [][]Setting
	for _, run := range runs {
		if !f.in[run] || slices.ContainsFunc(alternatives, run.admits) {
			continue
		}
		settings := run.Settings
		for i := 0; i < len(settings); {
			fewer := slices.Delete(slices.Clone(settings), i, i+1)
			if slices.ContainsFunc(runs, func(other *compilation) bool { return !f.in[other] && other.admits(fewer) }) {
				i++
			} else {
				settings = fewer
			}
		}
		alternatives = append(alternatives, settings)
		if len(alternatives) > maxAlternatives {
			break
		}
	}
	parts := make([]string, len(alternatives))
	for i, settings := range alternatives {
		parts[i] = describe(settings)
	}
	if len(parts) > maxAlternatives {
		parts[maxAlternatives] = "…"
	}
	return strings.Join(parts, ", or ")
}

// admits reports whether the configuration is compatible with the settings: it assumes nothing that
// contradicts one.
func (c *compilation) admits(settings []Setting) bool {
	return !slices.ContainsFunc(settings, func(wanted Setting) bool {
		return slices.ContainsFunc(c.Settings, func(own Setting) bool {
			isAbsent := own.OfPresence && own.Value == false && !wanted.OfPresence && own.Section == wanted.Section && own.Name == wanted.Name
			return isAbsent || (own.isAbout(wanted) && own.index != wanted.index)
		})
	})
}

// unreachableBranches warns of the branches in the root's documents that no configuration takes.
func unreachableBranches(runs []*compilation) fault.Diagnostics {
	taken := map[fault.Position]bool{}
	for _, run := range runs {
		for at, isTaken := range run.branches {
			taken[at] = taken[at] || isTaken
		}
	}
	var warnings fault.Diagnostics
	for _, at := range slices.SortedFunc(maps.Keys(taken), func(a, b fault.Position) int { return cmp.Compare(a.String(), b.String()) }) {
		if !taken[at] {
			warnings.Errorf(caseUnreachable, "", at, "no configuration takes this branch, so it is neither checked nor used")
		}
	}
	return warnings
}
