package lsp

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const byteOrderMark = "\ufeff"

// text is the content of a file, with what it takes to convert between three ways to name a place in it.
// This package uses byte offsets. The editor counts UTF-16 units from 0. The compiler counts characters from 1,
// leaves out a byte order mark, and as YAML 1.1 does, also ends a line at U+0085, U+2028 and U+2029.
type text struct {
	content string
	// editorLines and compilerLines hold the offset at which each line starts.
	editorLines, compilerLines []int
}

func newText(content string) *text {
	t := &text{content: content, editorLines: []int{0}, compilerLines: []int{len(content) - len(strings.TrimPrefix(content, byteOrderMark))}}
	for i, r := range content {
		if !isYAMLBreak(r) || r == '\r' && strings.HasPrefix(content[i+1:], "\n") {
			continue
		}
		next := i + utf8.RuneLen(r)
		t.compilerLines = append(t.compilerLines, next)
		if r == '\n' || r == '\r' {
			t.editorLines = append(t.editorLines, next)
		}
	}
	return t
}

func isYAMLBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// lineEnd returns the offset of the line break after an offset, or of the end.
func lineEnd(content string, offset int) int {
	if i := strings.IndexAny(content[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(content)
}

// lineStart returns the offset of the line that holds an offset.
func lineStart(content string, offset int) int {
	return strings.LastIndexAny(content[:offset], "\r\n") + 1
}

// offsetOf converts a position of the editor. One past the end of its line, or of the file, means that end.
func (t *text) offsetOf(position protocol.Position) int {
	if int(position.Line) >= len(t.editorLines) {
		return len(t.content)
	}
	return t.advance(t.editorLines[position.Line], int(position.Character), utf16.RuneLen)
}

// offsetAt converts a position of the compiler. One without a line means the start.
func (t *text) offsetAt(at fault.Position) int {
	if at.Line > len(t.compilerLines) {
		return len(t.content)
	}
	return t.advance(t.compilerLines[max(at.Line, 1)-1], at.Column-1, func(rune) int { return 1 })
}

// advance goes on from an offset by a number of units, and stays within the line.
func (t *text) advance(offset, units int, width func(rune) int) int {
	end := lineEnd(t.content, offset)
	for i, r := range t.content[offset:end] {
		units -= width(r)
		if units < 0 {
			return offset + i
		}
	}
	return end
}

func (t *text) positionOf(offset int) protocol.Position {
	line, isStart := slices.BinarySearch(t.editorLines, offset)
	if !isStart {
		line--
	}
	units := 0
	for _, r := range t.content[t.editorLines[line]:offset] {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

func (t *text) rangeOf(start, end int) protocol.Range {
	return protocol.Range{Start: t.positionOf(start), End: t.positionOf(end)}
}

func (t *text) edited(edit protocol.TextEdit) *text {
	start := t.offsetOf(edit.Range.Start)
	return newText(t.content[:start] + edit.NewText + t.content[max(start, t.offsetOf(edit.Range.End)):])
}
