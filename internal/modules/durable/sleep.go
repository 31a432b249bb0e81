package durable

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func newSleep(_ context.Context, r *kernel.Resource, config struct{ For, Until kernel.Template }) (kernel.Instance, error) {
	wake := Moment{After: config.For, At: config.Until, Invalid: "ERR_DURABLE_SLEEP_INVALID"}
	return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
		at, err := enterRun(ctx, r)
		if err != nil {
			return nil, err
		}
		until, err := at.Sleep(ctx, r.Name(), func() (time.Time, error) { return wake.Eval(ctx, r, r.Scope().With("inputs", inputs)) })
		return value.MapOf("wokeAt", until.UnixMilli()), err
	}), nil
}

// Moment is a time that a resource names in one of two fields.
type Moment struct {
	After, At kernel.Template
	// Invalid is the code for a value that names no time.
	Invalid string
}

// Eval returns the time, rounded up to the millisecond that a journal keeps.
func (m Moment) Eval(ctx context.Context, r *kernel.Resource, scope *expr.Scope) (time.Time, error) {
	field, read := m.At, instant
	if !m.At.IsSet() {
		field, read = m.After, func(v any) (time.Time, error) { return fromNow(r, v) }
	}
	written, err := field.Eval(ctx, scope)
	if err != nil {
		return time.Time{}, err
	}
	moment, err := read(written)
	if err != nil {
		return time.Time{}, fault.Throw(m.Invalid, "%s '%s': %w", r.Declaration().KindName, r.Name(), err)
	}
	return moment, nil
}

func fromNow(r *kernel.Resource, written any) (time.Time, error) {
	length, err := value.AsDuration(written)
	if err == nil && length < 0 {
		err = errors.New("the duration is negative")
	}
	return roundUp(r.Host().Clock.Now().Add(length)), err
}

// lastMillisecond is the end of the year 9999.
const lastMillisecond = 253402300799999

func instant(written any) (time.Time, error) {
	millis, isNumber := value.AsFloat(written)
	switch written := written.(type) {
	case time.Time:
		millis, isNumber = float64(roundUp(written).UnixMilli()), true
	case string:
		if parsed, err := value.ParseTimestamp(written); err == nil {
			return instant(parsed)
		}
		if day, err := time.Parse(time.DateOnly, written); err == nil {
			return instant(day)
		}
		whole, err := strconv.ParseInt(written, 10, 64)
		millis, isNumber = float64(whole), err == nil
	}
	if !isNumber || !(millis <= lastMillisecond) {
		return time.Time{}, errors.New("the time is neither a timestamp, such as 2026-01-31T12:00:00Z, nor milliseconds since 1970")
	}
	return time.UnixMilli(int64(max(millis, 0))).UTC(), nil
}

func roundUp(t time.Time) time.Time {
	return t.Add(time.Millisecond - 1).Truncate(time.Millisecond).UTC()
}
