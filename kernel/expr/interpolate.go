package expr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The codes of a hole whose value has no text: found by Check, and found by Eval.
const (
	CodeHoleNotConvertible = "INTERPOLATION_HOLE_NOT_CONVERTIBLE"
	errHoleNotConvertible  = "ERR_INTERPOLATION_HOLE_NOT_CONVERTIBLE"
)

// interpolation is the name of an opText node whose parts convert as string() does.
const interpolation = "interpolate"

// kindWithText holds the kinds that string() takes.
const kindWithText = kindString | kindBool | kindNumber | kindBytes | kindTimestamp | kindDuration | kindURL

// Interpolate compiles the text of `!interpolate`, and returns nil if it has no holes. The result is
// always text. Each hole converts as string() does, so null, a list and a map fail.
func Interpolate(text string) (*Expr, error) {
	literals, _, trees, err := scan(text)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, opener) }):
		return nil, &SyntaxError{Message: "a `${{` has no expression and `}}` after it; for the characters themselves, write ${{ '${{' }}"}
	case len(trees) == 0:
		return nil, nil
	}
	joined := textOf(literals, trees)
	joined.name = interpolation
	return newExpr(text, joined), nil
}

func (l *lowerer) interpolate(n *node) code {
	parts := l.lowerAll(n.args)
	return code{run: func(f *frame) (any, error) {
		var out strings.Builder
		for i, part := range parts {
			v, err := part.run(f)
			if err != nil {
				return nil, err
			}
			if _, isText := v.(string); !isText {
				v, err = holeText(n.args[i], v, n.dialect)
				if err != nil {
					return nil, err
				}
			}
			if err := f.write(&out, v); err != nil {
				return nil, err
			}
		}
		return out.String(), nil
	}}
}

func holeText(hole *node, v any, dialect Dialect) (string, error) {
	v, _ = unwrap(v)
	switch v := v.(type) {
	case float64:
		return formatDouble(v), nil
	case []byte:
		return decodeText(v), nil
	case time.Time:
		if dialect&PlainForms != 0 {
			return value.PlainTimestamp(v), nil
		}
	}
	if found := kindOf(v); found&kindWithText == 0 {
		return "", fault.New(errHoleNotConvertible, "%s", withoutText(hole, found))
	}
	return value.Text(v)
}

func withoutText(hole *node, found kind) string {
	advice := "read the field that you mean"
	switch found {
	case kindNull:
		advice = fmt.Sprintf("give it a fallback, as in default(%s, '')", hole)
	case kindList:
		advice = "join it, or use json()"
	case kindMap:
		advice += ", or use json()"
	case kindOptional:
		advice = "give it a fallback with orValue()"
	}
	return fmt.Sprintf("the hole `%s` is of type %s, which has no text; %s", hole, found, advice)
}

// text checks the parts of a text.
func (c *checker) text(n *node) inferred {
	for _, part := range n.args {
		before := len(c.problems)
		result := c.check(part)
		if n.name != interpolation || len(c.problems) > before {
			continue
		}
		problem, mayBeNull := c.unguarded(part, result.declared)
		if result.declared.ValueType() == streamType {
			result.kinds = kindStream
		}
		hasText := result.kinds&kindWithText != 0
		switch {
		// A mere warning must not hide the error of a value that never has text.
		case mayBeNull && part.path() != nil && (hasText || !problem.Unseen):
			problem.Message = fmt.Sprintf("'%s' may be null, which has no text: guard it, as in default(%[1]s, '')", part)
			c.report(problem, nil, nil)
		case !hasText:
			c.report(Problem{Code: CodeHoleNotConvertible, Message: withoutText(part, result.kinds)}, nil, nil)
		}
	}
	return plain(kindString)
}

// ReadHoles reports whether each `${{` in text opens a hole. If the text is one hole and white space, it
// also returns that hole's source.
func ReadHoles(text string) (lone string, readable bool) {
	for done := 0; ; {
		start, end, found := nextExpression(text, done)
		switch {
		case !found:
			return "", !strings.Contains(text[done:], opener)
		case strings.Contains(text[done:start-len(opener)], opener):
			return "", false
		case trimSpace(text[:start-len(opener)]) == "" && trimSpace(text[end+len(closer):]) == "":
			return trimSpace(text[start:end]), true
		}
		done = end + len(closer)
	}
}
