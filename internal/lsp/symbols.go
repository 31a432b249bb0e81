package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// symbol is something that could be written at the cursor.
type symbol struct {
	name string
	kind protocol.CompletionItemKind
	// insert is what completion writes, if that is not the name.
	insert string
	// detail is plain text, such as a type. about is Markdown.
	detail, about string
	// declared holds the places that define it.
	declared []fault.Position
	// unfit is set for what has a meaning here, and is not worth offering.
	unfit bool
}

// word is the text that a symbol would replace, in the parts before and after the cursor.
type word struct{ before, after string }

func wordIn(marked string) word {
	before, after, _ := strings.Cut(marked, mark)
	return word{before: before, after: after}
}

func (w word) String() string { return w.before + w.after }

// symbols returns the word at the cursor, and what could stand in its place.
func (c *cursor) symbols(builtins func() []symbol) (word, []symbol) {
	field := c.field()
	written, _ := field.Value.Scalar.(string)
	if c.inKey() {
		return wordIn(field.Key), c.keySymbols(builtins)
	}
	if strings.Contains(field.Value.Tag, mark) {
		return wordIn(field.Value.Tag), tagSymbols()
	}
	if source, found := c.expression(written); found {
		return c.expressionSymbols(source)
	}
	w := wordIn(written)
	switch field.Value.Tag {
	case manifest.TagRef:
		return w, c.referenceSymbols(w.String(), "")
	case manifest.TagIncludeText, manifest.TagIncludeBytes:
		return w, c.fileSymbols(w.String())
	case "":
		return w, c.plainSymbols(w.String(), builtins)
	}
	return w, nil
}

func (c *cursor) keySymbols(builtins func() []symbol) []symbol {
	if c.isAt("imports", applicationKind, libraryKind) {
		return c.aliasSymbols(builtins())
	}
	symbols := c.fieldSymbols()
	// A lone word, as after a dash, may as well be the start of a value.
	if len(c.holder().Fields) == 1 && c.field().Value.Value() == nil && !c.site.IsResource() {
		symbols = append(c.plainSymbols("", builtins), symbols...)
	}
	return symbols
}

// plainSymbols returns the values for a scalar without a tag.
func (c *cursor) plainSymbols(written string, builtins func() []symbol) []symbol {
	if fits, found := c.kindFilter(); found {
		return c.kindSymbols(written, fits)
	}
	switch {
	case c.isAt("imports/*", applicationKind, libraryKind) || c.isAt("source", importKind):
		return append(c.importSymbols(written, builtins()), builtins()...)
	case c.isAt("include/*", applicationKind, libraryKind):
		return c.fileSymbols(written)
	case c.isAt("exports/resources/*", libraryKind):
		return c.referenceSymbols(written, "")
	case c.site.IsReference():
		return c.referenceSymbols(written, manifest.TagRef+" ")
	}
	return c.valueSymbols()
}

// valueSymbols returns the values that the site's schemas list.
func (c *cursor) valueSymbols() []symbol {
	var symbols []symbol
	for _, allowed := range allowedValues(c.site.Slot) {
		name, err := value.Text(allowed)
		if err != nil {
			continue
		}
		found := symbol{name: name, kind: protocol.CompletionItemKindEnumMember, about: descriptionOf(c.site.Slot)}
		if _, isText := allowed.(string); isText {
			found.insert = asScalar(name)
		}
		symbols = append(symbols, found)
	}
	return symbols
}

func tagSymbols() []symbol {
	var symbols []symbol
	for _, tag := range [][2]string{
		{manifest.TagRef, "A resource, by its name or as `Alias.name`."},
		{manifest.TagCEL, "An expression."},
		{manifest.TagInterpolate, "Text with expressions in `${{ }}`."},
		{manifest.TagSQL, "A statement whose expressions, in `${{ }}`, are bound as parameters."},
		{manifest.TagLiteral, "Text in which `${{ }}` means nothing."},
		{manifest.TagIncludeText, "The text of a file in the module's folder."},
		{manifest.TagIncludeBytes, "The bytes of a file in the module's folder."},
		{manifest.TagModulePath, "The absolute path of a file or a folder in the module's folder."},
		{manifest.TagIf, "A choice between `then` and `else`, made before the application starts."},
		{manifest.TagSwitch, "A choice among `cases`, made before the application starts."},
		{manifest.TagForEach, "In a kind's body, what to `emit` for each element of what an instance writes."},
	} {
		symbols = append(symbols, symbol{name: tag[0], kind: protocol.CompletionItemKindKeyword, about: tag[1]})
	}
	return symbols
}
