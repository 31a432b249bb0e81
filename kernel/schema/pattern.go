package schema

import (
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/kernel/ecma"
	"github.com/telo-operator/telo-operator/internal/kernel/re2"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// RE2Keyword makes the patterns of one schema object RE2 when it is true. Otherwise they are ECMAScript.
// It stands in each such object because schemas of modules in different languages are merged.
const RE2Keyword = "x-telo-re2"

// re2Mark starts an RE2 pattern in the canonical form, since the library hands on nothing but its source.
const re2Mark = "(?#re2)"

// instructionsPerStep is how many instructions of a pattern one step runs over one byte.
const instructionsPerStep = 1024

// markPatterns rewrites the keywords of one subschema.
func markPatterns(keywords *value.Map) {
	if source, isText := keywords.At("pattern").(string); isText {
		keywords.Set("pattern", re2Mark+source)
	}
	if patterned := keywords.Map("patternProperties"); patterned != nil {
		marked := value.NewMap(patterned.Len())
		for source, property := range patterned.All() {
			marked.Set(re2Mark+source, property)
		}
		keywords.Set("patternProperties", marked)
	}
}

// pattern is compiled on first use, which keeps loading an entry cheap.
type pattern struct {
	source string
	once   sync.Once
	// One of these is set.
	script *ecma.Regexp
	linear *re2.Pattern
	err    error
}

// String returns the pattern as it was written.
func (p *pattern) String() string { return strings.TrimPrefix(p.source, re2Mark) }

func (p *pattern) compile() error {
	p.once.Do(func() {
		if source, marked := strings.CutPrefix(p.source, re2Mark); marked {
			p.linear, p.err = re2.Parse(source)
		} else {
			p.script, p.err = ecma.Compile(p.source, "u")
		}
	})
	return p.err
}

// match reports whether a pattern matches a text, and charges for that. A pattern that cannot be run ends
// the check.
func (w *walker) match(p *pattern, text string) bool {
	if !w.spendOnMatch(text) {
		return false
	}
	matched, err := false, p.compile()
	switch {
	case err != nil:
	case p.linear != nil:
		return w.spend(len(text)*p.linear.Instructions/instructionsPerStep) && p.linear.Program().MatchString(text)
	default:
		matched, err = p.script.MatchString(text)
	}
	if err != nil {
		w.abort(err)
	}
	return matched
}
