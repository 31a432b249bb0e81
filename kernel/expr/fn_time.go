package expr

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // Minimal images have no zone files.

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// The first and last seconds of the years 1 to 9999.
	minTimestamp = -62135596800
	maxTimestamp = 253402300799

	zoneLoadWork = 1000
)

var errTimestampRange = errors.New("a timestamp must lie in the years 1 to 9999")

func timeFunctions() []overload {
	field := func(name string, read func(time.Time) int) overload {
		return overload{signature: "timestamp." + name + "(string?): int", perSite: zoned(1, func(t time.Time) any { return int64(read(t)) })}
	}
	total := func(name string, unit time.Duration) overload {
		return overload{signature: "duration." + name + "(): int", run: pure1(func(d time.Duration) int64 { return int64(d / unit) })}
	}
	clock := func(read func(time.Time) int64) implementation {
		return func(f *frame, _ []any) (any, error) { return read(f.scope.time()), nil }
	}
	format := func(layout string) func() implementation {
		return zoned(0, func(t time.Time) any { return t.Format(layout) })
	}
	return []overload{
		{signature: "timestamp(string): timestamp", run: fallible(parseTimestamp)},
		{signature: "timestamp(int): timestamp", run: fallible(func(s int64) (any, error) { return checkTimestamp(time.Unix(s, 0)) })},
		{signature: "timestamp(timestamp): timestamp", run: pure1(func(t time.Time) time.Time { return t })},
		{signature: "duration(duration): duration", run: pure1(func(d time.Duration) time.Duration { return d })},
		{signature: "duration(string): duration", run: fallible(value.ParseDuration), with: Days},
		{signature: "duration(string): duration", run: fallible(parseHours), without: Days},
		field("getFullYear", time.Time.Year),
		field("getMonth", func(t time.Time) int { return int(t.Month()) - 1 }),
		field("getDate", time.Time.Day),
		field("getDayOfMonth", func(t time.Time) int { return t.Day() - 1 }),
		field("getDayOfWeek", func(t time.Time) int { return int(t.Weekday()) }),
		field("getDayOfYear", func(t time.Time) int { return t.YearDay() - 1 }),
		field("getHours", time.Time.Hour),
		field("getMinutes", time.Time.Minute),
		field("getSeconds", time.Time.Second),
		field("getMilliseconds", func(t time.Time) int { return t.Nanosecond() / int(time.Millisecond) }),
		total("getHours", time.Hour),
		total("getMinutes", time.Minute),
		total("getSeconds", time.Second),
		total("getMilliseconds", time.Millisecond),
		{signature: "nowIso(string?): string", perSite: format(value.TimestampLayout + "07:00"), varies: true},
		{signature: "today(string?): string", perSite: format(time.DateOnly), varies: true},
		{signature: "nowMillis(): int", run: clock(time.Time.UnixMilli), varies: true},
		{signature: "nowSeconds(): int", run: clock(time.Time.Unix), varies: true},
	}
}

// zoned reads an instant in the zone that the argument at zoneIndex names, or in UTC. The instant
// is the argument before that one, or else the present.
func zoned(zoneIndex int, read func(time.Time) any) func() implementation {
	return func() implementation {
		var zones memo[string, *time.Location]
		return func(f *frame, args []any) (any, error) {
			zone, err := zones.get(optionalArg(args, zoneIndex, "UTC"), f.loadZone)
			switch {
			case err != nil:
				return nil, err
			case zoneIndex == 0:
				return read(f.scope.time().In(zone)), nil
			}
			return read(as[time.Time](args[0]).In(zone)), nil
		}
	}
}

func (f *frame) loadZone(name string) (*time.Location, error) {
	if name == "Z" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	if err := f.charge(zoneLoadWork); err != nil {
		return nil, err
	}
	// Go reads "" as UTC and "Local" as the host's zone; neither is the name of a zone.
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, errors.New("unknown time zone; use an IANA name such as 'Europe/Warsaw'")
	}
	return zone, nil
}

func checkTimestamp(t time.Time) (any, error) {
	if t.Unix() < minTimestamp || t.Unix() > maxTimestamp {
		return nil, errTimestampRange
	}
	return t.UTC(), nil
}

// parseTimestamp reads RFC 3339, and the neighbouring forms that databases and HTTP headers use.
// As in Telo, it keeps only milliseconds.
func parseTimestamp(text string) (any, error) {
	layouts := []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
		"Mon, 02 Jan 2006 15:04:05 GMT",
	}
	// As in Telo, a time without a zone needs a fraction.
	if strings.Contains(text, ".") {
		layouts = append(layouts, "2006-01-02T15:04:05", time.DateTime)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return checkTimestamp(t.Truncate(time.Millisecond))
		}
	}
	return nil, errors.New("timestamp() requires a string in ISO 8601 format, such as '2026-01-31T12:00:00Z'")
}

// parseHours reads a duration whose longest unit is the hour.
func parseHours(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("invalid duration; write it like '1h30m', in ns, us, ms, s, m or h (d and w need requires.telo of 0.130.0 or later)")
	}
	return span, nil
}
