package lsp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// A diagnostic's Fix is a value, with no word on how to write it or on what exactly it replaces: the position
// may be that of a field's key or of its value, whichever of the two is wrong. This file makes an edit of it.

// edit replaces the text between two offsets.
type edit struct {
	start, end  int
	replacement string
}

func (e edit) title() string {
	const longest = 60
	shown := []rune(strings.Join(strings.Fields(e.replacement), " "))
	if len(shown) > longest {
		shown = append(shown[:longest], '…')
	}
	if e.start == e.end {
		return "Insert " + string(shown)
	}
	return "Change to " + string(shown)
}

// fixer makes the edits for the findings in one file of the editor.
type fixer struct {
	text *text
	// parsed holds the documents of that file, or of the manifests inside it.
	parsed map[manifest.Source][]*manifest.Node
}

func newFixer(t *text) *fixer {
	return &fixer{text: t, parsed: map[manifest.Source][]*manifest.Node{}}
}

// faulty is the field that a finding is about, with where its parts are written.
type faulty struct {
	manifest.Field
	content string
	// key is zero for a list's item. offsetOf places a node in the content.
	key, value token
	offsetOf   func(fault.Position) int
}

func (f *fixer) fix(found finding) (edit, bool) {
	if found.file.Bundle == nil {
		return edit{}, false
	}
	if _, known := f.parsed[found.file]; !known {
		f.parsed[found.file], _ = new(manifest.Parser).Parse(found.file.String(), []byte(contentOf(found.file)))
	}
	field, exists := fieldAt(&manifest.Node{Shape: manifest.List, Items: f.parsed[found.file]}, found.At, taggedFix().MatchString(found.Fix))
	if !exists {
		return edit{}, false
	}
	target := faulty{Field: field, content: f.text.content, offsetOf: func(at fault.Position) int {
		placed, _ := found.origin.locate(at)
		return f.text.offsetAt(placed.at)
	}}
	target.value = tokenAt(target.content, target.offsetOf(field.Value.At))
	if field.At != field.Value.At {
		target.key = tokenAt(target.content, target.offsetOf(field.At))
	}
	if found.Fix == "" {
		return target.followHint(found.Message)
	}
	return target.apply(found.Fix, found.Code)
}

// fieldAt returns the innermost field whose key or value starts at a position. A map in block style starts
// where its first key does, and then the key counts, unless a whole value is wanted.
func fieldAt(node *manifest.Node, at fault.Position, wantsValue bool) (manifest.Field, bool) {
	for _, member := range membersOf(node) {
		if wantsValue && member.Value.At == at {
			return member, true
		}
		if inner, found := fieldAt(member.Value, at, wantsValue); found {
			return inner, true
		}
		if member.At == at || member.Value.At == at {
			return member, true
		}
	}
	return manifest.Field{}, false
}

var taggedFix = lazy.Regexp(`(?s)^(!ref|!cel|!interpolate|!sql|!module-path) (.*)$`)

func (f faulty) apply(fix, code string) (edit, bool) {
	if match := taggedFix().FindStringSubmatch(fix); match != nil {
		written, err := strconv.Unquote(match[2])
		if err != nil || match[1] == manifest.TagModulePath {
			written = match[2]
		}
		return f.retag(match[1], written)
	}
	written := f.written()
	isExpression := f.Value.Tag == manifest.TagCEL || strings.Contains(written, "${{")
	mendsExpression := strings.HasPrefix(code, "CEL_") || code == "UNDECLARED_THROW_CODE"
	switch {
	case !mendsExpression && f.key.end > 0 && isRespelling(f.Key, fix) && (isExpression || distance(f.Key, fix) <= distance(written, fix) || written == fix):
		return edit{start: f.key.body, end: f.key.end, replacement: asScalar(fix)}, true
	case f.Value.Shape != manifest.Scalar || isExpression && !mendsExpression:
		return edit{}, false
	case f.Value.Tag == "" && isExpression && !strings.Contains(fix, "${{"):
		// The text is one hole, and the fix is for the expression in it.
		return f.rewrite("${{ " + fix + " }}")
	}
	return f.rewrite(fix)
}

// written returns the text of the value, which for a number is as it stands in the file.
func (f faulty) written() string {
	if written, isText := f.Value.Scalar.(string); isText || f.Value.Shape != manifest.Scalar {
		return written
	}
	return f.content[f.value.body:f.value.end]
}

var notAlphanumeric = lazy.Regexp(`[^a-z0-9]`)

func bare(name string) string { return notAlphanumeric().ReplaceAllString(strings.ToLower(name), "") }

func distance(a, b string) int { return levenshtein.ComputeDistance(bare(a), bare(b)) }

func isRespelling(written, fix string) bool {
	return fault.Nearest(written, []string{fix}) == fix || written != fix && bare(written) == bare(fix)
}

// retag gives the value a tag and a text. It may be a map, as the old form of a reference is.
func (f faulty) retag(tag, replacement string) (edit, bool) {
	anchor := ""
	if f.value.anchor != "" {
		anchor = f.value.anchor + " "
	}
	if f.Value.Shape == manifest.Scalar && f.written() == replacement {
		return edit{start: f.value.start, end: f.value.body, replacement: anchor + tag + " "}, true
	}
	end, found := f.endOf(f.Value, f.value)
	return edit{start: f.value.start, end: end, replacement: anchor + tag + " " + asScalar(replacement)}, found
}

// endOf finds the end of a scalar, or of a map of scalars.
func (f faulty) endOf(node *manifest.Node, t token) (int, bool) {
	if node.Shape == manifest.Scalar {
		written, isText := node.Scalar.(string)
		if t.style == 0 && isText {
			// This is false of a plain scalar that goes on in the next line.
			return t.body + len(written), strings.HasPrefix(f.content[t.body:], written)
		}
		return t.end, true
	}
	if len(node.Fields) == 0 {
		return 0, false
	}
	last := node.Fields[len(node.Fields)-1].Value
	end, found := f.endOf(last, tokenAt(f.content, f.offsetOf(last.At)))
	if !found || end < t.start || t.style != '{' {
		return end, found && end >= t.start
	}
	rest := strings.TrimLeft(f.content[end:], ", \t\r\n")
	return len(f.content) - len(rest) + 1, strings.HasPrefix(rest, "}")
}

// rewrite gives the value another text. It keeps the tag, and the style if the text can be written in it.
func (f faulty) rewrite(replacement string) (edit, bool) {
	end, found := f.endOf(f.Value, f.value)
	whole := edit{start: f.value.body, end: end, replacement: asScalar(replacement)}
	lines, isOneLine := strings.TrimRight(replacement, "\n"), !strings.Contains(replacement, "\n")
	switch style := f.value.style; {
	case style == 0 && isOneLine && !plainlyWritten().MatchString(replacement) && punctuation(replacement) == punctuation(f.written()):
		whole.replacement = replacement
	case style == '"':
		whole.replacement = strconv.Quote(replacement)
	case style == '\'' && isOneLine:
		whole.replacement = "'" + strings.ReplaceAll(replacement, "'", "''") + "'"
	case style == '|' || style == '>' && !strings.Contains(lines, "\n"):
		body := f.content[lineEnd(f.content, f.value.body):end]
		whole.start = end - len(strings.TrimLeft(body, " \r\n"))
		lineBreak := "\n"
		if strings.HasPrefix(body, "\r\n") {
			lineBreak = "\r\n"
		}
		whole.replacement = strings.ReplaceAll(lines, "\n", lineBreak+f.content[lineStart(f.content, whole.start):whole.start])
	}
	return whole, found
}

// punctuation returns what decides whether a text can be written without quotes.
func punctuation(written string) string { return identifier.ReplaceAllString(written, "a") }

var identifier = regexp.MustCompile(`\w+`)

var plainlyWritten = lazy.Regexp(`^[\w./][\w./-]*$`)

// asScalar writes text so that YAML reads it as that text, in any place.
func asScalar(written string) string {
	if plainlyWritten().MatchString(written) {
		if node, _ := parse("", written); node.Text() == written {
			return written
		}
	}
	return strconv.Quote(written)
}

var (
	// hint matches the end of a message that has a fault.Hint.
	hint = lazy.Regexp("; did you mean ['`]([^'`]+)['`]\\?$")
	// names matches the candidates for what a hint respells: whole dotted names and tags, and then their parts.
	names = []*regexp.Regexp{regexp.MustCompile(`!?[\w.-]+`), identifier}
)

// followHint respells the name in the value that a message mentions and has a hint for.
func (f faulty) followHint(message string) (edit, bool) {
	match := hint().FindStringSubmatch(message)
	if match == nil || f.Value.Shape != manifest.Scalar {
		return edit{}, false
	}
	written, meant, complaint := f.content[f.value.start:f.value.end], match[1], strings.TrimSuffix(message, match[0])
	complaint, _, _ = strings.Cut(complaint, " (available: ")
	for _, pattern := range names {
		mentioned := pattern.FindAllString(complaint, -1)
		for _, span := range pattern.FindAllStringIndex(written, -1) {
			name := written[span[0]:span[1]]
			if slices.Contains(mentioned, name) && strings.Count(name, ".") == strings.Count(meant, ".") && fault.Nearest(name, []string{meant}) == meant {
				return edit{start: f.value.start + span[0], end: f.value.start + span[1], replacement: meant}, true
			}
		}
	}
	return edit{}, false
}
