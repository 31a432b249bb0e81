package lsp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// mark is written into the text at the cursor. It is a valid part of a key, a tag, a scalar and a CEL name, so
// the parsers carry it along, through quotes, escapes and folded lines, and through a TeloApplication.
const mark = "zzTeloCursorzz"

// maxMendedBytes bounds the text that is parsed in the search for broken lines.
const maxMendedBytes = 512 << 10

// mender makes YAML parse that is being typed. It never adds or removes a line, so positions stay true.
type mender struct{ allowance int }

func newMender() *mender { return &mender{allowance: maxMendedBytes} }

// splitDocuments cuts a file before each `---`.
func splitDocuments(content string) []string {
	var documents []string
	start, offset := 0, 0
	for line := range strings.Lines(content) {
		if rest, found := strings.CutPrefix(line, "---"); found && offset > 0 && (rest == "" || strings.IndexByte(" \t\r\n", rest[0]) >= 0) {
			documents, start = append(documents, content[start:offset]), offset
		}
		offset += len(line)
	}
	return append(documents, content[start:])
}

// blank keeps only the line breaks of a text.
func blank(content string) string {
	return strings.Map(func(r rune) rune {
		if isYAMLBreak(r) {
			return r
		}
		return -1
	}, content)
}

// parse returns the node of a document, which is nil for an empty one. If it does not parse, it returns the line
// at which the parser gave up, and otherwise 0.
func parse(file, document string) (node *manifest.Node, failedAt int) {
	nodes, err := new(manifest.Parser).Parse(file, []byte(document))
	switch {
	case err != nil:
		return nil, max(fault.From(err).At.Line, 1)
	case len(nodes) == 0:
		return nil, 0
	}
	return nodes[0], 0
}

// salvageAll returns a file without the lines that do not parse.
func (m *mender) salvageAll(content string) string {
	documents := splitDocuments(content)
	for i, document := range documents {
		documents[i], _ = m.salvage(document)
	}
	return strings.Join(documents, "")
}

// salvage blanks the lines of a document that keep it from parsing, but not the cursor's. The parser notices a
// mistake at its line or later, so the search goes back from there. It takes a line that mends the document,
// or else the nearest that looks unfinished, or else the one that lets the parser get furthest. If nothing
// helps, all is blank.
func (m *mender) salvage(document string) (string, *manifest.Node) {
	node, failedAt := parse("", document)
	if failedAt == 0 {
		return document, node
	}
	lines := slices.Collect(strings.Lines(document))
	for {
		best, furthest, isSuspect := -1, failedAt, false
		for i := min(failedAt, len(lines)) - 1; i >= 0 && m.allowance > 0; i-- {
			if strings.TrimSpace(lines[i]) == "" || strings.Contains(lines[i], mark) {
				continue
			}
			tried := strings.Join(lines[:i], "") + blank(lines[i]) + strings.Join(lines[i+1:], "")
			m.allowance -= len(tried)
			node, at := parse("", tried)
			if at == 0 {
				return tried, node
			}
			if unfinished := at >= failedAt && looksUnfinished(lines[i]); !isSuspect && (unfinished || at > furthest) {
				best, furthest, isSuspect = i, at, unfinished
			}
		}
		if best < 0 {
			return blank(document), nil
		}
		lines[best], failedAt = blank(lines[best]), furthest
	}
}

func looksUnfinished(line string) bool {
	return closersOf(line) != "" || !strings.ContainsAny(line, ":-#")
}

var (
	// loneWord matches a line that holds nothing but the word at the cursor, after any dashes.
	loneWord = lazy.Regexp(`^(\x{feff}?\s*(?:- +)*[\w$-]*` + mark + `[\w$-]*)(\s*|\s+#.*)$`)
	// upToWord matches a line up to the end of the word at the cursor.
	upToWord = lazy.Regexp(`^.*?` + mark + `[\w.-]*`)
)

// finish makes the document with the mark parse, by finishing the cursor's line. It returns "" if it cannot.
func (m *mender) finish(document string) string {
	at := strings.Index(document, mark)
	start, end := lineStart(document, at), lineEnd(document, at)
	line, typed := document[start:end], upToWord().FindString(document[start:end])
	endings := []string{line, line + closersOf(line), typed + " " + line[len(typed):], typed + closersOf(typed)}
	// A lone word is a key that is being typed, unless it lies inside a text.
	asKey := loneWord().ReplaceAllString(line, "${1}:${2}")
	if asKey != line {
		endings = append([]string{asKey}, endings...)
	}
	asIs := func(tried string) (string, *manifest.Node) {
		node, _ := parse("", tried)
		return tried, node
	}
	// The last resort is to do without all that follows the cursor.
	for _, after := range []string{document[end:], blank(document[end:])} {
		for _, mend := range []func(string) (string, *manifest.Node){asIs, m.salvage} {
			for _, ending := range slices.Compact(slices.Clone(endings)) {
				mended, node := mend(document[:start] + ending + after)
				path := pathToMark(node)
				if node != nil && (asKey == line || ending != asKey || path != nil && strings.Contains(path[len(path)-1].Key, mark)) {
					return mended
				}
			}
		}
	}
	return ""
}

// pathToMark returns the document and the fields down to the one whose key, tag or text holds the mark, or nil.
func pathToMark(document *manifest.Node) []manifest.Field {
	if document == nil {
		return nil
	}
	var find func(field manifest.Field) []manifest.Field
	find = func(field manifest.Field) []manifest.Field {
		node := field.Value
		if written, _ := node.Scalar.(string); strings.Contains(field.Key, mark) || strings.Contains(node.Tag, mark) || strings.Contains(written, mark) {
			return []manifest.Field{field}
		}
		for _, member := range membersOf(node) {
			if rest := find(member); rest != nil {
				return append([]manifest.Field{field}, rest...)
			}
		}
		return nil
	}
	return find(manifest.Field{At: document.At, Value: document})
}

// membersOf returns the fields of a map, or the items of a list under their indexes.
func membersOf(node *manifest.Node) []manifest.Field {
	if node.Shape != manifest.List {
		return node.Fields
	}
	members := make([]manifest.Field, len(node.Items))
	for i, item := range node.Items {
		members[i] = manifest.Field{Key: strconv.Itoa(i), At: item.At, Value: item}
	}
	return members
}
