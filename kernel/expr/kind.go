package expr

import (
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// kind is a set of CEL types, without their parameters, as bits. A value has exactly one; a static type may
// have several. It has nothing to do with the kind of a resource.
type kind uint32

const (
	kindNull kind = 1 << iota
	kindBool
	kindInt
	kindUint
	kindDouble
	kindString
	kindBytes
	kindList
	kindMap
	kindTimestamp
	kindDuration
	kindOptional
	kindType
	kindStream
	kindURL
	kindOpaque

	kindDyn    = kindOpaque<<1 - 1
	kindNumber = kindInt | kindUint | kindDouble
)

var kindNames = [...]string{
	"null", "bool", "int", "uint", "double", "string", "bytes", "list", "map",
	"timestamp", "duration", "optional", "type", "stream", "url", "resource",
}

func (k kind) String() string {
	if k == kindDyn {
		return "dyn"
	}
	var names []string
	for ; k != 0; k &= k - 1 {
		names = append(names, kindNames[bits.TrailingZeros32(uint32(k))])
	}
	return strings.Join(names, "|")
}

func kindOf(v any) kind {
	switch v.(type) {
	case nil:
		return kindNull
	case string:
		return kindString
	case float64:
		return kindDouble
	case int64:
		return kindInt
	case bool:
		return kindBool
	case []any:
		return kindList
	case *value.Map:
		return kindMap
	case uint64:
		return kindUint
	case []byte:
		return kindBytes
	case time.Time:
		return kindTimestamp
	case time.Duration:
		return kindDuration
	case optional:
		return kindOptional
	case typeName:
		return kindType
	case *value.Stream:
		return kindStream
	case *value.URL:
		return kindURL
	case value.Object:
		return kindMap
	}
	return kindOpaque
}

// optional is the result of `.?` and `[?]`.
type optional struct {
	value   any
	present bool
}

// unwrap returns the content of an optional, and any other value as it is.
func unwrap(v any) (content any, present bool) {
	if o, ok := v.(optional); ok {
		return o.value, o.present
	}
	return v, true
}

// typeName is the result of type().
type typeName string

func typeOf(v any) typeName {
	switch k := kindOf(v); k {
	case kindNull:
		return "null_type"
	case kindTimestamp:
		return "google.protobuf.Timestamp"
	case kindDuration:
		return "google.protobuf.Duration"
	case kindURL:
		return "Telo.Url"
	default:
		return typeName(k.String())
	}
}

func typeNamed(name string) (typeName, bool) {
	switch name {
	case "null_type", "bool", "int", "uint", "double", "string", "bytes", "list", "map", "type",
		"google.protobuf.Timestamp", "google.protobuf.Duration":
		return typeName(name), true
	}
	return "", false
}

// keyText returns the text under which a map keeps key.
func keyText(key any) (string, bool) {
	switch key := key.(type) {
	case string:
		return key, true
	case int64:
		return strconv.FormatInt(key, 10), true
	case uint64:
		return strconv.FormatUint(key, 10), true
	case float64:
		return value.FormatDouble(key), true
	case bool:
		return strconv.FormatBool(key), true
	case nil:
		return "null", true
	}
	return "", false
}

// asMap returns the entries of a value whose kind is map.
func asMap(v any) (*value.Map, error) {
	if object, ok := v.(value.Object); ok {
		return object.Fields()
	}
	entries, _ := v.(*value.Map)
	return entries, nil
}
