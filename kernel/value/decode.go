package value

import (
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode"
)

// Decoder is implemented by a type that reads itself from a value.
type Decoder interface {
	DecodeValue(v any) error
}

// Decode fills the Go variable that target points to from v.
//
// A struct field takes the key in its `telo` tag, or else its own name with the first letter in
// lower case; embedded structs read from the same map. Absent keys and nulls leave a field as it
// was, so a pointer field tells whether it was set. A time.Duration takes text such as "1.5s" or a
// number of milliseconds. A time.Time, a *URL and a []byte take text too.
func Decode[T any](v any, target *T) error {
	return decode(v, reflect.ValueOf(target).Elem(), "")
}

func decode(v any, target reflect.Value, path string) error {
	if v == nil {
		return nil
	}
	source := reflect.ValueOf(v)
	if source.Type().AssignableTo(target.Type()) {
		target.Set(source)
		return nil
	}
	switch typed := target.Addr().Interface().(type) {
	case Decoder:
		return within(path, typed.DecodeValue(v))
	case *time.Duration:
		duration, err := AsDuration(v)
		*typed = duration
		return within(path, err)
	case *time.Time:
		if text, isText := v.(string); isText {
			instant, err := ParseTimestamp(text)
			*typed = instant
			return within(path, err)
		}
	case **URL:
		address, err := AsURL(v)
		if err != nil {
			return within(path, fmt.Errorf("invalid URL: %w", err))
		}
		*typed = address
		return nil
	case *string:
		if address, isURL := v.(*URL); isURL {
			*typed = address.String()
			return nil
		}
	case *uint64:
		if unsigned, fits := AsUint(v); fits {
			*typed = unsigned
			return nil
		}
	case *[]byte:
		if text, isText := v.(string); isText {
			*typed = []byte(text)
			return nil
		}
	}
	return decodeByKind(v, target, path)
}

func decodeByKind(v any, target reflect.Value, path string) error {
	object, isObject := v.(*Map)
	list, isList := v.([]any)
	text, isText := v.(string)
	whole, isWhole := AsInt(v)
	number, isNumber := AsFloat(v)
	switch kind := target.Kind(); {
	case kind == reflect.Pointer && !isValueType(target.Type()):
		target.Set(reflect.New(target.Type().Elem()))
		return decode(v, target.Elem(), path)
	case kind == reflect.String && isText:
		target.SetString(text)
	case target.CanInt() && isWhole && !target.OverflowInt(whole):
		target.SetInt(whole)
	case target.CanFloat() && isNumber:
		target.SetFloat(number)
	case kind == reflect.Struct && isObject:
		return decodeStruct(object, target, path)
	case kind == reflect.Slice && isList:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, item := range list {
			if err := decode(item, target.Index(i), path+"/"+strconv.Itoa(i)); err != nil {
				return err
			}
		}
	case kind == reflect.Map && isObject:
		target.Set(reflect.MakeMapWithSize(target.Type(), object.Len()))
		for key, member := range object.All() {
			element := reflect.New(target.Type().Elem()).Elem()
			if err := decode(member, element, path+"/"+key); err != nil {
				return err
			}
			target.SetMapIndex(reflect.ValueOf(key), element)
		}
	default:
		return within(path, fmt.Errorf("expected %s, got %s", expectation(target), TypeName(v)))
	}
	return nil
}

func decodeStruct(object *Map, target reflect.Value, path string) error {
	for i := range target.NumField() {
		var err error
		switch field := target.Type().Field(i); {
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			err = decodeStruct(object, target.Field(i), path)
		case field.IsExported():
			key := field.Tag.Get("telo")
			if key == "" {
				key = string(unicode.ToLower(rune(field.Name[0]))) + field.Name[1:]
			}
			err = decode(object.At(key), target.Field(i), path+"/"+key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isValueType(t reflect.Type) bool {
	return t == reflect.TypeFor[*Map]() || t == reflect.TypeFor[*Stream]()
}

func expectation(target reflect.Value) string {
	switch {
	case target.CanInt():
		return "integer"
	case target.CanFloat():
		return "number"
	case target.Kind() == reflect.Slice && target.Type() != reflect.TypeFor[[]byte]():
		return "array"
	case target.Type() == reflect.TypeFor[*Stream]():
		return "stream"
	}
	return TypeName(target.Interface())
}

func within(path string, err error) error {
	if err == nil || path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
