package schema

import (
	"math"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Accept converts a part of an HTTP request to the types that the schema declares, checks it, and fills its
// defaults.
//
// A value that fits stays as it was sent. Otherwise a scalar is converted to another scalar type, or to a
// list of one, and a list of one to its item. Null is never converted. Properties that
// `additionalProperties: false` forbids are dropped. Accept never changes v, and charges for the copies
// that it makes.
func (s *Schema) Accept(v any, charge value.Charge) (any, error) {
	return s.AcceptWith(ConvertAndDrop, v, charge)
}

// Leniency says what is mended in a part of a request that does not fit its schema.
type Leniency uint8

const (
	// ConvertAndDrop is what Accept does.
	ConvertAndDrop Leniency = iota
	// Convert refuses a property that the schema forbids.
	Convert
	// Exact refuses a value of another type too. It still reads the value types that are sent as text.
	Exact
)

// AcceptWith is Accept with less leniency.
func (s *Schema) AcceptWith(leniency Leniency, v any, charge value.Charge) (any, error) {
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	switch leniency {
	case ConvertAndDrop:
		v, _, err = validator.coerce(v, ofRequest, charge)
	case Convert:
		v, _, err = validator.coerce(v, ofClosedRequest, charge)
	case Exact:
		v, err = s.DecodeText(v, charge)
	}
	if err != nil {
		return nil, err
	}
	return validator.apply(v, charge)
}

// coercion says which conversions a walker makes.
type coercion uint8

const (
	noCoercion coercion = iota
	ofRequest
	// ofClosedRequest drops no property.
	ofClosedRequest
	ofResponse
)

// coerce converts what it can of x, and leaves the rest for a check to report. fitted is true if x was
// valid without any conversion.
func (v *Validator) coerce(x any, how coercion, charge value.Charge) (_ any, fitted bool, _ error) {
	w := v.walker(x, options{coerce: how, thorough: true})
	w.meter.Charge = charge
	coerced, result := w.visit(v.nodes[0], x)
	return coerced, result != no && w.edits == 0, w.err
}

// convert gives v a type that n admits, where the options call for that.
func (w *walker) convert(n *node, v any) (any, bool) {
	var converted any
	var ok bool
	switch w.coerce {
	case ofRequest, ofClosedRequest:
		converted, ok = convertSent(n, v)
	case ofResponse:
		converted, ok = convertExactly(n.types, v)
	case noCoercion:
	}
	if !ok {
		return v, false
	}
	text, _ := converted.(string)
	w.allocate(value.ListBytes + len(text))
	w.edits++
	return converted, true
}

func (w *walker) dropAdditional(rules *objectRules, object *value.Map) *value.Map {
	var kept *value.Map
	for i, name := range object.Keys() {
		switch declared := w.declares(rules, name); {
		case declared && kept != nil:
			kept.Set(name, object.Values()[i])
		case !declared && kept == nil:
			w.allocateMap(object.Len())
			kept = value.NewMap(object.Len() - 1)
			for j, earlier := range object.Keys()[:i] {
				kept.Set(earlier, object.Values()[j])
			}
		}
	}
	if kept == nil {
		return object
	}
	w.edits += object.Len() - kept.Len()
	return kept
}

// convertSent converts v to the first of n's types that it can become.
func convertSent(n *node, v any) (any, bool) {
	if items, isList := v.([]any); isList && len(items) == 1 && n.types != objectType {
		v = items[0]
		if n.types.admits(typeOf(v)) {
			return v, true
		}
	}
	if typeOf(v)&(stringType|numberType|booleanType) == 0 {
		return nil, false
	}
	for _, wanted := range n.declared {
		if converted, ok := convertScalar(v, wanted); ok {
			return converted, true
		}
	}
	return nil, false
}

func convertScalar(v any, wanted typeSet) (any, bool) {
	switch wanted {
	case stringType:
		text, err := value.Text(v)
		return text, err == nil && !mayBeRounded(v)
	case integerType:
		number, ok := convertToNumber(v)
		return number, ok && typeOf(number) == integerType && !mayBeRounded(number)
	case numberType:
		return convertToNumber(v)
	case booleanType:
		if v == "true" || v == "false" {
			return v == "true", true
		}
		return bitAsBoolean(v)
	case nullType:
		// A query has no other way to say null.
		return nil, v == ""
	case arrayType:
		return []any{v}, true
	case bytesType:
		return readBytes(v)
	default:
		return nil, false
	}
}

// mayBeRounded reports whether v is a double so large that it stands for several whole numbers.
func mayBeRounded(v any) bool {
	double, isDouble := v.(float64)
	return isDouble && math.Abs(double) > 1<<53
}

func bitAsBoolean(v any) (any, bool) {
	number, isNumber := value.AsFloat(v)
	return number == 1, isNumber && (number == 0 || number == 1)
}

// convertToNumber is JavaScript's Number(v) for text and booleans, except that no text is infinite,
// blank text is no number, and whole numbers past 2^53 stay exact.
func convertToNumber(v any) (any, bool) {
	switch v := v.(type) {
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
