package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// expression returns the source of the expression that the mark is in, given the text of its scalar.
func (c *cursor) expression(written string) (source string, found bool) {
	field := c.field()
	isRule := field.Key == "condition" && c.site.Resource != nil && c.site.Resource.Declares != nil
	if field.Value.Tag == manifest.TagCEL || isRule {
		return written, true
	}
	if !slices.Contains([]string{"", manifest.TagInterpolate, manifest.TagSQL}, field.Value.Tag) {
		return "", false
	}
	w := wordIn(written)
	opened := strings.LastIndex(w.before, "${{")
	if opened < 0 || strings.Contains(w.before[opened:], "}}") {
		return "", false
	}
	rest, _, _ := strings.Cut(w.after, "}}")
	return w.before[opened+len("${{"):] + mark + rest, true
}

var (
	// markedChain matches the names that lead to the cursor, and as its group the last of them.
	markedChain = lazy.Regexp(`(?:\w+\.\??)*(\w*` + mark + `\w*)`)
	celText     = lazy.Regexp(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
)

// compileUnfinished compiles an expression that is being typed: as it is, or else up to the cursor and closed
// there, or else only the chain of names at the cursor. It returns nil if the cursor is in quotes.
func compileUnfinished(source string) *expr.Expr {
	chain := markedChain().FindStringIndex(source)
	typed := source[:chain[1]]
	var closers []byte
	for _, c := range []byte(celText().ReplaceAllString(typed, "")) {
		switch i := strings.IndexByte("([{", c); {
		case c == '"' || c == '\'':
			return nil
		case i >= 0:
			closers = append([]byte{")]}"[i]}, closers...)
		case len(closers) > 0 && c == closers[0]:
			closers = closers[1:]
		}
	}
	for _, tried := range []string{source, typed + string(closers), typed + " : null" + string(closers), source[chain[0]:chain[1]]} {
		if compiled, err := expr.Compile(tried); err == nil {
			return compiled
		}
	}
	return nil
}

func (c *cursor) expressionSymbols(source string) (word, []symbol) {
	w := wordIn(markedChain().FindStringSubmatch(source)[1])
	compiled := compileUnfinished(source)
	if compiled == nil {
		return w, nil
	}
	env := c.site.Env()
	names, chain := compiled.NamesAt(mark, env)
	if len(chain) == 1 && slices.Contains(c.modulesWithFunctions(), chain[0]) {
		return w, c.functionSymbols(chain[0])
	}
	isVariable := !strings.HasSuffix(strings.TrimRight(source[:strings.Index(source, mark)-len(w.before)], "? \n"), ".")
	var symbols []symbol
	for _, name := range names {
		found := symbol{name: name.Name, kind: protocol.CompletionItemKindField, detail: name.Type, about: name.Description}
		switch {
		case name.IsFunction:
			found.kind = protocol.CompletionItemKindFunction
		case isVariable:
			found.kind = protocol.CompletionItemKindVariable
			fallthrough
		case chain != nil:
			c.addDeclaration(&found, append(slices.Clone(chain), name.Name))
		}
		symbols = append(symbols, found)
	}
	if isVariable {
		for _, alias := range c.modulesWithFunctions() {
			symbols = append(symbols, symbol{name: alias, kind: protocol.CompletionItemKindModule})
		}
	}
	return w, symbols
}

// addDeclaration adds what the manifest says of the value that a chain of names reads.
func (c *cursor) addDeclaration(found *symbol, chain []string) {
	if at := c.site.Declaration(chain); at.Line > 0 {
		found.declared = []fault.Position{at}
	}
	if resource := c.site.Block.Lookup(found.name); resource != nil && len(chain) == 2 && chain[0] == "resources" {
		found.detail, found.about = resource.KindName, aboutResource(resource)
	}
}

// modulesWithFunctions returns `Self` and the aliases through which a Telo.Function can be called.
func (c *cursor) modulesWithFunctions() []string {
	var aliases []string
	for name, resource := range c.site.Block.VisibleResources() {
		if alias, _ := splitAlias(name); resource.Function() != nil && !slices.Contains(aliases, alias) {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

func (c *cursor) functionSymbols(module string) []symbol {
	var symbols []symbol
	for name, resource := range c.site.Block.VisibleResources() {
		if alias, short := splitAlias(name); resource.Function() != nil && alias == module {
			symbols = append(symbols, symbol{
				name: short, kind: protocol.CompletionItemKindFunction, detail: resource.Function().Signature(short),
				about: resource.Node.Get("metadata").Get("description").Text(), declared: []fault.Position{resource.At},
			})
		}
	}
	return symbols
}

func splitAlias(reference string) (alias, name string) {
	if alias, name, found := strings.Cut(reference, "."); found {
		return alias, name
	}
	return "Self", reference
}
