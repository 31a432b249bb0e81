package objects

import "time"

const (
	// fightRepairs make a fight, if each comes within fightGap of the last.
	fightRepairs = 5
	fightGap     = 5 * time.Minute
	// A fight is over after a few of its own intervals without a repair, and no sooner than this.
	shortestPeace = 3 * repairEvery
)

// fight tells from the repairs of one object whether somebody keeps undoing them.
type fight struct {
	repairs     int
	last, peace time.Time
	// drift and field are those of the last repair. The field may be unknown.
	drift, field string
}

func (f *fight) note(drift, field string, now time.Time) {
	gap := now.Sub(f.last)
	if gap > fightGap {
		f.repairs = 0
	}
	f.repairs++
	f.last, f.drift, f.field = now, drift, field
	if f.repairs >= fightRepairs {
		f.peace = now.Add(max(shortestPeace, 3*gap))
	}
}

// describe returns "" while there is none.
func (f *fight) describe(now time.Time) string {
	if !now.Before(f.peace) {
		return ""
	}
	description := "is repaired again and again: " + f.drift
	if f.field != "" {
		description += " at " + f.field + ". Leave that field out of the manifest, or list it in `createOnly`"
	}
	return description
}
