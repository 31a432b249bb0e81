package httpserver

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// pattern is a route's path, parsed.
type pattern struct {
	segments []segment
	// params names the parameters in order. A wildcard is named "*".
	params []string
}

// segment is the part of a pattern between two slashes.
type segment struct {
	kind segmentKind
	// text is a literal, the source of a mixed segment's expression, or what precedes a wildcard.
	text string
	// template is the segment as OpenAPI writes it.
	template string
}

// segmentKind is in order of precedence.
type segmentKind int

const (
	literalSegment segmentKind = iota
	// mixedSegment has parameters with text around them, or one with a regular expression.
	mixedSegment
	paramSegment
	wildcardSegment
)

// paramSyntax finds `{name}`, `:name`, and `::`, which is a colon.
var paramSyntax = lazy.Regexp(`::|\{([^{}]+)\}|:([^-.(:{*]+)`)

// colonForm writes `{name}` as `:name`, which is how the access log names routes.
func colonForm(path string) string { return bracedName().ReplaceAllString(path, ":$1") }

var bracedName = lazy.Regexp(`\{([A-Za-z_]\w*)\}`)

// parsePatterns returns two patterns for a path whose last parameter is optional, and otherwise one.
func parsePatterns(path string) ([]pattern, error) {
	if !strings.HasPrefix(path, "/") && path != "*" {
		return nil, errors.New("a path must start with a slash")
	}
	required, optional := strings.CutSuffix(strings.TrimPrefix(path, "/"), "?")
	texts := splitSegments(required)
	whole, err := parsePattern(texts)
	if !optional || err != nil {
		return []pattern{whole}, err
	}
	if texts = texts[:len(texts)-1]; len(texts) == 0 {
		texts = []string{""}
	}
	shorter, err := parsePattern(texts)
	return []pattern{whole, shorter}, err
}

// splitSegments splits at the slashes that are outside a parameter's regular expression.
func splitSegments(path string) (texts []string) {
	start := 0
	for i := 0; i < len(path); i++ {
		if path[i] == '/' {
			texts, start = append(texts, path[start:i]), i+1
		} else if group := leadingGroup(path[i:]); group != "" && paramSyntax().MatchString(path[start:i]) {
			i += len(group) - 1
		}
	}
	return append(texts, path[start:])
}

// leadingGroup returns the parenthesis that text starts with, through the one that closes it.
func leadingGroup(text string) string {
	for i, depth := 0, 0; i < len(text) && text[0] == '('; i++ {
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		}
	}
	return ""
}

func parsePattern(texts []string) (p pattern, _ error) {
	for i, text := range texts {
		parsed := p.parseSegment(text)
		if before, wild := strings.CutSuffix(parsed.text, "*"); wild && parsed.kind == literalSegment {
			if i < len(texts)-1 {
				return p, errors.New("a wildcard must end the path")
			}
			parsed, p.params = segment{kind: wildcardSegment, text: before, template: before + "{*}"}, append(p.params, "*")
		}
		p.segments = append(p.segments, parsed)
	}
	return p, nil
}

func (p *pattern) parseSegment(text string) segment {
	var source, template strings.Builder
	known, constrained := len(p.params), false
	literal := func(text string) {
		source.WriteString(regexp.QuoteMeta(text))
		template.WriteString(text)
	}
	for at := paramSyntax().FindStringIndex(text); at != nil; at = paramSyntax().FindStringIndex(text) {
		literal(text[:at[0]])
		name := strings.Trim(text[at[0]:at[1]], ":{}")
		if text = text[at[1]:]; name == "" {
			literal(":")
			continue
		}
		rule := ".*"
		if group := leadingGroup(text); group != "" {
			rule = strings.TrimSuffix(strings.TrimPrefix(group[1:len(group)-1], "^"), "$")
			text, constrained = text[len(group):], true
		}
		p.params = append(p.params, name)
		fmt.Fprintf(&source, "(?P<%s>%s)", paramGroup, rule)
		template.WriteString("{" + name + "}")
	}
	literal(text)
	switch added := p.params[known:]; {
	case len(added) == 0:
		return segment{kind: literalSegment, text: template.String(), template: template.String()}
	case !constrained && template.String() == "{"+added[0]+"}":
		return segment{kind: paramSegment, template: template.String()}
	}
	return segment{kind: mixedSegment, text: "^(?s:" + source.String() + ")$", template: template.String()}
}

// paramGroup tells a parameter's group from those inside its own expression.
const paramGroup = "param"

// literalPattern matches exactly one path, whatever characters it has.
func literalPattern(path string) (p pattern) {
	for text := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		p.segments = append(p.segments, segment{text: text})
	}
	return p
}

func (p pattern) template() string {
	var path strings.Builder
	for _, segment := range p.segments {
		path.WriteString("/" + segment.template)
	}
	return path.String()
}
