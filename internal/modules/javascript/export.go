package javascript

import (
	"bytes"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// elementSize is what a member of a list or a map is charged, beside its own text or bytes.
const elementSize = 16

// exporter copies one value out of the interpreter, within the limits of a value.
type exporter struct {
	*engine
	// script is where the streams in the value are read.
	script          *script
	elements, bytes int64
}

func (x *exporter) export(v goja.Value, depth int) any {
	if object, isObject := v.(*goja.Object); isObject && !omitted(v) {
		return x.exportObject(object, depth+1)
	}
	switch {
	case omitted(v) || goja.IsNull(v):
		return nil
	case goja.IsNumber(v):
		return v.ToFloat()
	case goja.IsString(v):
		text := v.String()
		x.count(0, int64(len(text)))
		return text
	}
	if whole, isBigInt := v.Export().(*big.Int); isBigInt {
		return x.exportBigInt(whole)
	}
	return v.ToBoolean()
}

// omitted reports whether JSON would leave v out of an object.
func omitted(v goja.Value) bool {
	_, isSymbol := v.(*goja.Symbol)
	return v == nil || goja.IsUndefined(v) || isSymbol || isFunction(v)
}

func isFunction(v goja.Value) bool {
	_, callable := goja.AssertFunction(v)
	return callable
}

func (x *exporter) exportBigInt(whole *big.Int) any {
	if whole.IsInt64() {
		return whole.Int64()
	}
	if !whole.IsUint64() {
		x.throwIf(fmt.Errorf("the script returned a BigInt of %d bits, but an integer has 64", whole.BitLen()))
	}
	return whole.Uint64()
}

func (x *exporter) exportObject(object *goja.Object, depth int) any {
	if depth > value.MaxDepth {
		x.throwIf(fault.Limit("a value may nest %d deep: does the script's result hold itself?", value.MaxDepth))
	}
	origin, _ := originOf[any](x.engine, object)
	switch origin.(type) {
	case *value.Stream, time.Duration:
		return origin
	}
	switch {
	case object.ClassName() == "Array":
		return x.exportArray(object, depth)
	case object.ClassName() == "Date":
		return exportDate(object, origin)
	case object.ExportType() == reflect.TypeFor[[]byte]():
		raw, _ := object.Export().([]byte)
		x.count(0, int64(len(raw)))
		return bytes.Clone(raw)
	case isFunction(object.GetSymbol(goja.SymAsyncIterator)):
		return x.script.exportStream(object)
	}
	if simple := x.apply(x.core.simplified, object); !simple.SameAs(object) {
		return x.export(simple, depth)
	}
	order, _ := origin.(writtenOrder)
	return x.exportMap(object, order, depth)
}

// exportDate gives back the timestamp that an unchanged Date came from, which may have microseconds.
func exportDate(date *goja.Object, origin any) any {
	instant, isValid := date.Export().(time.Time)
	if !isValid {
		return nil
	}
	if exact, imported := origin.(time.Time); imported && exact.UnixMilli() == instant.UnixMilli() {
		return exact
	}
	return instant.UTC()
}

func (x *exporter) exportArray(array *goja.Object, depth int) []any {
	length := array.Get("length").ToInteger()
	x.count(length, 0)
	items := make([]any, length)
	for i := range length {
		items[i] = x.export(array.GetIdx(i), depth)
	}
	return items
}

func (x *exporter) exportMap(object *goja.Object, order writtenOrder, depth int) *value.Map {
	keys := object.Keys()
	x.count(int64(len(keys)), 0)
	if order != nil {
		keys = slices.Concat(order, keys)
	}
	fields := value.NewMap(len(keys))
	for _, key := range keys {
		if fields.Has(key) {
			continue
		}
		if member := object.Get(key); !omitted(member) {
			fields.Set(key, x.export(member, depth))
		}
	}
	return fields
}

func (x *exporter) count(elements, size int64) {
	x.elements += elements
	x.bytes += size + elements*elementSize
	if x.elements > value.MaxElements {
		x.throwIf(fault.Limit("a value may have %d elements", value.MaxElements))
	}
	if x.bytes-x.elements*elementSize > value.MaxBytes {
		x.throwIf(fault.Limit("a value may take %d MiB", value.MaxBytes>>20))
	}
}
