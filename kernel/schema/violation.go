package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	maxViolations = 20
	maxListed     = 20
	maxQuoted     = 120
)

// Violation is one way in which a value breaks its schema.
type Violation struct {
	// Path leads to Value. For a missing or unknown property, that is the object around it.
	Path    []string
	Keyword string
	// Message continues a sentence that starts with the path, as in "must be string". It ends with a hint
	// if there is a Fix. It never quotes Value, which may be a secret.
	Message string
	Value   any
	// Property is the missing or unknown property.
	Property string
	// Wanted is what the keyword asks for: a bound, a pattern, a format, the allowed values or the types.
	Wanted any
	// Duplicates are the positions of two equal items.
	Duplicates [2]int
	// Fix is the known property or the allowed value that was most likely meant.
	Fix string
}

// Pointer returns the path as a JSON pointer, or "/" for the whole value.
func (v Violation) Pointer() string {
	tokens := make([]string, len(v.Path))
	for i, name := range v.Path {
		tokens[i] = escapeToken(shorten(name))
	}
	return "/" + strings.Join(tokens, "/")
}

func (v Violation) String() string { return v.Pointer() + " " + v.Message }

// Violations is the error for an invalid value. It holds between one and twenty.
type Violations []Violation

func (vs Violations) Error() string {
	lines := make([]string, len(vs))
	for i, v := range vs {
		lines[i] = v.String()
	}
	return strings.Join(lines, "; ")
}

func escapeToken(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

func shorten(text string) string {
	if len(text) <= maxQuoted {
		return text
	}
	return strings.ToValidUTF8(text[:maxQuoted], "") + "…"
}

// The methods below return no. Unless the walker explains, they do nothing else and allocate nothing.

func (w *walker) report(v Violation) verdict {
	if !w.explain || w.err != nil {
		return no
	}
	v.Path = slices.Clone(w.path)
	if v.Fix != "" {
		v.Message += fmt.Sprintf("; did you mean '%s'?", v.Fix)
	}
	repeats := func(known Violation) bool { return known.Message == v.Message && slices.Equal(known.Path, v.Path) }
	if !slices.ContainsFunc(w.violations, repeats) {
		w.violations = append(w.violations, v)
	}
	if len(w.violations) == maxViolations {
		w.abort(w.violations)
	}
	return no
}

func (w *walker) fail(v any, keyword, message string) verdict {
	return w.report(Violation{Keyword: keyword, Message: message, Value: v})
}

func (w *walker) failWanting(v any, keyword string, wanted any, message string) verdict {
	return w.report(Violation{Keyword: keyword, Message: message, Value: v, Wanted: wanted})
}

func (w *walker) failType(v any, expected typeSet) verdict {
	if !w.explain {
		return no
	}
	var names any = expected.String()
	if several := strings.Split(expected.String(), " or "); len(several) > 1 {
		names = value.List(several)
	}
	return w.failWanting(v, "type", names, fmt.Sprintf("must be %s (got %s)", expected, value.TypeName(v)))
}

func (w *walker) failNumber(v any, keyword, phrase string, bound any) verdict {
	if !w.explain {
		return no
	}
	return w.failWanting(v, keyword, bound, phrase+show(bound))
}

func (w *walker) failText(v any, keyword, rule string) verdict {
	if !w.explain {
		return no
	}
	return w.failWanting(v, keyword, rule, fmt.Sprintf(`must match %s "%s"`, keyword, shorten(rule)))
}

// count checks a length or a size. The noun ends the keyword: Length, Items or Properties.
func (w *walker) count(v any, count int, allowed countRange, noun string) verdict {
	if holds := allowed.holds(count); holds || !w.explain {
		return verdictOf(holds)
	}
	unit := strings.ToLower(noun)
	if noun == "Length" {
		unit = "characters"
	}
	if count < allowed.least {
		return w.failWanting(v, "min"+noun, int64(allowed.least), fmt.Sprintf("must NOT have fewer than %d %s", allowed.least, unit))
	}
	return w.failWanting(v, "max"+noun, int64(allowed.most), fmt.Sprintf("must NOT have more than %d %s", allowed.most, unit))
}

func (w *walker) failChoice(keyword string, members []any, v any) verdict {
	if !w.explain {
		return no
	}
	var shown, texts []string
	for _, member := range members {
		if text, isText := member.(string); isText {
			texts = append(texts, text)
		}
		if len(shown) < maxListed {
			shown = append(shown, show(member))
		}
	}
	if len(members) > maxListed {
		shown = append(shown, "…")
	}
	phrase, wanted := "must be equal to one of the allowed values", any(members)
	if keyword == "const" {
		phrase, wanted = "must be equal to constant", members[0]
	}
	text, _ := v.(string)
	return w.report(Violation{
		Keyword: keyword, Message: fmt.Sprintf("%s (%s)", phrase, strings.Join(shown, " | ")),
		Value: v, Wanted: wanted, Fix: fault.Nearest(text, texts),
	})
}

// failRequired reports a missing property, which is required by the presence of cause if there is one.
func (w *walker) failRequired(object *value.Map, name, cause string) verdict {
	if !w.explain {
		return no
	}
	v := Violation{Keyword: "required", Value: object, Property: name}
	v.Message = fmt.Sprintf("is missing required property '%s'", shorten(name))
	if cause != "" {
		v.Keyword = "dependencies"
		v.Message += fmt.Sprintf(", which goes with '%s'", shorten(cause))
	}
	return w.report(v)
}

func (w *walker) failUnknown(keyword string, rules *objectRules, object *value.Map, name string) verdict {
	if !w.explain {
		return no
	}
	// A property that has a default is in the object by now, although it was not written.
	var unwritten []string
	for i, known := range rules.names {
		fallback := rules.properties[i].fallback
		if v, has := object.Get(known); !has || (fallback != nil && value.Equal(v, fallback[0])) {
			unwritten = append(unwritten, known)
		}
	}
	return w.report(Violation{
		Keyword: keyword, Message: fmt.Sprintf("must NOT have additional properties ('%s' is not allowed)", shorten(name)),
		Value: object, Property: name, Fix: fault.Nearest(name, unwritten),
	})
}

func (w *walker) failName(rule *node, object *value.Map, name string) verdict {
	if !w.explain {
		return no
	}
	first := len(w.violations)
	w.visitWith(options{explain: true}, rule, name)
	for i := first; i < len(w.violations); i++ {
		v := &w.violations[i]
		v.Keyword, v.Value, v.Property = "propertyNames", object, name
		v.Message = fmt.Sprintf("has the property name '%s', which %s", shorten(name), v.Message)
	}
	return no
}

// show prints a value that stands in the schema.
func show(v any) string {
	text, _ := value.Text(v)
	return shorten(text)
}
