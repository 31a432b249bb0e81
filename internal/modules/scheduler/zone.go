package scheduler

import (
	"cmp"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

var (
	fixedZone = lazy.Regexp(`^(?i:utc)?(?:([+-]\d\d?)(?::?([0-5]\d))?)?$`)
	zoneWord  = lazy.Regexp(`[A-Za-z]+`)
	// oddWords are those in the names of zones that are not one capital and then small letters.
	oddWords = strings.Fields(`ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET
		au es of BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo`)
)

// loadZone takes an IANA name in any case, or a fixed offset such as UTC+2, -03:30 or +0530.
func loadZone(name string) (*time.Location, error) {
	if match := fixedZone().FindStringSubmatch(name); match != nil {
		offset, err := time.ParseDuration(cmp.Or(match[1], "0") + "h" + cmp.Or(match[2], "0") + "m")
		return time.FixedZone(name, int(offset.Seconds())), err
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		return zone, nil
	}
	if zone, respelledErr := time.LoadLocation(zoneWord().ReplaceAllStringFunc(name, inZoneCase)); respelledErr == nil {
		return zone, nil
	}
	return nil, err
}

func inZoneCase(word string) string {
	for _, odd := range oddWords {
		if strings.EqualFold(word, odd) {
			return odd
		}
	}
	return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
}

// period is a time in which a zone keeps one offset. Its start or its end is zero if it has none.
type period struct {
	start, end time.Time
	// jump is how far the clocks went forward at its start.
	offset, jump time.Duration
}

func periodAt(local time.Time) period {
	start, end := local.ZoneBounds()
	p := period{start: start, end: end, offset: offsetAt(local)}
	if !start.IsZero() {
		p.jump = p.offset - offsetAt(start.Add(-time.Second))
	}
	// Where a zone goes by a rule, package time ends a leap year a day early.
	if !end.IsZero() && !end.After(local) {
		p.end = end.Add(24 * time.Hour)
	}
	return p
}

func offsetAt(local time.Time) time.Duration {
	_, seconds := local.Zone()
	return time.Duration(seconds) * time.Second
}
