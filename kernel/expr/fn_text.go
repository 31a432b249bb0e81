package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func textFunctions() []overload {
	return []overload{
		{signature: "string.startsWith(string): bool", run: pure2(strings.HasPrefix)},
		{signature: "string.endsWith(string): bool", run: pure2(strings.HasSuffix)},
		{signature: "string.contains(string): bool", run: pure2(strings.Contains)},
		{signature: "string.lowerAscii(): string", run: pure1(lower)},
		{signature: "string.upperAscii(): string", run: pure1(upper)},
		{signature: "string.trim(): string", run: pure1(trimSpace), cuts: true},
		{signature: "string.indexOf(string, int?): int", run: indexOf},
		{signature: "string.lastIndexOf(string, int?): int", run: lastIndexOf},
		{signature: "string.substring(int, int?): string", run: substring, cuts: true},
		{signature: "string.split(string, int?): list<string>", run: split, cuts: true},
		{signature: "string.joinPath(string): string", run: joinPath},
		{signature: "list.join(string?): string", run: joinTexts, meters: true},
		{signature: "join(list, string): string", run: join, meters: true},
		{signature: "lower(string): string", run: pure1(lower)},
		{signature: "upper(string): string", run: pure1(upper)},
		{signature: "trim(string): string", run: pure1(trimSpace), cuts: true},
		{signature: "trimPrefix(string, string): string", run: pure2(strings.TrimPrefix), cuts: true},
		{signature: "trimSuffix(string, string): string", run: pure2(strings.TrimSuffix), cuts: true},
		{signature: "replace(string, string, string): string", run: replace, meters: true},
		{signature: "split(string, string): list", run: split, cuts: true},
	}
}

func joinPath(_ *frame, args []any) (any, error) {
	if schema.IsAbsolute(as[string](args[1])) {
		return nil, errors.New("joinPath() takes a relative path")
	}
	return path.Join(as[string](args[0]), as[string](args[1])), nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// lower and upper use Unicode's full mappings, as JavaScript does: ß becomes SS.
func lower(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

func upper(text string) string {
	if isASCII(text) {
		return strings.ToUpper(text)
	}
	return cases.Upper(language.Und).String(text)
}

func lengthOf(text string) int64 { return int64(utf8.RuneCountInString(text)) }

// offsetOf returns the byte offset of a code point, or the length of text if it has too few.
func offsetOf(text string, index int64) int {
	for offset := range text {
		if index == 0 {
			return offset
		}
		index--
	}
	return len(text)
}

// positionOf is the inverse of offsetOf, and keeps -1.
func positionOf(text string, offset int) int64 {
	if offset < 0 {
		return -1
	}
	return lengthOf(text[:offset])
}

func errOutOfRange(size int64) error {
	return fmt.Errorf("the index is out of range for size %d", size)
}

// searchStart returns the byte offset that the third argument of a search names.
func searchStart(args []any) (int, error) {
	text, from := as[string](args[0]), as[int64](args[2])
	if from < 0 || (from >= lengthOf(text) && args[1] != "") {
		return 0, errOutOfRange(lengthOf(text))
	}
	return offsetOf(text, from), nil
}

func indexOf(_ *frame, args []any) (_ any, err error) {
	text, start := as[string](args[0]), 0
	if len(args) > 2 {
		start, err = searchStart(args)
		if err != nil {
			return nil, err
		}
	}
	found := strings.Index(text[start:], as[string](args[1]))
	if found < 0 {
		return int64(-1), nil
	}
	return positionOf(text, start+found), nil
}

func lastIndexOf(_ *frame, args []any) (any, error) {
	text, search := as[string](args[0]), as[string](args[1])
	if len(args) > 2 {
		start, err := searchStart(args)
		if err != nil {
			return nil, err
		}
		text = text[:min(len(text), start+len(search))]
	}
	return positionOf(text, strings.LastIndex(text, search)), nil
}

func substring(_ *frame, args []any) (any, error) {
	text := as[string](args[0])
	size := lengthOf(text)
	start, end := as[int64](args[1]), optionalArg(args, 2, size)
	if start < 0 || end < start || end > size {
		return nil, errOutOfRange(size)
	}
	return text[offsetOf(text, start):offsetOf(text, end)], nil
}

func split(f *frame, args []any) (any, error) {
	text, separator, limit := as[string](args[0]), as[string](args[1]), optionalArg(args, 2, int64(-1))
	if limit < 0 {
		limit = math.MaxInt64
	}
	count := int(min(limit, int64(strings.Count(text, separator))+1))
	if err := f.makeList(count); err != nil {
		return nil, err
	}
	return value.List(strings.SplitN(text, separator, count)), nil
}

func replace(f *frame, args []any) (any, error) {
	text, old, replacement := as[string](args[0]), as[string](args[1]), as[string](args[2])
	count, head := strings.Count(text, old), ""
	if old == "" {
		// The replacement goes between the characters, and not around them.
		first := offsetOf(text, 1)
		head, text, count = text[:first], text[first:], max(count-2, 0)
	}
	if err := cmp.Or(f.scan(len(text)), f.makeText(len(head)+len(text)+count*(len(replacement)-len(old)))); err != nil {
		return nil, err
	}
	return head + strings.Replace(text, old, replacement, count), nil
}

func joinTexts(f *frame, args []any) (any, error) {
	for _, item := range as[[]any](args[0]) {
		if kindOf(item) != kindString {
			return nil, fmt.Errorf("the list must contain only strings, but holds a value of type %s", kindOf(item))
		}
	}
	return join(f, args)
}

func join(f *frame, args []any) (any, error) {
	var out strings.Builder
	list := as[[]any](args[0])
	for i, item := range list {
		if i > 0 && len(args) > 1 {
			if err := f.write(&out, args[1]); err != nil {
				return nil, err
			}
		}
		if err := f.write(&out, item); err != nil {
			return nil, err
		}
	}
	return out.String(), f.charge(int64(len(list)))
}
