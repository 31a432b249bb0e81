package schema

import (
	"math"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Coerce converts a part of an HTTP request to the types that the schema declares, as Fastify does.
// Scalars turn into each other, a scalar into a list of one and back, and properties that
// `additionalProperties: false` forbids are dropped. What cannot be converted is left for
// Validator.Apply to report, which also fills the defaults. It never changes v.
func (s *Schema) Coerce(v any) any {
	validator, err := s.validator()
	if err != nil {
		return v
	}
	w := newWalker(v, options{coerce: true, thorough: true})
	if coerced, _ := w.visit(validator.nodes[0], v); w.err == nil {
		return coerced
	}
	return v
}

func (w *walker) dropAdditional(rules *objectRules, object *value.Map) *value.Map {
	var kept *value.Map
	for i, name := range object.Keys() {
		switch declared := w.declares(rules, name); {
		case declared && kept != nil:
			kept.Set(name, object.Values()[i])
		case !declared && kept == nil:
			kept = value.NewMap(object.Len() - 1)
			for j, earlier := range object.Keys()[:i] {
				kept.Set(earlier, object.Values()[j])
			}
		}
	}
	if kept == nil {
		return object
	}
	w.edits++
	return kept
}

// coerce converts v to the first of n's types that it can become.
func coerce(n *node, v any) (any, bool) {
	if items, isList := v.([]any); isList && len(items) == 1 && n.types != objectType {
		if v = items[0]; n.types.admits(typeOf(v)) {
			return v, true
		}
	}
	if typeOf(v)&(stringType|numberType|booleanType|nullType) == 0 {
		return nil, false
	}
	for _, wanted := range n.declared {
		if coerced, ok := coerceScalar(v, wanted); ok {
			return coerced, true
		}
	}
	return nil, false
}

func coerceScalar(v any, wanted typeSet) (any, bool) {
	number, isNumber := value.AsFloat(v)
	switch wanted {
	case stringType:
		return convertToText(v, ""), true
	case integerType, numberType:
		converted, ok := convertToNumber(v)
		return converted, ok && v != "" && wanted.admits(typeOf(converted))
	case booleanType:
		isTrue := v == "true" || number == 1
		return isTrue, isTrue || v == "false" || v == nil || isNumber && number == 0
	case nullType:
		return nil, v == "" || v == false || isNumber && number == 0
	case arrayType:
		return []any{v}, true
	default:
		return nil, false
	}
}

// convertToNumber is JavaScript's Number(v) for scalars, except that no text is infinite and that
// whole numbers past 2^53 stay exact.
func convertToNumber(v any) (any, bool) {
	switch v := v.(type) {
	case float64, int64, uint64:
		return v, true
	case nil:
		return 0.0, true
	case bool:
		if v {
			return 1.0, true
		}
		return 0.0, true
	case string:
		return parseNumber(strings.TrimSpace(v))
	}
	return nil, false
}

func parseNumber(text string) (any, bool) {
	switch {
	case text == "":
		return 0.0, true
	case len(text) > 2 && text[0] == '0' && strings.ContainsAny(text[1:2], "xXoObB"):
		whole, err := strconv.ParseInt(text, 0, 64)
		return value.Whole(whole), err == nil && !strings.Contains(text, "_")
	case strings.Trim(text, "0123456789+-.eE") != "":
		return nil, false
	}
	parsed, err := value.ParseNumber(text)
	double, _ := value.AsFloat(parsed)
	return parsed, err == nil && !math.IsInf(double, 0)
}
