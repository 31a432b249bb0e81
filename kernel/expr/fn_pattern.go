package expr

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/kernel/ecma"
	"github.com/telo-operator/telo-operator/internal/kernel/re2"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// Compiling a pattern that takes less memory than this is charged only as work.
	negligiblePattern = 256 << 10
	// ecmaExpansion is about the most memory that compiling takes for a byte of an ECMAScript pattern.
	ecmaExpansion = 400
	// A search whose text and pattern multiply to more than this reads through a meter.
	unmeteredSearch = 1 << 16
	// Compiling and backtracking cannot be counted from outside, so they are charged by the clock.
	timePerWork = 100 * time.Nanosecond
)

func patternFunctions() []overload {
	probe := []any{"", "", "", ""}
	all := []overload{
		{signature: "string.matches(string): bool", perSite: matches, without: RE2},
		{signature: "string.matches(string): bool", perSite: searching(2, anyMatch), with: RE2, probe: probe},
		{signature: "matches(string, string): bool", perSite: searching(2, anyMatch), probe: probe},
	}
	for _, older := range []overload{
		{signature: "regexExtract(string, string, string?): string", perSite: searching(2, firstMatch), cuts: true},
		{signature: "regexExtractAll(string, string, string?): list<string>", perSite: searching(2, allMatches), cuts: true},
		{signature: "regexGroups(string, string, string?): list<string>", perSite: searching(2, firstGroups), cuts: true},
		{signature: "regexReplace(string, string, string, string?): string", perSite: searching(3, replaceMatches)},
	} {
		// An older manifest may hold a broken pattern that it never runs, or whose failure it catches.
		checked := older
		older.without, checked.with, checked.probe = RE2, RE2, probe
		all = append(all, older, checked)
	}
	return all
}

func anyMatch(s *search, _ []any) any { return s.next() }

func matches() implementation {
	var patterns memo[string, *ecma.Regexp]
	return func(f *frame, args []any) (any, error) {
		started := time.Now()
		pattern, err := patterns.get(as[string](args[1]), f.compileECMA)
		matched := false
		if err == nil {
			matched, err = pattern.MatchString(as[string](args[0]))
		}
		return matched, cmp.Or(f.chargeSince(started), err)
	}
}

// pattern is an RE2 pattern that can go on from the middle of a text, which Go's cannot.
type pattern struct {
	*regexp.Regexp
	// resumed matches one character of context, and then the pattern as group 1.
	resumed      *regexp.Regexp
	instructions int
}

type patternSource struct{ source, flags string }

func (f *frame) compilePattern(p patternSource) (pattern, error) {
	if strings.Trim(p.flags, "gims") != "" {
		return pattern{}, errors.New("unknown regex flag (supported: i, m, s)")
	}
	if flags := strings.ReplaceAll(p.flags, "g", ""); flags != "" {
		p.source = "(?" + flags + ")" + p.source
	}
	started := time.Now()
	compiled, err := f.compileBoth(p.source)
	return compiled, cmp.Or(f.chargeSince(started), err)
}

func (f *frame) compileBoth(source string) (pattern, error) {
	first, err := re2.Parse(source)
	if err != nil {
		return pattern{}, err
	}
	resumed, err := re2.Parse("(?s:.)(" + source + ")")
	if err != nil {
		return pattern{}, err
	}
	if err := f.makePattern(first.Bytes + resumed.Bytes); err != nil {
		return pattern{}, err
	}
	return pattern{Regexp: first.Program(), resumed: resumed.Program(), instructions: first.Instructions}, nil
}

func (f *frame) compileECMA(source string) (*ecma.Regexp, error) {
	if err := f.makePattern(int64(min(len(source), ecma.MaxPatternBytes)) * ecmaExpansion); err != nil {
		return nil, err
	}
	return ecma.Compile(source, "")
}

func (f *frame) makePattern(bytes int64) error {
	if bytes < negligiblePattern {
		return nil
	}
	return f.allocate(bytes)
}

func (f *frame) chargeSince(started time.Time) error {
	return f.charge(int64(time.Since(started) / timePerWork))
}

// search steps through the matches in a text. As in JavaScript, an empty match may follow another.
type search struct {
	frame   *frame
	pattern pattern
	text    string
	from    int
	// match holds the offsets of the groups of the current match.
	match []int
	err   error
}

// searching returns the implementation of a function that searches with an RE2 pattern. Each call site
// caches its last pattern. flagsIndex is the position of the optional flags, and use makes the result of
// the search.
func searching(flagsIndex int, use func(s *search, args []any) any) func() implementation {
	return func() implementation {
		var patterns memo[patternSource, pattern]
		return func(f *frame, args []any) (any, error) {
			compiled, err := patterns.get(patternSource{as[string](args[1]), optionalArg(args, flagsIndex, "")}, f.compilePattern)
			if err != nil {
				return nil, err
			}
			s := &search{frame: f, pattern: compiled, text: as[string](args[0])}
			result := use(s, args)
			return result, s.err
		}
	}
}

// next moves on to the next match, and reports whether there is one.
func (s *search) next() bool {
	if s.from > len(s.text) || s.err != nil {
		return false
	}
	if s.from == 0 {
		s.match = s.find(s.pattern.Regexp, 0)
	} else {
		_, context := utf8.DecodeLastRuneInString(s.text[:s.from])
		s.match = s.find(s.pattern.resumed, s.from-context)
		if s.match != nil {
			s.match = s.match[2:]
		}
	}
	if s.match == nil || s.err != nil {
		return false
	}
	s.from = s.match[1]
	if s.match[0] == s.match[1] {
		_, width := utf8.DecodeRuneInString(s.text[s.from:])
		s.from += max(width, 1)
	}
	return true
}

// find searches from an offset, and charges for the text that was read. A search that could take long is
// charged as it reads, so that the budget can stop it.
func (s *search) find(re *regexp.Regexp, start int) (match []int) {
	text, weight := s.text[start:], 1+s.pattern.instructions/bytesPerWork
	if len(text)*s.pattern.instructions > unmeteredSearch {
		match = re.FindReaderSubmatchIndex(&meter{search: s, text: strings.NewReader(text), weight: int64(weight)})
	} else {
		read := len(text)
		match = re.FindStringSubmatchIndex(text)
		if match != nil {
			read = match[1]
		}
		s.err = s.frame.charge(int64((1 + read) * weight))
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] += start
		}
	}
	return match
}

// meter charges for each character that a search reads, and ends the text once that fails.
type meter struct {
	search *search
	text   *strings.Reader
	weight int64
}

func (m *meter) ReadRune() (rune, int, error) {
	if err := m.search.frame.charge(m.weight); err != nil {
		m.search.err = err
		return 0, 0, io.EOF
	}
	return m.text.ReadRune()
}

func (s *search) group(i int) string {
	if s.match[2*i] < 0 {
		return ""
	}
	return s.text[s.match[2*i]:s.match[2*i+1]]
}

func firstMatch(s *search, _ []any) any {
	if !s.next() {
		return ""
	}
	return s.group(0)
}

func allMatches(s *search, _ []any) any {
	found := []any{}
	for s.next() {
		found = append(found, s.group(0))
		if len(found) > value.MaxElements {
			s.err = errTooMany()
		}
	}
	return slices.Clip(found)
}

func firstGroups(s *search, _ []any) any {
	if !s.next() {
		return []any{}
	}
	groups := make([]any, s.pattern.NumSubexp())
	for i := range groups {
		groups[i] = s.group(i + 1)
	}
	return groups
}

func replaceMatches(s *search, args []any) any {
	var out strings.Builder
	write := func(text string) {
		if s.err == nil {
			s.err = cmp.Or(s.frame.write(&out, text), s.frame.charge(1))
		}
	}
	done := 0
	for s.next() {
		write(s.text[done:s.match[0]])
		for rest := as[string](args[2]); rest != "" && s.err == nil; {
			literal, reference, found := strings.Cut(rest, "$")
			write(literal)
			if !found {
				break
			}
			expansion, length := s.expand(reference)
			write(expansion)
			rest = reference[length:]
		}
		done = s.match[1]
	}
	write(s.text[done:])
	return out.String()
}

// expand reads what follows a $ in a replacement, as JavaScript does, and says how long it was.
func (s *search) expand(reference string) (expansion string, length int) {
	switch first := reference[:min(len(reference), 1)]; first {
	case "$":
		return "$", 1
	case "&":
		return s.group(0), 1
	case "`":
		return s.text[:s.match[0]], 1
	case "'":
		return s.text[s.match[1]:], 1
	case "<":
		for i, name := range s.pattern.SubexpNames() {
			if name != "" && strings.HasPrefix(reference[1:], name+">") {
				return s.group(i), len(name) + 2
			}
		}
	}
	// The longest run of digits that numbers a group.
	expansion = "$"
	for number := 0; length < len(reference) && '0' <= reference[length] && reference[length] <= '9'; length++ {
		number = 10*number + int(reference[length]-'0')
		if number == 0 || number > s.pattern.NumSubexp() {
			break
		}
		expansion = s.group(number)
	}
	return expansion, length
}
