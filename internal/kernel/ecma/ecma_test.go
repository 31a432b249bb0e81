package ecma

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestMatchesAsJavaScriptDoes(t *testing.T) {
	for _, c := range []struct {
		pattern, flags, text string
		want                 bool
	}{
		{`^[a-z]+$`, "u", "ab", true},
		{`^[a-z]+$`, "u", "ab\n", false},
		{`^(?=a)[a-z]+$`, "u", "ab\n", false},
		{`^(?=.*\d).{4,}$`, "u", "abc1", true},
		{`^(?=.*\d).{4,}$`, "u", "abcd", false},
		{`^\p{L}+$`, "u", "żółw", true},
		{`^\s$`, "u", "\u00a0", true},
		{`^\d$`, "u", "٣", false},
		{`^.$`, "u", "😀", true},
		{`^.$`, "", "\r", false},
		{`^.$`, "s", "\n", true},
		{`^b$`, "m", "a\nb\nc", true},
		{`ABC`, "gi", "xabc", true},
		{`b`, "y", "ab", false},
		{`a|b`, "y", "ba", true},
		{`^(a)\1$`, "", "aa", true},
		{`^(?<x>a)\k<x>$`, "", "ab", false},
		{`^[^]$`, "", "\n", true},
		{`[]a]`, "", "a", false},
		{`^[[:alpha:]]$`, "", "b", false},
	} {
		compiled, err := Compile(c.pattern, c.flags)
		require.NoError(t, err, c.pattern)
		got, err := compiled.MatchString(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, "/%s/%s on %q", c.pattern, c.flags, c.text)
	}
}

func TestRefusesBadPatternsAndFlags(t *testing.T) {
	for _, c := range [][2]string{{`(`, ""}, {`a)(b`, "y"}, {`\_`, "u"}, {`a`, "x"}, {`a`, "ii"}, {strings.Repeat("a", 1<<20), ""}, {strings.Repeat("()", 300), ""}} {
		_, err := Compile(c[0], c[1])
		assert.Error(t, err, "%.20q", c)
	}
}

func TestRunawayMatchEndsWithoutQuotingTheText(t *testing.T) {
	compiled, err := Compile(`^(?=a)(a|aa|a?a)+\1$`, "")
	require.NoError(t, err)
	_, err = compiled.MatchString(strings.Repeat("a", 200) + "secret")
	require.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	assert.NotContains(t, err.Error(), "secret")
}

func TestBothEnginesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(pieces []string, most int) string {
		var out strings.Builder
		for range random.IntN(most + 1) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	syntax := strings.Fields(`a b ż 1 . ^ $ * + ? | ( ) (?: [ [^ ] - {2} {0,1} \d \w \W \s \S \n \. \- [a-z] [\s-] [^\s]`)
	letters := []string{"a", "b", "ż", "1", "-", ".", " ", "\n", "\r", "\u00a0", "\u2028", "]", "["}
	compared := 0
	for range 10_000 {
		pattern := join(syntax, 6)
		compiled, err := compileEngines(pattern, "")
		if err != nil || compiled.linear == nil {
			continue
		}
		for range 10 {
			text := join(letters, 4)
			want, err := compiled.backtracking.MatchString(text)
			require.NoError(t, err)
			require.Equal(t, want, compiled.linear.MatchString(text), "/%s/ on %q", pattern, text)
			compared++
		}
	}
	assert.Greater(t, compared, 10_000)
}
