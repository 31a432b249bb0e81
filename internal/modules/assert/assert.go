// Package assert holds the checks that test manifests are written with.
package assert

import (
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var definitions string

// Module is the module "assert".
var Module = kernel.Module{
	Name:     "assert",
	Versions: "<0.23.0",
	Manifest: definitions,
	Controllers: map[string]kernel.Controller{
		"Equals":        kernel.Stateless(equals),
		"Matches":       kernel.Stateless(matches),
		"Contains":      kernel.Stateless(contains),
		"Schema":        kernel.Configured(newSchema),
		"Events":        kernel.Configured(newEvents),
		"Manifest":      kernel.Configured(newManifest),
		"ModuleContext": kernel.Configured(newModuleContext),
	},
}

const assertionFailed = "ERR_ASSERTION_FAILED"

// verdict collects the checks of one assertion.
type verdict struct {
	r        *kernel.Resource
	kind     string
	lines    strings.Builder
	failures []string
}

func newVerdict(r *kernel.Resource, kind string) *verdict { return &verdict{r: r, kind: kind} }

func (v *verdict) pass(format string, args ...any) {
	fmt.Fprintf(&v.lines, "  ✓ %s\n", fmt.Sprintf(format, args...))
}

func (v *verdict) fail(format string, args ...any) {
	failure := fmt.Sprintf(format, args...)
	v.failures = append(v.failures, failure)
	fmt.Fprintf(&v.lines, "  ✗ %s\n", failure)
}

// announce prints the checks, to standard error if one failed, and then returns the failure.
func (v *verdict) announce() error {
	out, outcome := v.r.Host().Stdout, "passed"
	if v.failures != nil {
		out, outcome = v.r.Host().Stderr, "failed"
	}
	report := fmt.Sprintf("Assert.%s.%s: assertion %s\n%s", v.kind, v.r.Name(), outcome, v.lines.String())
	_, err := io.WriteString(out, v.r.Secrets().Text(report))
	if v.failures != nil {
		return fault.Throw(assertionFailed, "Assert.%s %q: %s", v.kind, v.r.Name(), strings.Join(v.failures, "; "))
	}
	return err
}

// show prints a value as JSON. Secrets are removed first, because JSON would escape them.
func (v *verdict) show(shown any) string {
	encoded, err := value.AppendJSON(nil, v.r.Secrets().Value(shown))
	if err != nil {
		return "<" + value.TypeName(shown) + ">"
	}
	return string(encoded)
}
