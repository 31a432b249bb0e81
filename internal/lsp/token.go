package lsp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// The compiler knows where each node starts. This file finds where one ends in the text.

// token is how a scalar is written.
type token struct {
	// The tag and the anchor lie between start and body.
	start, body, end int
	anchor           string
	// style is the quote, the bracket, | or > that the body starts with, and 0 for a plain scalar.
	style byte
}

var (
	properties   = lazy.Regexp(`^(?:(?:![^\s,\]}]*|(&[^\s,\]}]+))[ \t]*)*`)
	doubleQuoted = regexp.MustCompile(`^"(?s:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	plainEnd     = regexp.MustCompile(`:(?:\s|$)|\s#`)
	flowPlainEnd = regexp.MustCompile(`:(?:\s|$)|\s#|[,\]}]`)
)

// tokenAt reads the node that starts at an offset. Of a plain scalar, a flow collection or a quote that is
// never closed, it takes only the first line.
func tokenAt(content string, start int) token {
	line := content[start:lineEnd(content, start)]
	match := properties().FindStringSubmatch(line)
	t := token{start: start, body: start + len(match[0]), anchor: match[1]}
	line = line[len(match[0]):]
	if line != "" && strings.IndexByte(`"'|>[{`, line[0]) >= 0 {
		t.style = line[0]
	}
	length := len(line)
	switch t.style {
	case '"', '\'':
		if quoted := map[byte]*regexp.Regexp{'"': doubleQuoted, '\'': singleQuoted}[t.style].FindString(content[t.body:]); quoted != "" {
			length = len(quoted)
		}
	case '|', '>':
		length = blockLength(content, t.body)
	case 0:
		ends := plainEnd
		if closersOf(content[lineStart(content, start):start]) != "" {
			ends = flowPlainEnd
		}
		if found := ends.FindStringIndex(line); found != nil {
			length = found[0]
		}
	}
	t.end = start + len(strings.TrimRight(content[start:t.body+length], " \t\r\n"))
	t.body = min(t.body, t.end)
	return t
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// blockLength measures a block scalar: its header, and the lines that are indented like its first.
func blockLength(content string, header int) int {
	end, least := lineEnd(content, header), indentOf(content[lineStart(content, header):])+1
	isFirst := true
	for line := range strings.Lines(content[end:]) {
		if strings.TrimSpace(line) != "" {
			if indentOf(line) < least {
				break
			}
			if isFirst {
				least, isFirst = indentOf(line), false
			}
		}
		end += len(line)
	}
	return end - header
}

// subjectEnd returns the end of what to underline for a problem at an offset: the scalar there, or the key
// together with a value that is a short scalar.
func subjectEnd(content string, start int) int {
	first := tokenAt(content, start)
	rest := content[first.end:lineEnd(content, first.end)]
	afterColon, isKey := strings.CutPrefix(rest, ":")
	if !isKey {
		return max(first.end, min(start+1, lineEnd(content, start)))
	}
	value := tokenAt(content, first.end+1+indentOf(afterColon))
	if value.end == value.start || value.end > first.end+len(rest) || strings.IndexByte("[{", value.style) >= 0 || content[value.start] == '#' {
		return first.end
	}
	return value.end
}

// closersOf returns the quote and the brackets that the start of a line leaves open, as they would be closed.
func closersOf(line string) string {
	var open []byte
	// atStart is set where a node may begin. Elsewhere a quote or a bracket is part of a plain scalar.
	atStart := true
	for i := 0; i < len(line); i++ {
		c, inFlow, endsWord := line[i], len(open) > 0, i+1 == len(line) || line[i+1] == ' '
		switch {
		case c == ' ':
		case c == '#' && (i == 0 || line[i-1] == ' '):
			i = len(line)
		case atStart && (c == '"' || c == '\''):
			quoted := map[byte]*regexp.Regexp{'"': doubleQuoted, '\'': singleQuoted}[c].FindString(line[i:])
			if quoted == "" {
				open, i = append(open, c), len(line)
			}
			i, atStart = i+len(quoted)-1, false
		case atStart && (c == '!' || c == '&'):
			i += len(properties().FindString(line[i:])) - 1
		case atStart && (c == '[' || c == '{'):
			open = append(open, map[byte]byte{'[': ']', '{': '}'}[c])
		case inFlow && (c == ']' || c == '}'):
			open, atStart = open[:len(open)-1], false
		default:
			atStart = c == ':' && endsWord || c == '-' && endsWord && atStart || c == ',' && inFlow
		}
	}
	slices.Reverse(open)
	return string(open)
}
