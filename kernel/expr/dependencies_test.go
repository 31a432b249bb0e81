package expr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

func spellPaths(paths [][]string) string {
	steps := strings.NewReplacer(expr.AnyMember, "*", expr.MemberKeys, "#", expr.Presence, "?")
	var spelled []string
	for _, path := range paths {
		spelled = append(spelled, steps.Replace(strings.Join(path, ".")))
	}
	slices.Sort(spelled)
	return strings.Join(slices.Compact(spelled), " ")
}

func TestDependenciesFollowAListIntoMacros(t *testing.T) {
	for source, want := range map[string]struct{ used, given, revealed string }{
		"a.b['c']":                          {"", "a.b.c", "a.b.c"},
		"a.map(x, x.name + b)":              {"a.# a.*.name b", "", "a.*.name b"},
		"a.filter(x, x.on)[0].name":         {"a.# a.*.on", "a.*.name", "a.*.name a.*.on"},
		"a.map(x, x.ports.map(x, x.n))":     {"a.# a.*.ports.# a.*.ports.*.n", "", "a.*.ports.*.n"},
		"a.map(x, x)":                       {"a.# a.*", "", "a.*"},
		"a[b].c":                            {"b", "a.*.c", "a.*.c b"},
		"a != null && has(a.b) ? a.b : c":   {"a.# a.?", "a.b c", "a.b c"},
		"cel.bind(x, a.b, x.c + size(x.d))": {"a.b.c a.b.d.#", "", "a.b.c"},
		"a.?b.orValue(c).d":                 {"", "a.b.d c.d", "a.b.d c.d"},
		"sha256(a.b) + string(c == d)":      {"a.b c d", "", ""},
	} {
		compiled, err := expr.Compile(source)
		require.NoError(t, err)
		used, given := compiled.Dependencies()
		assert.Equal(t, want.used, spellPaths(used), source)
		assert.Equal(t, want.given, spellPaths(given), source)
		assert.Equal(t, want.revealed, spellPaths(compiled.Reveals()), source)
	}
}
