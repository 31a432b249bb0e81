package kernel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// redaction is one walk of a Redactor through a value. The parts in which nothing changes are shared.
type redaction struct {
	*Redactor
	elements int
}

// value returns v without secrets, and whether that differs from v. A value that is too large or too deep
// to search is hidden whole.
func (w *redaction) value(v any, depth int) (clean any, changed bool) {
	w.elements++
	if w.elements > value.MaxElements || depth > value.MaxDepth {
		return redacted, true
	}
	switch typed := v.(type) {
	case string:
		if hidden := w.Text(typed); hidden != typed {
			return hidden, true
		}
	case []byte:
		if text := string(typed); w.Text(text) != text {
			return redacted, true
		}
	case float64, int64, uint64:
		if w.isSecretNumber(v) {
			return redacted, true
		}
	case []any:
		return w.list(typed, depth)
	case *value.Map:
		return w.fields(typed, depth)
	case *program.Statement:
		if values, changed := w.list(typed.Values, depth); changed {
			return &program.Statement{Fragments: typed.Fragments, Values: values}, true
		}
	case *value.URL:
		if typed.HasPassword() {
			return redacted, true
		}
		if clean := w.Text(typed.String()); clean != typed.String() {
			return clean, true
		}
	case value.Object:
		fields, _ := typed.Fields()
		if fields, changed := w.fields(fields, depth); changed {
			return fields, true
		}
	}
	return v, false
}

// isSecretNumber passes over the fractions and small numbers that fill a log: times, counts and statuses.
func (w *redaction) isSecretNumber(number any) bool {
	const minDistinctNumber = 1000
	if whole, isWhole := value.AsInt(number); !isWhole || max(whole, -whole) < minDistinctNumber {
		return false
	}
	text := scalarText(number)
	return w.Text(text) != text
}

func (w *redaction) list(items []any, depth int) (_ []any, copied bool) {
	for i, item := range items {
		clean, changed := w.value(item, depth+1)
		if !changed {
			continue
		}
		if !copied {
			items, copied = slices.Clone(items), true
		}
		items[i] = clean
	}
	return items, copied
}

func (w *redaction) fields(fields *value.Map, depth int) (*value.Map, bool) {
	values, changed := w.list(fields.Values(), depth)
	if slices.ContainsFunc(fields.Keys(), func(key string) bool { return w.key(key) != key }) {
		renamed := value.NewMap(len(values))
		for i, key := range fields.Keys() {
			renamed.Set(w.key(key), values[i])
		}
		return renamed, true
	}
	if changed {
		return fields.Refill(values), true
	}
	return fields, false
}

// key keeps a short key, which is more likely the name of a field than a secret.
func (w *redaction) key(key string) string {
	if len(key) < minEmbedded {
		return key
	}
	return w.Text(key)
}

// holdsPassword finds a URL that is a secret, though it may have been built by a call.
func holdsPassword(v any) bool {
	for leaf := range value.Leaves(v) {
		if address, isURL := leaf.(*value.URL); isURL && address.HasPassword() {
			return true
		}
	}
	return false
}
