package scheduler

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

var (
	fixedZone = regexp.MustCompile(`^(?i:utc)?(?:([+-]\d\d?)(?::([0-5]\d))?)?$`)
	wordStart = regexp.MustCompile(`(?:^|[/_])[a-z]`)
)

// loadZone takes an IANA name, which may be in lower case, or a fixed offset such as UTC+2 or -03:30.
func loadZone(name string) (*time.Location, error) {
	if match := fixedZone.FindStringSubmatch(name); match != nil {
		offset, err := time.ParseDuration(cmp.Or(match[1], "0") + "h" + cmp.Or(match[2], "0") + "m")
		return time.FixedZone(name, int(offset.Seconds())), err
	}
	if name == strings.ToLower(name) {
		name = wordStart.ReplaceAllStringFunc(name, strings.ToUpper)
	}
	return time.LoadLocation(name)
}
