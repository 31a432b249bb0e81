package replay

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// version is that of the stored texts. It changes only if an older reader would misread them.
	version = 1.0
	// tagKey marks a value that JSON lacks: {"$telo": "int", "value": "7"}.
	tagKey = "$telo"
)

// Encode returns fields as versioned JSON, from which each value comes back with its type.
func Encode(fields *value.Map) (string, error) {
	plain, err := toTagged(value.MapOf("v", version).Merge(fields), 0)
	var text []byte
	if err == nil {
		text, err = value.AppendJSON(nil, plain)
	}
	if err != nil {
		return "", fault.Throw(Unjournalable, "a value cannot be recorded: %v", err)
	}
	return string(text), nil
}

// Decode reads what Encode wrote, within the budget of the call.
func Decode(ctx context.Context, text string) (*value.Map, error) {
	parsed, err := value.ParseJSONCharged([]byte(text), expr.Charge(ctx))
	if fault.CodeOf(err) == fault.LimitExceeded {
		return nil, err
	}
	if err == nil {
		fields, _ := parsed.(*value.Map)
		err = checkVersion(fields.At("v"))
		if err == nil {
			parsed, err = fromTagged(fields.Without("v"))
		}
	}
	if err != nil {
		return nil, fault.New(Undecodable, "a record cannot be read: %w", err)
	}
	fields, _ := parsed.(*value.Map)
	return fields, nil
}

func checkVersion(found any) error {
	if found != version {
		return fmt.Errorf("its format is %v, and this release reads %v", found, version)
	}
	return nil
}

func tagged(tag string, payload any) *value.Map { return value.MapOf(tagKey, tag, "value", payload) }

// toTagged returns v with a tagged map in place of each value that JSON would not give back exactly.
func toTagged(v any, depth int) (any, error) {
	switch v := v.(type) {
	case nil, bool:
		return v, nil
	case string:
		if utf8.ValidString(v) {
			return v, nil
		}
		return tagged("text", base64.StdEncoding.EncodeToString([]byte(v))), nil
	case float64:
		// Past 2^53 a whole double would be read back as an integer, and -0 as 0.
		if math.Abs(v) < 1<<53 && (v != 0 || !math.Signbit(v)) {
			return v, nil
		}
		return tagged("double", strconv.FormatFloat(v, 'g', -1, 64)), nil
	case int64:
		return tagged("int", strconv.FormatInt(v, 10)), nil
	case uint64:
		return tagged("uint", strconv.FormatUint(v, 10)), nil
	case []byte:
		return tagged("bytes", base64.StdEncoding.EncodeToString(v)), nil
	case time.Time:
		return tagged("timestamp", value.PlainTimestamp(v)), nil
	case time.Duration:
		return tagged("duration", v.String()), nil
	case *value.URL:
		return tagged("url", v.String()), nil
	}
	return collectionToTagged(v, depth)
}

func collectionToTagged(v any, depth int) (any, error) {
	// Values share their parts, so a small one may be vast when it is written out.
	if depth == 0 {
		if err := value.CheckLimits(v); err != nil {
			return nil, err
		}
	} else if depth > value.MaxDepth {
		return nil, errors.New("it is nested too deeply")
	}
	inner := func(member any) (any, error) { return toTagged(member, depth+1) }
	switch v := v.(type) {
	case []any:
		return convertAll(v, inner)
	case *value.Map:
		members, err := convertAll(v.Values(), inner)
		if v.Has(tagKey) {
			return tagged("map", v.Refill(members)), err
		}
		return v.Refill(members), err
	case *value.Stream:
		return nil, errors.New("a stream can be read only once; collect it into a plain value inside a Durable.Idempotent")
	case value.Object:
		fields, err := v.Fields()
		if err != nil {
			return nil, err
		}
		return inner(fields)
	}
	return nil, fmt.Errorf("it holds a %T", v)
}

func convertAll(members []any, convert func(any) (any, error)) (_ []any, err error) {
	converted := make([]any, len(members))
	for i, member := range members {
		converted[i], err = convert(member)
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func fromTagged(v any) (any, error) {
	switch v := v.(type) {
	case []any:
		return convertAll(v, fromTagged)
	case *value.Map:
		if tag := v.Text(tagKey); tag == "map" {
			v = v.Map("value")
		} else if v.Has(tagKey) {
			return untag(tag, v.Text("value"))
		}
		members, err := convertAll(v.Values(), fromTagged)
		return v.Refill(members), err
	}
	return v, nil
}

func untag(tag, text string) (any, error) {
	switch tag {
	case "text":
		decoded, err := base64.StdEncoding.DecodeString(text)
		return string(decoded), err
	case "double":
		return strconv.ParseFloat(text, 64)
	case "int":
		return strconv.ParseInt(text, 10, 64)
	case "uint":
		return strconv.ParseUint(text, 10, 64)
	case "bytes":
		return base64.StdEncoding.DecodeString(text)
	case "timestamp":
		return time.Parse(time.RFC3339Nano, text)
	case "duration":
		return time.ParseDuration(text)
	case "url":
		return value.AsURL(text)
	}
	return nil, fmt.Errorf("the type %q is unknown", tag)
}
