package starlark

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// toStarlark copies a value, so that a script may change its inputs. Whole numbers become ints.
func toStarlark(v any) (starlark.Value, error) {
	if whole, isWhole := value.AsInt(v); isWhole {
		return starlark.MakeInt64(whole), nil
	}
	switch v := v.(type) {
	case nil:
		return starlark.None, nil
	case bool:
		return starlark.Bool(v), nil
	case float64:
		return starlark.Float(v), nil
	case uint64:
		return starlark.MakeUint64(v), nil
	case string:
		return starlark.String(v), nil
	case []byte:
		return starlark.Bytes(v), nil
	case time.Time, time.Duration, *value.URL:
		text, err := value.Text(v)
		return starlark.String(text), err
	case []any:
		return toList(v)
	case *value.Map:
		return toDict(v)
	case value.Object:
		fields, err := v.Fields()
		if err != nil {
			return nil, err
		}
		return toDict(fields)
	}
	return nil, fmt.Errorf("a Starlark script cannot be given a %s", value.TypeName(v))
}

func toList(items []any) (_ starlark.Value, err error) {
	converted := make([]starlark.Value, len(items))
	for i, item := range items {
		if converted[i], err = toStarlark(item); err != nil {
			return nil, err
		}
	}
	return starlark.NewList(converted), nil
}

func toDict(fields *value.Map) (starlark.Value, error) {
	dict := starlark.NewDict(fields.Len())
	for key, member := range fields.All() {
		converted, err := toStarlark(member)
		if err == nil {
			err = dict.SetKey(starlark.String(key), converted)
		}
		if err != nil {
			return nil, err
		}
	}
	return dict, nil
}

// exportResult converts what run returned.
func exportResult(ctx context.Context, result starlark.Value) (any, error) {
	var x exporter
	exported, err := x.export(result, 0)
	if err != nil {
		return nil, err
	}
	return exported, expr.Spend(ctx, x.elements, x.bytes+x.elements*elementSize)
}

// elementSize is what a value is charged, beside its own text or bytes.
const elementSize = 16

// exporter copies one value out of a script, within the limits of a value.
type exporter struct{ elements, bytes int64 }

func (x *exporter) export(v starlark.Value, depth int) (any, error) {
	x.elements++
	switch {
	case depth > value.MaxDepth:
		return nil, fault.Limit("a value may nest %d deep: does the script's result hold itself?", value.MaxDepth)
	case x.elements > value.MaxElements:
		return nil, fault.Limit("a value may have %d elements", value.MaxElements)
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Float:
		return float64(v), nil
	case starlark.Int:
		return exportInt(v)
	case starlark.String:
		return string(v), x.count(len(v))
	case starlark.Bytes:
		return []byte(v), x.count(len(v))
	case *starlark.Dict:
		return x.exportDict(v, depth+1)
	case starlark.Iterable:
		return x.exportList(v, depth+1)
	}
	return nil, fmt.Errorf("a Starlark script cannot return a %s", v.Type())
}

func (x *exporter) count(size int) error {
	if x.bytes += int64(size); x.bytes > value.MaxBytes {
		return fault.Limit("a value may take %d MiB", value.MaxBytes>>20)
	}
	return nil
}

func exportInt(n starlark.Int) (any, error) {
	if signed, fits := n.Int64(); fits {
		return value.Whole(signed), nil
	}
	if unsigned, fits := n.Uint64(); fits {
		return unsigned, nil
	}
	return nil, errors.New("the script returned an int of more than 64 bits")
}

func (x *exporter) exportList(iterable starlark.Iterable, depth int) (any, error) {
	if starlark.Len(iterable) > value.MaxElements {
		return nil, fault.Limit("a value may have %d elements", value.MaxElements)
	}
	items := []any{}
	for element := range starlark.Elements(iterable) {
		item, err := x.export(element, depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (x *exporter) exportDict(dict *starlark.Dict, depth int) (any, error) {
	fields := value.NewMap(dict.Len())
	for key, element := range dict.Entries() {
		name, isText := starlark.AsString(key)
		if !isText {
			return nil, fmt.Errorf("the keys of a returned dict must be strings, and one is a %s", key.Type())
		}
		member, err := x.export(element, depth)
		if err != nil {
			return nil, err
		}
		fields.Set(name, member)
	}
	return fields, nil
}
