package javascript

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// hidden has no exported member, so a script that finds one reaches nothing of Go through it.
type hidden struct{ value any }

// writtenOrder is the order of a map's keys, which JavaScript changes if some look like indexes.
type writtenOrder []string

// toJS copies a value into the interpreter, so that a script may change its inputs.
func (e *engine) toJS(v any) goja.Value {
	switch v := v.(type) {
	case nil, bool, float64, string:
		return e.vm.ToValue(v)
	case int64:
		return e.vm.ToValue(big.NewInt(v))
	case uint64:
		return e.vm.ToValue(new(big.Int).SetUint64(v))
	case []byte:
		return e.apply(e.library("buffer").Get("wrap"), e.vm.ToValue(e.vm.NewArrayBuffer(bytes.Clone(v))))
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = e.toJS(item)
		}
		return e.vm.NewArray(items...)
	case *value.Map:
		return e.importMap(v)
	case time.Time:
		return e.standFor(e.apply(e.core.newDate, e.vm.ToValue(v.UnixMilli())), v)
	case time.Duration:
		return e.standFor(e.apply(e.core.newDuration, e.toJS(int64(v))), v)
	case *value.URL:
		return e.toJS(v.String())
	case *value.Stream:
		return e.importStream(v)
	case value.Object:
		fields, err := v.Fields()
		e.throwIf(err)
		return e.importMap(fields)
	}
	e.throwIf(fmt.Errorf("a script cannot be given this %s", value.TypeName(v)))
	return nil
}

func (e *engine) importMap(m *value.Map) goja.Value {
	object := e.vm.NewObject()
	for key, member := range m.All() {
		// Defined and not set, so that __proto__ is a key like any other.
		rethrow(object.DefineDataProperty(key, e.toJS(member), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	if slices.ContainsFunc(m.Keys(), func(key string) bool { return key != "" && '0' <= key[0] && key[0] <= '9' }) {
		return e.standFor(object, writtenOrder(m.Keys()))
	}
	return object
}

// standFor marks an object with the Go value that it came from.
func (e *engine) standFor(object goja.Value, origin any) goja.Value {
	rethrow(object.ToObject(e.vm).DefineDataPropertySymbol(e.origin, e.vm.ToValue(hidden{origin}), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	return object
}

// originOf returns the T that standFor marked v with.
func originOf[T any](e *engine, v goja.Value) (origin T, found bool) {
	if object, isObject := v.(*goja.Object); isObject {
		if mark := object.GetSymbol(e.origin); mark != nil {
			held, _ := mark.Export().(hidden)
			origin, found = held.value.(T)
		}
	}
	return origin, found
}
