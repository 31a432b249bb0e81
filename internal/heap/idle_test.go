package heap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGarbageIsReleasedOnceAfterEachBusySpell(t *testing.T) {
	const mebibyte, live = 1 << 20, 128 << 20
	for name, c := range map[string]struct {
		allocations []int64
		releases    []int
	}{
		"busy":        {[]int64{50, 50, 50, 50}, nil},
		"two spells":  {[]int64{50, 50, 0, 0, 0, 40, 1, 0}, []int{2, 6}},
		"short spell": {[]int64{10, 0, 0}, nil},
		"trickle":     {slices.Repeat([]int64{1}, 70), []int{32, 65}},
	} {
		var watch idleWatch
		var allocated int64
		var releases []int
		for look, more := range c.allocations {
			allocated += more * mebibyte
			if watch.isDue(allocated, live) {
				releases = append(releases, look)
			}
		}
		assert.Equal(t, c.releases, releases, name)
	}
}
