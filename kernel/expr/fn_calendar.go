package expr

import (
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxMonths is more than lie between any two timestamps.
const maxMonths = 12 * 10_000

func calendarFunctions() []overload {
	epoch := time.Unix(0, 0).UTC()
	format := func(layout string) func() implementation {
		return onCalendar(1, func(t time.Time, _ []any) (any, error) { return t.Format(layout), nil })
	}
	return []overload{
		{signature: "now(): timestamp", run: now, varies: true},
		{signature: "dateIn(timestamp, string?): string", perSite: format(time.DateOnly), probe: []any{epoch, "UTC"}},
		{signature: "isoIn(timestamp, string?): string", perSite: format(value.TimestampLayout + "07:00"), probe: []any{epoch, "UTC"}},
		{signature: "startOfMonth(timestamp, string?): timestamp", perSite: onCalendar(1, startOfMonth), probe: []any{epoch, "UTC"}},
		{signature: "addMonths(timestamp, int, string?): timestamp", perSite: onCalendar(2, addMonths), probe: []any{epoch, int64(0), "UTC"}},
	}
}

func now(f *frame, _ []any) (any, error) { return f.scope.time().UTC().Truncate(time.Millisecond), nil }

// onCalendar gives use the first argument, in the zone that the argument at zoneIndex names or in UTC.
func onCalendar(zoneIndex int, use func(t time.Time, args []any) (any, error)) func() implementation {
	return func() implementation {
		var zones memo[string, *time.Location]
		return func(f *frame, args []any) (any, error) {
			zone, err := zones.get(optionalArg(args, zoneIndex, "UTC"), f.loadZone)
			if err != nil {
				return nil, err
			}
			return use(as[time.Time](args[0]).In(zone), args)
		}
	}
}

func startOfMonth(t time.Time, _ []any) (any, error) {
	return checkTimestamp(atWallClock(time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC), t.Location()))
}

// addMonths keeps the time of day, and takes the last day of a month that is too short.
func addMonths(t time.Time, args []any) (any, error) {
	months := as[int64](args[1])
	if months < -maxMonths || months > maxMonths {
		return nil, errTimestampRange
	}
	month := t.Month() + time.Month(months)
	day := min(t.Day(), time.Date(t.Year(), month+1, 0, 0, 0, 0, 0, time.UTC).Day())
	wall := time.Date(t.Year(), month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return checkTimestamp(atWallClock(wall, t.Location()))
}

// atWallClock returns the instant at which a zone's clocks show what wall does in UTC. If they show it
// twice, that is the first. If they skip it, it is as much later as they skip. time.Date leaves both open.
func atWallClock(wall time.Time, zone *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}
