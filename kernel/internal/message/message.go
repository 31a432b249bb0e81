// Package message reads and formats the texts that are shown to people.
//
// A message is a pattern, such as "No order {$id}", or a choice among messages by a number:
// {plural: count, cases: {"=0": …, one: …, other: …}}.
package message

import (
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The codes of what can be wrong with a message, as `check` has them.
const (
	SyntaxInvalid    = "MESSAGE_SYNTAX_INVALID"
	CategoryInvalid  = "MESSAGE_PLURAL_CATEGORY_INVALID"
	LanguageMissing  = "MESSAGE_SOURCE_LANGUAGE_MISSING"
	Unbound          = "MESSAGE_PLACEHOLDER_UNBOUND"
	ValueUnsupported = "MESSAGE_PLACEHOLDER_VALUE_UNSUPPORTED"
)

// Undetermined is the language of a module that declares none.
const Undetermined = "und"

// Message is a pattern, or a selection.
type Message struct {
	// fragments is the text around the placeholders.
	fragments, placeholders []string
	// Selector names the number that picks one of the cases. It is empty for a pattern.
	Selector string
	cases    map[string]*Message
	language language.Tag
}

// Parse reads a message that is written in a language.
func Parse(written any, lang string) (*Message, error) {
	if pattern, isText := written.(string); isText {
		return parsePattern(pattern)
	}
	selection, _ := written.(*value.Map)
	cases := selection.Map("cases")
	if selection.Text("plural") == "" || !cases.Has("other") {
		return nil, fault.New(SyntaxInvalid, "a message is text, or has `plural` and `cases` with an `other`")
	}
	m := &Message{Selector: selection.Text("plural"), cases: map[string]*Message{}, language: language.Make(lang)}
	for key, nested := range cases.All() {
		switch {
		case exactCase().MatchString(key) || key == "other":
		case lang == Undetermined:
			return nil, fault.New(LanguageMissing, "the case '%s' depends on the language; declare the module's `lang`", key)
		case !hasCategory(m.language, key):
			return nil, fault.New(CategoryInvalid, "the language '%s' has no plural category '%s'", lang, key)
		}
		var err error
		m.cases[key], err = Parse(nested, lang)
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

var (
	exactCase = lazy.Regexp(`^=(0|-?[1-9][0-9]*)$`)
	// special matches a placeholder, an escape, or else a stray brace or backslash.
	special = lazy.Regexp(`\{\s*\$([A-Za-z_][A-Za-z0-9_]*)\s*\}|\\([{}\\])|[{}\\]`)
)

func parsePattern(pattern string) (*Message, error) {
	m := &Message{}
	var fragment strings.Builder
	done := 0
	for _, match := range special().FindAllStringSubmatchIndex(pattern, -1) {
		fragment.WriteString(pattern[done:match[0]])
		done = match[1]
		switch {
		case match[2] >= 0:
			m.fragments, m.placeholders = append(m.fragments, fragment.String()), append(m.placeholders, pattern[match[2]:match[3]])
			fragment.Reset()
		case match[4] >= 0:
			fragment.WriteString(pattern[match[4]:match[5]])
		default:
			return nil, fault.New(SyntaxInvalid, `'%s' is no part of a placeholder such as {$name}; write \%[1]s for the character itself`, pattern[match[0]:match[1]])
		}
	}
	m.fragments = append(m.fragments, fragment.String()+pattern[done:])
	return m, nil
}

// Names returns, sorted, the values that the message reads, and those of them that must be numbers.
func (m *Message) Names() (all, numbers []string) {
	all = slices.Clone(m.placeholders)
	if m.Selector != "" {
		all, numbers = append(all, m.Selector), []string{m.Selector}
	}
	for _, nested := range m.cases {
		moreNames, moreNumbers := nested.Names()
		all, numbers = append(all, moreNames...), append(numbers, moreNumbers...)
	}
	slices.Sort(all)
	slices.Sort(numbers)
	return slices.Compact(all), slices.Compact(numbers)
}

// Identity returns what a catalog knows a message by: the pattern to which its `other` cases lead,
// however its placeholders are spaced.
func (m *Message) Identity() string {
	if m.Selector != "" {
		return m.cases["other"].Identity()
	}
	return strings.Join(m.fragments, "\x00") + "\x01" + strings.Join(m.placeholders, "\x00")
}

// Format fills in the placeholders. A value is text or a number, and is never read as a pattern itself.
func (m *Message) Format(values *value.Map) (string, error) {
	if m.Selector != "" {
		number, err := textOf(values, m.Selector, true)
		if err != nil {
			return "", err
		}
		for _, key := range []string{"=" + number, categoryOf(m.language, number)} {
			if chosen := m.cases[key]; chosen != nil {
				return chosen.Format(values)
			}
		}
		return m.cases["other"].Format(values)
	}
	var text strings.Builder
	for i, name := range m.placeholders {
		filled, err := textOf(values, name, false)
		if err != nil {
			return "", err
		}
		text.WriteString(m.fragments[i] + filled)
	}
	return text.String() + m.fragments[len(m.placeholders)], nil
}

func textOf(values *value.Map, name string, selects bool) (string, error) {
	v, found := values.Get(name)
	if !found {
		return "", fault.New(Unbound, "the message reads {$%s}, which is not among its values", name)
	}
	if err := CheckValue(name, v, selects); err != nil {
		return "", err
	}
	return value.Text(v)
}

// CheckValue refuses a value that no message can show, or that cannot select a case.
func CheckValue(name string, v any, selects bool) error {
	_, isNumber := value.AsFloat(v)
	_, isText := v.(string)
	switch {
	case selects && !isNumber:
		return fault.New(ValueUnsupported, "'%s' selects a plural case, so it must be a number, not %s", name, value.TypeName(v))
	case !isNumber && !isText:
		return fault.New(ValueUnsupported, "{$%s} must be text or a number, not %s", name, value.TypeName(v))
	}
	return nil
}
