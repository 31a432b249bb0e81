package forecast

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
)

// forecastTogether forecasts each application. One may look up what another writes, its outputs too, so
// it replaces those updates with new ones until none has anything more to learn from the others.
func forecastTogether(ctx context.Context, updates []*update) error {
	for pending := slices.Clone(updates); len(pending) > 0; {
		for _, u := range pending {
			if err := u.forecast(ctx); err != nil {
				return fmt.Errorf("%s %s: %w", v1alpha1.Kind, u.key, err)
			}
		}
		pending = nil
		done := slices.Clone(updates)
		for i, u := range done {
			if u.learnFrom(done) {
				updates[i] = u.newUpdate(u.live, u.next)
				updates[i].ofOthers = u.ofOthers
				pending = append(pending, updates[i])
			}
		}
	}
	return nil
}

// learnFrom reports whether the other applications write anything more that this one may look up.
func (u *update) learnFrom(all []*update) (hasLearnt bool) {
	for _, other := range all {
		if other == u || len(other.steps) == 0 {
			continue
		}
		// Its status changes with whatever it does.
		for _, w := range append(slices.Clip(other.written), write{place: other.place()}) {
			if u.mayLookUp(w.place) && u.ofOthers.add(w) {
				hasLearnt = true
			}
		}
	}
	return hasLearnt
}

// mayLookUp is true of anything until the application has been rehearsed.
func (u *update) mayLookUp(place objects.Place) bool {
	finds := func(lookup objects.Place) bool { return covers(lookup, place) }
	return u.baseline == nil || slices.ContainsFunc(u.baseline.lookups, finds) || slices.ContainsFunc(u.queried, finds)
}
