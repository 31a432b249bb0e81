package expr

import (
	"errors"
	"strings"
	"unicode"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	opener = "${{"
	closer = "}}"
)

// CompileText compiles text with `${{ }}` in it, and returns nil if it has none. Text that is one
// expression and white space gives that expression's value. Any other gives text, in which null
// is left out.
func CompileText(text string) (*Expr, error) {
	if !strings.Contains(text, opener) {
		return nil, nil
	}
	literals, sources, trees, err := scan(text)
	if err != nil || len(trees) == 0 {
		return nil, err
	}
	if len(trees) == 1 && trimSpace(literals[0]) == "" && trimSpace(literals[1]) == "" {
		return newExpr(sources[0], trees[0]), nil
	}
	return newExpr(text, textOf(literals, trees)), nil
}

func textOf(literals []string, trees []*node) *node {
	joined := &node{op: opText}
	for i, literal := range literals {
		if literal != "" {
			joined.args = append(joined.args, &node{op: opLiteral, value: literal})
		}
		if i < len(trees) {
			joined.args = append(joined.args, trees[i])
		}
	}
	return joined
}

// Split returns the expressions in text, and the literals around them, of which there is one more.
func Split(text string) (literals []string, exprs []*Expr, err error) {
	literals, sources, trees, err := scan(text)
	for i, tree := range trees {
		exprs = append(exprs, newExpr(sources[i], tree))
	}
	return literals, exprs, err
}

// scan splits text at its `${{ }}` holes, and parses each. There is one more literal than there are holes.
func scan(text string) (literals, sources []string, trees []*node, err error) {
	done := 0
	for {
		start, end, found := nextExpression(text, done)
		if !found {
			return append(literals, text[done:]), sources, trees, nil
		}
		source := trimSpace(text[start:end])
		tree, err := parse(source)
		if syntax, ok := errors.AsType[*SyntaxError](err); ok {
			syntax.Offset += start + strings.Index(text[start:end], source)
		}
		if err != nil {
			return nil, nil, nil, err
		}
		literals = append(literals, text[done:start-len(opener)])
		sources, trees = append(sources, source), append(trees, tree)
		done = end + len(closer)
	}
}

// nextExpression finds what stands between the next pair of delimiters. An opener that is never closed
// is ordinary text.
func nextExpression(text string, from int) (start, end int, found bool) {
	for {
		opened := strings.Index(text[from:], opener)
		if opened < 0 {
			return 0, 0, false
		}
		start = from + opened + len(opener)
		if length := balancedLength(text[start:]); length > 0 {
			return start, start + length, true
		}
		// An expression with an open quote or brace still ends here, so that its mistake is reported.
		length := strings.IndexByte(text[start:], '}')
		if length < 0 {
			return 0, 0, false
		}
		from = start + length
		if length > 0 && strings.HasPrefix(text[from:], closer) {
			return start, from, true
		}
	}
}

// balancedLength returns the offset of the first closer outside quotes and maps, or 0 if there is none.
// It gives up at what no expression holds, so that text full of openers is not read again and again.
func balancedLength(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], closer):
			return i
		case c == '}' || c == '$' || c == '\\':
			return 0
		}
	}
	return 0
}

// trimSpace trims what JavaScript counts as white space.
func trimSpace(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == '\uFEFF' || (unicode.IsSpace(r) && r != '\u0085') })
}

func (l *lowerer) text(n *node) code {
	if n.name == interpolation {
		return l.interpolate(n)
	}
	parts := l.lowerAll(n.args)
	return code{run: func(f *frame) (any, error) {
		var out strings.Builder
		for _, part := range parts {
			v, err := part.run(f)
			if err != nil {
				return nil, err
			}
			v, _ = unwrap(v)
			if v == nil {
				continue
			}
			if err := f.write(&out, v); err != nil {
				return nil, err
			}
		}
		return out.String(), nil
	}}
}

// write adds v to text that is being built.
func (f *frame) write(out *strings.Builder, v any) error {
	text, ok := v.(string)
	if !ok {
		plain, err := f.export(v)
		if err == nil {
			err = f.measure(plain)
		}
		if err != nil {
			return err
		}
		return f.writeValue(out, plain)
	}
	if out.Len()+len(text) > value.MaxBytes {
		return errTooLarge()
	}
	out.WriteString(text)
	return f.makeText(len(text))
}

func (f *frame) writeValue(out *strings.Builder, v any) error {
	if list, ok := v.([]any); ok {
		return f.writeList(out, list)
	}
	text, err := value.Text(v)
	if err != nil {
		return err
	}
	return f.write(out, text)
}

// writeList writes as JavaScript does: with commas, without brackets, and with nothing for null.
func (f *frame) writeList(out *strings.Builder, list []any) error {
	for i, item := range list {
		if i > 0 {
			out.WriteByte(',')
		}
		if item == nil {
			continue
		}
		if err := f.writeValue(out, item); err != nil {
			return err
		}
	}
	return f.makeText(len(list))
}

func (f *frame) text(v any) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	var out strings.Builder
	err := f.write(&out, v)
	return out.String(), err
}
