// Package stored writes values as JSON from which they come back with their types, so that a cached
// or replayed result behaves in expressions as the first one did.
//
// What JSON lacks is an object with one key that starts with "$". Of these tags, Telo has "$bigint".
package stored

import (
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	intTag       = "$bigint"
	uintTag      = "$uint"
	doubleTag    = "$double"
	bytesTag     = "$bytes"
	timestampTag = "$timestamp"
	durationTag  = "$duration"
	// mapTag wraps a map of the user's that would otherwise read as a tag.
	mapTag = "$map"
)

// Encode returns the JSON text of v. A stream or a live resource cannot be kept, and becomes null.
func Encode(v any) (string, error) {
	if err := value.CheckLimits(v); err != nil {
		return "", err
	}
	encoded, err := value.AppendJSON(nil, tag(v))
	return string(encoded), err
}

// Decode reads what Encode wrote, within the budget of the call.
func Decode(ctx context.Context, text string) (any, error) {
	parsed, err := value.ParseJSONCharged([]byte(text), expr.Charge(ctx))
	if err != nil {
		return nil, err
	}
	return untag(parsed)
}

func tag(v any) any {
	switch v := v.(type) {
	case nil, bool, string:
		return v
	case float64:
		// Past 2^53 a whole double would be read back as an integer.
		if math.Abs(v) < 1<<53 {
			return v
		}
		return value.MapOf(doubleTag, value.FormatDouble(v))
	case int64:
		return value.MapOf(intTag, strconv.FormatInt(v, 10))
	case uint64:
		return value.MapOf(uintTag, strconv.FormatUint(v, 10))
	case []byte:
		return value.MapOf(bytesTag, v)
	case time.Time:
		return value.MapOf(timestampTag, v.UTC().Format(time.RFC3339Nano))
	case time.Duration:
		return value.MapOf(durationTag, v.String())
	case *value.URL:
		// Every place that takes a URL reads its text.
		return v.String()
	case []any:
		return tagAll(v)
	case *value.Map:
		tagged := v.Refill(tagAll(v.Values()))
		if isTag(v) {
			return value.MapOf(mapTag, tagged)
		}
		return tagged
	}
	return nil
}

func tagAll(members []any) []any {
	tagged := make([]any, len(members))
	for i, member := range members {
		tagged[i] = tag(member)
	}
	return tagged
}

func isTag(m *value.Map) bool {
	if m.Len() != 1 {
		return false
	}
	switch m.Keys()[0] {
	case intTag, uintTag, doubleTag, bytesTag, timestampTag, durationTag, mapTag:
		return true
	}
	return false
}

func untag(v any) (any, error) {
	switch v := v.(type) {
	case []any:
		return untagAll(v)
	case *value.Map:
		if isTag(v) {
			if v.Map(mapTag) == nil {
				return scalar(v.Keys()[0], v.Text(v.Keys()[0]))
			}
			v = v.Map(mapTag)
		}
		members, err := untagAll(v.Values())
		return v.Refill(members), err
	}
	return v, nil
}

func untagAll(members []any) (_ []any, err error) {
	plain := make([]any, len(members))
	for i, member := range members {
		if plain[i], err = untag(member); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

func scalar(tag, text string) (any, error) {
	switch tag {
	case intTag:
		return strconv.ParseInt(text, 10, 64)
	case uintTag:
		return strconv.ParseUint(text, 10, 64)
	case doubleTag:
		return strconv.ParseFloat(text, 64)
	case bytesTag:
		return base64.StdEncoding.DecodeString(text)
	case timestampTag:
		return time.Parse(time.RFC3339Nano, text)
	case durationTag:
		return time.ParseDuration(text)
	}
	return nil, fmt.Errorf("%s must hold an object", tag)
}
