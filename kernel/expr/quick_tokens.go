package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// With no more tokens than this, an expression cannot pass the limit on nesting.
const maxQuickTokens = value.MaxDepth - 1

// tokenize splits source for the quick parser. It returns nil for text with escapes, and for a source
// that is long or is not UTF-8.
func tokenize(source string) []string {
	if !utf8.ValidString(source) {
		return nil
	}
	tokens := make([]string, 0, 8)
	for {
		source = strings.TrimLeft(source, " \t\r\n")
		if source == "" {
			return tokens
		}
		length := tokenLength(source)
		if length == 0 || len(tokens) == maxQuickTokens {
			return nil
		}
		tokens, source = append(tokens, source[:length]), source[length:]
	}
}

func tokenLength(source string) int {
	switch first := source[0]; {
	case isDigit(first):
		length := span(source, isDigit)
		if rest := source[length:]; len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
			length += 1 + span(rest[1:], isDigit)
		}
		if span(source[length:], isNamePart) > 0 {
			return 0
		}
		return length
	case isNamePart(first):
		return span(source, isNamePart)
	case first == '\'' || first == '"':
		text, _, closed := strings.Cut(source[1:], source[:1])
		if !closed || strings.ContainsAny(text, "\\\r\n") {
			return 0
		}
		return len(text) + 2
	}
	switch source[:min(2, len(source))] {
	case "==", "!=", "<=", ">=", "&&", "||":
		return 2
	}
	return 1
}

func span(text string, belongs func(byte) bool) (length int) {
	for length < len(text) && belongs(text[length]) {
		length++
	}
	return length
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNamePart(c byte) bool {
	return c == '_' || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || isDigit(c)
}

func isPlainName(name string) bool {
	switch name {
	case "", "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if",
		"import", "let", "loop", "package", "namespace", "return", "var", "void", "while":
		return false
	}
	return !isDigit(name[0]) && span(name, isNamePart) == len(name)
}
