package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Images need not carry the zones.

	cron "github.com/netresearch/go-cron"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const (
	// With both days restricted either one counts, as in crontab.
	cronSyntax = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
		cron.Descriptor | cron.Extended | cron.Hash | cron.DowOrDom
	// searchYears is the longest wait for a given weekday in a leap day's place.
	searchYears = 40
	everyHour   = 1<<24 - 1
)

var (
	// lastWeekday is `5L` for the last Friday, which the library spells `5#L`.
	lastWeekday  = lazy.Regexp(`\b([0-7])L\b`)
	steppedRange = lazy.Regexp(`^(.+)/0*[1-9]\d*$`)
)

type calendar struct {
	// spec reads the wall clock as if it were UTC.
	spec *cron.SpecSchedule
	zone *time.Location
}

func newCron(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	parsed, err := calendarOf(config.Cron, config.Timezone, r.Identity(), r.Host().Clock.Now())
	if err != nil {
		return nil, err
	}
	return &schedule{config: config, timetable: parsed, r: r}, nil
}

// checkCron reads a computed expression as any valid one, and a computed zone as UTC. An expression that
// never comes due does not in any year, so the check needs no clock.
func checkCron(declared *program.Resource) error {
	_, err := calendarOf(cmp.Or(declared.Config.Text("cron"), "@daily"), declared.Config.Text("timezone"), "", time.Unix(0, 0))
	return err
}

// calendarOf reads an expression that comes due at some time after now.
func calendarOf(expression, timezone, seed string, now time.Time) (calendar, error) {
	parsed, err := parseCron(expression, timezone, seed)
	if err == nil && parsed.next(now).IsZero() {
		err = errors.New("no such day exists")
	}
	if err != nil {
		return calendar{}, fmt.Errorf("invalid cron expression %q for timezone %q: %w", expression, timezone, err)
	}
	return parsed, nil
}

// parseCron reads an expression. The seed decides what `H` stands for.
func parseCron(expression, timezone, seed string) (calendar, error) {
	location, err := loadZone(timezone)
	if err != nil {
		return calendar{}, err
	}
	if strings.Contains(expression, "=") {
		return calendar{}, errors.New("name the zone in `timezone`")
	}
	parsed, err := cron.MustNewParser(cronSyntax).WithMaxSearchYears(searchYears).ParseWithHashKey(respell(expression), seed)
	if err != nil {
		return calendar{}, err
	}
	spec, byCalendar := parsed.(*cron.SpecSchedule)
	if !byCalendar {
		return calendar{}, errors.New("use an Interval for a fixed period")
	}
	spec.Location = time.UTC
	return calendar{spec: spec, zone: location}, nil
}

// respell turns what Telo accepts, and the library does not, into what means the same there.
func respell(expression string) string {
	switch expression = strings.TrimSpace(expression); expression {
	case "@secondly":
		return "* * * * * *"
	case "@minutely":
		return "* * * * *"
	case "@weekdays":
		return "0 0 * * 1-5"
	case "@weekends":
		return "0 0 * * 0,6"
	}
	fields := strings.Fields(lastWeekday().ReplaceAllString(expression, "$1#L"))
	for i, field := range fields {
		items := strings.Split(field, ",")
		for j, item := range items {
			items[j] = withoutLongStep(item, i, len(fields))
		}
		fields[i] = strings.Join(items, ",")
	}
	return strings.Join(fields, " ")
}

// withoutLongStep turns a range whose step leaves it at once, such as */60 minutes, into its first value.
func withoutLongStep(item string, field, fields int) string {
	parses := func(item string) bool {
		alone := slices.Repeat([]string{"*"}, fields)
		alone[field] = item
		_, err := cron.MustNewParser(cronSyntax).ParseWithHashKey(strings.Join(alone, " "), "any")
		return err == nil
	}
	stepped := steppedRange().FindStringSubmatch(item)
	if stepped == nil || parses(item) || !parses(stepped[1]) {
		return item
	}
	first, _, _ := strings.Cut(stepped[1], "-")
	switch {
	case first != "*":
		return first
	case parses("0"):
		return "0"
	}
	return "1"
}

// next goes through the periods in which the zone keeps one offset. Within each, the library can
// count as it does in UTC; across a change of the clocks it loses ticks.
func (c calendar) next(after time.Time) time.Time {
	for {
		p := periodAt(after.Add(time.Nanosecond).In(c.zone))
		// When clocks go back, a schedule that names its hours skips their second coming.
		if repeatedUntil := p.start.Add(-p.jump); p.jump < 0 && c.spec.Hour&everyHour != everyHour && after.Before(repeatedUntil) {
			after = repeatedUntil.Add(-time.Nanosecond)
		}
		due := c.nextAtOffset(after, p.offset)
		// When clocks go forward, a skipped time fires when it would have come without the change.
		skipped := c.nextAtOffset(after, p.offset-p.jump)
		if p.jump > 0 && !skipped.IsZero() && skipped.Before(p.start.Add(p.jump)) && skipped.Before(due) {
			return skipped
		}
		if due.IsZero() || p.end.IsZero() || due.Before(p.end) {
			return due
		}
		after = p.end.Add(-time.Nanosecond)
	}
}

func (c calendar) nextAtOffset(after time.Time, offset time.Duration) time.Time {
	wall := c.spec.Next(after.UTC().Add(offset))
	if wall.IsZero() {
		return wall
	}
	return wall.Add(-offset)
}

func (calendar) slot(due time.Time) time.Time { return due }
