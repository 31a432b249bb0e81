package ecma

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	// linearSteps bounds the size of a program times the length of a text, since Go's engine has no deadline.
	linearSteps = 50_000_000
	// maxLinearSize bounds the memory of a program, in which counted repetitions are written out.
	maxLinearSize = 1000

	spaces         = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	notLineEnd     = `[^\n\r\x{2028}\x{2029}]`
	commonEscapes  = `dDwWfnrtv^$\.*+?()[]{}|/-`
	boundaryEscape = `bB`
)

// compileLinear returns the pattern on Go's engine and the longest text to give it, or nil if the
// pattern has anything that the two engines might read differently.
func compileLinear(pattern string) (*regexp.Regexp, int) {
	translated, ok := translate(pattern)
	if !ok {
		return nil, 0
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil || programSize(tree) > maxLinearSize {
		return nil, 0
	}
	linear, err := regexp.Compile(translated)
	if err != nil {
		return nil, 0
	}
	return linear, linearSteps / programSize(tree)
}

func programSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += programSize(sub)
	}
	return size * max(1, tree.Min, tree.Max)
}

func translate(pattern string) (string, bool) {
	var out strings.Builder
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest, piece := pattern[i:], pattern[i:i+1]
		switch {
		case piece == `\`:
			if piece = translateEscape(rest, inClass); piece == "" {
				return "", false
			}
			i++
		case inClass && piece == "[":
			piece = `\[`
		case inClass:
			inClass = piece != "]"
		case differs(rest):
			return "", false
		case piece == "[":
			inClass = true
		case piece == ".":
			piece = notLineEnd
		}
		out.WriteString(piece)
	}
	return out.String(), true
}

// differs reports whether rest starts with an empty class, a special group or a count with a leading zero.
func differs(rest string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
	return starts("[]") || starts("[^]") || starts("(?") && !starts("(?:") ||
		(starts("{0") || starts(",0")) && len(rest) > 2 && '0' <= rest[2] && rest[2] <= '9'
}

func translateEscape(rest string, inClass bool) string {
	switch {
	case len(rest) < 2:
		return ""
	case strings.Contains(commonEscapes, rest[1:2]), !inClass && strings.Contains(boundaryEscape, rest[1:2]):
		return rest[:2]
	case rest[1] == 's' && inClass:
		// A hyphen beside \s makes no range. Go refuses one before it, and this refuses one after.
		if strings.HasPrefix(rest[2:], "-") && !strings.HasPrefix(rest[2:], "-]") {
			return ""
		}
		return `\s` + spaces
	case rest[1] == 's':
		return "[" + spaces + "]"
	case rest[1] == 'S' && !inClass:
		return "[^" + spaces + "]"
	}
	return ""
}
