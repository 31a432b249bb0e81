package expr

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var everyday = []string{
	"request.body.lines[0].sku",
	"a.?b.orValue('') == \"é\" ? {'k': [1, 2.5, null], b: {}} : c ? [] : !has(d.e)",
	"a || b && c && d || e || f && g && h && i && j || true",
	"1 - 2 * 3 % 4 / (5 + 6) - 7 >= size(x) && (a == b) < c && k in m",
	"items.filter(i, i.n > 0).map(i, i.ok, i.n).all(n, n != 007) && now() < cel.bind(x, optional.of(1), x.value())",
}

func requireSameTree(t *testing.T, source string) (quick bool) {
	t.Helper()
	tree := parseQuickly(source)
	if tree == nil {
		return false
	}
	want, err := parseFully(source)
	require.NoError(t, err, source)
	require.Equal(t, want, tree, source)
	return true
}

func TestEverydayExpressionsAreParsedQuickly(t *testing.T) {
	for _, source := range everyday {
		require.True(t, requireSameTree(t, source), source)
	}
}

func TestTheQuickParserKeepsTheLimitOnNesting(t *testing.T) {
	for _, around := range [][2]string{{"(", ")"}, {"[", "]"}, {"", ".a"}, {"", "+a"}, {"", ".f()"}, {"f(", ")"}, {"a?b:", ""}} {
		for _, depth := range []int{63, 85, 127, 128, 255, 257} {
			requireSameTree(t, strings.Repeat(around[0], depth)+"a"+strings.Repeat(around[1], depth))
		}
	}
}

func TestTheQuickParserAgreesOnMutations(t *testing.T) {
	pieces := strings.Fields(`( ) [ ] { } . , : ? ! - + / // < == = & in as has map _in_ 1 1u 1. .5 1e3 0x1 9223372036854775808 '' ''' r b \ é`)
	pieces = append(pieces, "", "", " ", "\n", "`")
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		source := everyday[random.IntN(len(everyday))]
		for range 1 + random.IntN(2) {
			at := random.IntN(len(source))
			source = source[:at] + pieces[random.IntN(len(pieces))] + source[min(len(source), at+random.IntN(3)):]
		}
		if requireSameTree(t, source) {
			accepted++
		}
	}
	require.Greater(t, accepted, 1000)
}

func FuzzQuickParser(f *testing.F) {
	for _, source := range everyday {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { requireSameTree(t, source) })
}
