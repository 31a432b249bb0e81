package expr

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// isMark reports whether a character can mean something in SQL, as a quote, a space or a bracket does.
func isMark(r rune) bool {
	return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:@+", r)
}

// isStrictPattern reports whether a pattern is anchored at both ends, and either admits no mark or only
// lists what it admits, as `^(id|name)( desc)?$` does.
func isStrictPattern(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || !isAnchored(parsed, syntax.OpBeginText) || !isAnchored(parsed, syntax.OpEndText) {
		return false
	}
	return admitsOnlyWords(parsed) || isListing(parsed)
}

func isAnchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch {
	case re.Op == syntax.OpConcat && anchor == syntax.OpEndText:
		return isAnchored(re.Sub[len(re.Sub)-1], anchor)
	case re.Op == syntax.OpConcat || re.Op == syntax.OpCapture:
		return isAnchored(re.Sub[0], anchor)
	case re.Op == syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(branch *syntax.Regexp) bool { return !isAnchored(branch, anchor) })
	}
	return re.Op == anchor
}

func admitsOnlyWords(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpLiteral:
		return !slices.ContainsFunc(re.Rune, isMark)
	case syntax.OpCharClass:
		return !hasMark(func(r rune) bool { return isInClass(re, r) })
	default:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !admitsOnlyWords(part) })
	}
}

// isListing reports whether a pattern repeats nothing, and spells out each mark that it admits.
func isListing(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return true
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return false
	case syntax.OpConcat, syntax.OpAlternate, syntax.OpCapture, syntax.OpQuest:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !isListing(part) })
	default:
		return admitsOnlyWords(re)
	}
}

// removesMarks reports whether a call of regexReplace leaves no mark in its text, as it does with
// `[^a-z]` for a pattern and nothing in its place.
func removesMarks(call *node) bool {
	replacement, isWritten := call.args[2].value.(string)
	re, err := syntax.Parse(as[string](call.args[1].value), syntax.Perl)
	if err != nil || !isWritten || call.args[1].op != opLiteral || call.args[2].op != opLiteral || strings.ContainsFunc(replacement, isMark) {
		return false
	}
	if re.Op == syntax.OpPlus {
		re = re.Sub[0]
	}
	return re.Op == syntax.OpCharClass && !hasMark(func(r rune) bool { return !isInClass(re, r) })
}

// hasMark reports whether a set of characters has a mark.
func hasMark(contains func(rune) bool) bool {
	for r := range rune(unicode.MaxASCII + 1) {
		if isMark(r) && contains(r) {
			return true
		}
	}
	return false
}

func isInClass(class *syntax.Regexp, r rune) bool {
	for bounds := range slices.Chunk(class.Rune, 2) {
		if bounds[0] <= r && r <= bounds[1] {
			return true
		}
	}
	return false
}
