package schema

import (
	"math"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// typeSet is a set of types. Each value has exactly one of them.
type typeSet uint16

const (
	stringType typeSet = 1 << iota
	integerType
	fractionType
	booleanType
	arrayType
	objectType
	bytesType
	nullType
	pendingType

	numberType = integerType | fractionType
)

// namedTypes has number before integer, which it includes.
var namedTypes = [...]struct {
	name string
	set  typeSet
}{
	{"string", stringType}, {"number", numberType}, {"integer", integerType}, {"boolean", booleanType},
	{"array", arrayType}, {"object", objectType}, {"bytes", bytesType}, {"null", nullType},
}

func typeNamed(name string) typeSet {
	for _, t := range namedTypes {
		if t.name == name {
			return t.set
		}
	}
	return 0
}

func (s typeSet) String() string {
	var names []string
	for _, t := range namedTypes {
		if s&t.set == t.set {
			names = append(names, t.name)
			s &^= t.set
		}
	}
	return strings.Join(names, " or ")
}

// admits reports whether a schema that declares these types, or none, takes a value of type t.
func (s typeSet) admits(t typeSet) bool { return s == 0 || s&t != 0 }

// typeOf counts timestamps, durations, streams and live objects as objects, as Telo does.
func typeOf(v any) typeSet {
	switch v := v.(type) {
	case string:
		return stringType
	case float64:
		if v == math.Trunc(v) && !math.IsInf(v, 0) {
			return integerType
		}
		return fractionType
	case int64, uint64:
		return integerType
	case value.Digits:
		if strings.Contains(string(v), ".") {
			return fractionType
		}
		return integerType
	case bool:
		return booleanType
	case *value.Map:
		return objectType
	case []any:
		return arrayType
	case nil:
		return nullType
	case []byte:
		return bytesType
	case value.Pending:
		return pendingType
	}
	return objectType
}
