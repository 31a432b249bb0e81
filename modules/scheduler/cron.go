package scheduler

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Images need not carry the zones.

	cron "github.com/netresearch/go-cron"

	"github.com/telo-operator/telo-operator/kernel"
)

const (
	// With both days restricted either one counts, as in crontab.
	cronSyntax = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
		cron.Descriptor | cron.Extended | cron.Hash | cron.DowOrDom
	// searchYears is the longest wait for a given weekday in a leap day's place.
	searchYears = 40
	everyHour   = 1<<24 - 1
)

// lastWeekday is `5L` for the last Friday, which the library spells `5#L`.
var lastWeekday = regexp.MustCompile(`\b([0-7])L\b`)

type calendar struct{ spec *cron.SpecSchedule }

func newCron(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	parsed, err := parseCron(config.Cron, config.Timezone, r.Identity())
	if err == nil && parsed.next(r.Host().Clock.Now()).IsZero() {
		err = errors.New("no such day exists")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid cron expression %q for timezone %q: %w", config.Cron, config.Timezone, err)
	}
	return &schedule{config: config, timetable: parsed, r: r}, nil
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
	spec.Location = location
	return calendar{spec}, nil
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
	return lastWeekday.ReplaceAllString(expression, "$1#L")
}

func (c calendar) next(after time.Time) time.Time {
	due := c.spec.Next(after)
	// When clocks go back, a schedule that names its hours skips their second coming.
	for c.spec.Hour&everyHour != everyHour && !due.IsZero() && isRepeated(due.In(c.spec.Location)) {
		due = c.spec.Next(due)
	}
	return due
}

func (calendar) slot(due time.Time) time.Time { return due }

// isRepeated reports whether the wall clock has shown this time once before.
func isRepeated(t time.Time) bool {
	changed, _ := t.ZoneBounds()
	_, offset := t.Zone()
	_, offsetBefore := changed.Add(-time.Second).Zone()
	return !changed.IsZero() && t.Sub(changed) < time.Duration(offsetBefore-offset)*time.Second
}
