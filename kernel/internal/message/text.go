package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Text is a message with what it takes to translate it.
type Text struct {
	// Source is the message as written.
	Source any
	// Context tells the same words in two places apart. It may be empty.
	Context string
	Lang    string
}

// TextOf reads a message, or `{text, context}`, that is written in a language. It reads a record too.
func TextOf(written any, lang string) Text {
	if fields, _ := written.(*value.Map); fields.Has("text") {
		return Text{Source: fields.At("text"), Context: fields.Text("context"), Lang: cmp.Or(fields.Text("lang"), lang)}
	}
	return Text{Source: written, Lang: lang}
}

// IsRecord reports whether a value has the shape that Record gives.
func IsRecord(v any) bool {
	fields, _ := v.(*value.Map)
	return fields.Len() == 4 && fields.Has("text") && fields.Has("context") && fields.Text("lang") != "" && fields.Has("computed")
}

// Record returns the text as manifests read it, in `error.displayMessage`.
func (t Text) Record() *value.Map {
	var context any
	if t.Context != "" {
		context = t.Context
	}
	return value.MapOf("text", t.Source, "context", context, "lang", t.Lang, "computed", false)
}

// Parse reads the text's message.
func (t Text) Parse() (*Message, error) { return Parse(t.Source, t.Lang) }

// Translations are the texts of an application's catalogs. The zero value has none.
type Translations struct {
	languages []string
	byKey     map[key]*Message
}

type key struct{ lang, identity, context string }

// Add reads a catalog's entries, `{text, context, translation}`, over those that it has. It passes over a
// broken one, which `check` reports.
func (t *Translations) Add(lang string, entries []any) {
	if t.byKey == nil {
		t.byKey = map[key]*Message{}
	}
	if !slices.ContainsFunc(t.languages, func(known string) bool { return strings.EqualFold(known, lang) }) {
		t.languages = append(t.languages, lang)
	}
	for _, entry := range entries {
		fields, _ := entry.(*value.Map)
		source, sourceErr := SourceOf(fields.At("text"))
		translation, err := Parse(fields.At("translation"), lang)
		if sourceErr == nil && err == nil {
			t.byKey[key{strings.ToLower(lang), source.Identity(), fields.Text("context")}] = translation
		}
	}
}

// SourceOf reads the source text of a catalog's entry, whose language is not known there.
func SourceOf(written any) (*Message, error) {
	// Arabic has every category.
	return Parse(written, "ar")
}

// Languages returns those of the catalogs, in the order in which they were added.
func (t *Translations) Languages() []string { return t.languages }

// Format returns a text in a language, or else in a broader one (pt for pt-BR), or else as it was written.
func (t *Translations) Format(text Text, lang string, values *value.Map) (string, error) {
	source, err := text.Parse()
	if err != nil {
		return "", err
	}
	for lang = strings.ToLower(lang); lang != ""; lang = lang[:max(0, strings.LastIndexByte(lang, '-'))] {
		if translation := t.byKey[key{lang, source.Identity(), text.Context}]; translation != nil {
			return translation.Format(values)
		}
	}
	return source.Format(values)
}
