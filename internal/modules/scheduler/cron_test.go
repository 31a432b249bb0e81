package scheduler

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// ticksByWatchingTheClock looks at the wall clock each quarter of an hour.
func ticksByWatchingTheClock(zone *time.Location, from, to time.Time, minute int, hours []int) (ticks []int64) {
	matches := func(wall time.Time) bool {
		return wall.Minute() == minute && (hours == nil || slices.Contains(hours, wall.Hour()))
	}
	const step = 15 * time.Minute
	latest := from.UTC().Add(offsetAt(from.In(zone)))
	for now := from.Add(step); now.Before(to); now = now.Add(step) {
		wall := now.UTC().Add(offsetAt(now.In(zone)))
		for skipped, due := latest.Add(step), now; skipped.Before(wall); skipped, due = skipped.Add(step), due.Add(step) {
			if matches(skipped) {
				ticks = append(ticks, due.Unix())
			}
		}
		if matches(wall) && (hours == nil || wall.After(latest)) {
			ticks = append(ticks, now.Unix())
		}
		if wall.After(latest) {
			latest = wall
		}
	}
	slices.Sort(ticks)
	return slices.Compact(ticks)
}

func TestEachTimeFiresOnceThroughChangesOfTheClocks(t *testing.T) {
	zones := []string{"America/Santiago", "Africa/Cairo", "America/Havana", "Europe/Warsaw", "America/New_York", "Australia/Lord_Howe", "Antarctica/Troll"}
	for _, zone := range zones {
		for _, c := range []struct {
			cron   string
			minute int
			hours  []int
		}{
			{"@daily", 0, []int{0}}, {"30 0,23 * * *", 30, []int{0, 23}}, {"0 1,2 * * *", 0, []int{1, 2}},
			{"15 1-3 * * *", 15, []int{1, 2, 3}}, {"15 * * * *", 15, nil},
		} {
			// Zones list their changes for the first of these years, and have only a rule for the second.
			for _, year := range []int{2024, 2040} {
				calendar, err := parseCron(c.cron, zone, "")
				require.NoError(t, err)
				from := time.Date(year, 1, 15, 12, 0, 0, 0, time.UTC)
				to := from.AddDate(1, 0, 0)
				var ticks []int64
				for due := calendar.next(from); due.Before(to); due = calendar.next(due) {
					ticks = append(ticks, due.Unix())
				}
				require.Equal(t, ticksByWatchingTheClock(calendar.zone, from, to, c.minute, c.hours), ticks, "%s in %s, %d", c.cron, zone, year)
			}
		}
	}
}
