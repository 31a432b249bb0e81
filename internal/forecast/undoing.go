package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
)

// forecastUndoing adds a step for each effect that the new revision does not declare.
func (u *update) forecastUndoing(ctx context.Context, r *rehearsal) error {
	round := u.cluster.Round(u.key)
	r.takeOver()
	for _, record := range u.head.Effects {
		// What is being undone already is not the doing of this change.
		if _, isDeclared := r.declared[record.ID]; isDeclared || record.State == effects.Undoing {
			continue
		}
		step := Step{Verb: u.inverseOf(record), Subject: record.Description, Resource: record.Resource}
		var doubt string
		if record.Object != nil && record.Object.Name != "" {
			place, isThere, err := round.WouldUndo(ctx, record)
			if isThere && err == nil {
				err = r.permit(ctx, place, append([]string{"get"}, verbsOf[step.Verb]...)...)
			}
			if isThere {
				u.written = append(u.written, write{place: place})
			}
			switch {
			case lacksRight(err):
				doubt = "if it is still this application's: " + reasonOf(err)
			case errors.Is(err, errDenied) && !r.isPartial:
				step.Verb, step.Reason = Fail, "it would not be undone: "+err.Error()
			case err != nil && !errors.Is(err, errDenied):
				return err
			case !isThere:
				continue
			case slices.ContainsFunc(r.lookups, func(lookup objects.Place) bool { return covers(lookup, place) }):
				u.add(Unknown, "what follows once "+record.Description+" is gone", "a lookup may find it until then")
			}
		}
		if r.isPartial {
			doubt = "unless a resource that is not known yet declares it"
		}
		if doubt != "" {
			step.Verb, step.Reason = Unknown, "it would be "+participles[step.Verb]+" "+doubt
		}
		u.steps = append(u.steps, step)
	}
	return nil
}

var participles = map[Verb]string{Undo: "undone", Prune: "pruned", Release: "released", Restore: "restored"}

func (u *update) inverseOf(record effects.Record) Verb {
	switch {
	case record.Object == nil:
		return Undo
	case u.inventory.Entry(record.ID).Object.Adopting:
		return Restore
	case record.Retain || u.head.HoldsRetained(record.ID):
		return Release
	}
	return Prune
}

// takeOver gives the head the `retain` of the new revision, which decides whether a Namespace or a CRD stays.
func (r *rehearsal) takeOver() {
	r.head = r.head.Clone()
	for _, record := range r.records {
		r.head.Effects = append(slices.DeleteFunc(r.head.Effects, func(e effects.Record) bool { return e.ID == record.ID }), record)
	}
}
