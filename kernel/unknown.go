package kernel

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// In a rehearsal, a value that only a real boot could give is replaced by an unknown: a string with a
// recognizable prefix. Being a string, it passes through configurations and controllers that know nothing
// of rehearsals. An expression that depends on an unknown is not evaluated, and gives another one.

const (
	unknownPrefix = "unknown-c7e1f0a9-"
	drawnSuffix   = "-drawn"
	// UnknownFields is the key of an unknown in a map that may have more fields than it shows, at any depth.
	UnknownFields = "(unknown fields)"
)

// Unknown returns a placeholder for a value that a [Rehearsal] cannot know. It is a string with a hash of
// decidedBy, which should be all that determines the real value. Two unknowns are then equal only if their
// real values would be.
func Unknown(decidedBy ...string) string {
	return fmt.Sprintf("%s%.8x", unknownPrefix, sha256.Sum256(fmt.Appendf(nil, "%q", decidedBy)))
}

// NewUnknown returns an unknown that equals no other.
func NewUnknown() string { return Unknown(rand.Text()) }

// IsUnknown reports whether a value is an unknown, or a text that has been made of one.
func IsUnknown(v any) bool {
	text, _ := v.(string)
	return strings.Contains(text, unknownPrefix)
}

// IsDrawn reports whether a value is unknown only because it is generated: drawn at random, or read from
// the clock.
func IsDrawn(v any) bool {
	text, _ := v.(string)
	return IsUnknown(text) && strings.HasSuffix(text, drawnSuffix)
}

// NameUnknowns returns a text in which each unknown reads as name.
func NameUnknowns(text, name string) string { return unknownForm().ReplaceAllLiteralString(text, name) }

var unknownForm = lazy.Regexp(unknownPrefix + `[0-9a-f]*(` + drawnSuffix + `)?`)

// HoldsUnknown reports whether any part of a value is unknown.
func HoldsUnknown(v any) bool {
	for leaf := range value.Leaves(withObjectsExpanded(v)) {
		if IsUnknown(leaf) {
			return true
		}
	}
	return false
}

// withObjectsExpanded replaces each value.Object with its fields.
func withObjectsExpanded(v any) any {
	whole, err := value.Rewrite(v, func(leaf any) (any, bool, error) {
		object, isObject := leaf.(value.Object)
		if !isObject {
			return nil, false, nil
		}
		fields, err := object.Fields()
		if err != nil {
			return NewUnknown(), true, nil //nolint:nilerr // What cannot be listed is not known.
		}
		return withObjectsExpanded(fields), true, nil
	})
	if err != nil {
		return NewUnknown()
	}
	return whole
}

// evaluateKnown evaluates an expression in a rehearsal. If the result would depend on an unknown, it
// returns another unknown, derived from the expression and all that it reads. Otherwise it evaluates as
// usual, but replaces a generated result with unknowns.
func evaluateKnown(e *expr.Expr, scope *expr.Scope, evaluate func() (any, error)) (any, error) {
	var read []any
	for _, chain := range e.Paths() {
		v, err := readKnown(scope, chain)
		if err != nil {
			return nil, err
		}
		read = append(read, v)
	}
	varies := e.VaryingCalls() != nil
	// A map or a list that is only handed on keeps what is known of it.
	isHandedOn := e.Chain() != nil && !slices.ContainsFunc(read, IsUnknown)
	if !isHandedOn && HoldsUnknown(read) && slices.ContainsFunc(e.Uses(), func(use expr.Use) bool { return usesUnknown(scope, use) }) {
		if readsOnlyDrawn(e, read) {
			return NewUnknown() + drawnSuffix, nil
		}
		inputs, err := value.AppendJSON(nil, withObjectsExpanded(read))
		if varies || err != nil {
			return NewUnknown(), nil //nolint:nilerr // What is no data cannot be compared.
		}
		return Unknown(e.Source(), string(inputs)), nil
	}
	result, err := evaluate()
	if err != nil || !varies {
		return result, err
	}
	// A real boot draws other values, in the same shape.
	return value.Rewrite(result, func(leaf any) (any, bool, error) { return NewUnknown() + drawnSuffix, leaf != nil, nil })
}

// usesUnknown reports whether one use of a variable depends on an unknown. It follows a loop over a list
// into each item, so that the names of objects count as known even though their status is not. A loop over
// a map counts as a use of the whole map.
func usesUnknown(scope *expr.Scope, use expr.Use) bool {
	many := slices.IndexFunc(use.Path, func(key string) bool { return key == expr.AnyItem || key == expr.AnyMember })
	if many < 0 {
		many = len(use.Path)
	}
	read, err := readKnown(scope, use.Path[:many])
	items, isList := read.([]any)
	switch {
	case err != nil:
		return true
	case !isList:
		// A map may have keys yet to come.
		_, isMap := read.(*value.Map)
		return isMap && use.Depth == expr.Surface || HoldsUnknown(read)
	case many == len(use.Path):
		// An item that is unknown may be null, and so be left out.
		return slices.ContainsFunc(items, IsUnknown) || use.Depth != expr.Surface && HoldsUnknown(items)
	}
	for i := range items {
		use.Path = slices.Clone(use.Path)
		use.Path[many] = strconv.Itoa(i)
		if usesUnknown(scope, use) {
			return true
		}
	}
	return false
}

// readsOnlyDrawn reports whether every unknown that an expression reads is a generated value from its
// instance or its import. Its own result then counts as generated too.
func readsOnlyDrawn(e *expr.Expr, read []any) bool {
	for i, chain := range e.Paths() {
		for leaf := range value.Leaves(withObjectsExpanded(read[i])) {
			if IsUnknown(leaf) && (!IsDrawn(leaf) || chain[0] == "resources") {
				return false
			}
		}
	}
	return true
}

// readKnown follows a chain of fields as far as it leads. It fails only for a resource that is not initialized.
func readKnown(scope *expr.Scope, chain []string) (any, error) {
	at, _ := scope.Lookup(chain[0])
	// rest is the unknown for the fields that the maps on the way do not show.
	var rest any
	for _, key := range chain[1:] {
		if object, isObject := at.(value.Object); isObject {
			field, found, err := object.Field(key)
			if isDeferral(err) {
				return nil, err
			} else if found && err == nil {
				at = field
				continue
			}
			at = withObjectsExpanded(object)
		}
		switch holder := at.(type) {
		case *value.Map:
			if holder.Has(UnknownFields) {
				rest = holder.At(UnknownFields)
			}
			if !holder.Has(key) {
				return rest, nil
			}
			at = holder.At(key)
		case []any:
			if _, err := strconv.Atoi(key); err != nil {
				return at, nil
			}
			at = itemAt(holder, key)
		default:
			return at, nil
		}
	}
	return at, nil
}
