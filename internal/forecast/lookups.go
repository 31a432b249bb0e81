package forecast

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/runner"
)

// lookups is the kernel.Lookups of a rehearsal.
type lookups func(context.Context, effects.Query) (kernel.Found, error)

func (l lookups) Find(ctx context.Context, query effects.Query) (kernel.Found, error) {
	if kernel.IsUnknown(fmt.Sprint(query, query.Selector)) {
		return kernel.Found{}, errUnknown("what it looks up depends on a value that is not known yet")
	}
	return l(ctx, query)
}

func (lookups) Follow(ctx context.Context, _ effects.Query, _ func(kernel.Found, error)) {
	<-ctx.Done()
}

// lookUp reads what matches now.
func lookUp(ctx context.Context, client *objects.Client, query effects.Query) (place objects.Place, found kernel.Found, err error) {
	lookup := client.Lookup(query)
	if place, err = lookup.Place(); err != nil {
		return place, found, err
	}
	var answer runner.Found
	if err := lookup.Read(ctx, func(read runner.Found) { answer = read }); err != nil {
		return place, found, err
	}
	found.Description = answer.Description
	for _, data := range answer.Objects {
		object := &value.Map{}
		if err := object.UnmarshalJSON(data); err != nil {
			return place, found, err
		}
		found.Objects = append(found.Objects, object)
	}
	return place, found, nil
}

// foundUnknown is an object of which nothing is known, not even that it exists.
func foundUnknown(place objects.Place, unknown string) kernel.Found {
	return kernel.Found{Description: describePlace(place), Objects: []*value.Map{value.MapOf(kernel.UnknownFields, unknown)}}
}

// covers reports whether a lookup may find an object.
func covers(lookup, object objects.Place) bool {
	return lookup.Kind == object.Kind && lookup.Namespace == object.Namespace && (lookup.Name == "" || lookup.Name == object.Name)
}

// find answers a lookup as it would be answered once all is applied.
func (r *rehearsal) find(ctx context.Context, query effects.Query) (kernel.Found, error) {
	place, found, err := lookUp(ctx, r.objects, query)
	if objects.IsUnknownKind(err) && r.expect(isDefinition) {
		return found, errUnknown("%v, and a CRD that would be applied may bring it", err)
	} else if place.Resource.Empty() {
		return found, err
	}
	verb := "get"
	if query.Selector != nil {
		verb = "list"
	}
	if err := r.permit(ctx, place, verb); err != nil {
		return found, err
	}
	r.mu.Lock()
	r.lookups = append(r.lookups, place)
	r.mu.Unlock()
	isTouched := r.expect(func(other objects.Place) bool { return covers(place, other) })
	given := r.given.at(place)
	switch {
	case isTouched && query.Selector != nil:
		return found, errUnknown("it lists a kind of which the same apply writes an object")
	case isTouched && given != nil && given.after != nil:
		return foundAs(given, query), nil
	case isTouched:
		return foundUnknown(place, kernel.NewUnknown()), nil
	case lacksRight(err) && query.Selector == nil && slices.Contains(r.baseline.lookups, place):
		return foundUnknown(place, unseen(describePlace(place))), nil
	case lacksRight(err):
		return found, errUnknown("%s", reasonOf(err))
	}
	return found, err
}

// foundAs is an object that the user would apply, with its fields but without what the API server would add.
func foundAs(given *givenObject, query effects.Query) kernel.Found {
	written := given.written.DeepCopy()
	if written.GetAPIVersion() != query.APIVersion {
		return foundUnknown(given.place, kernel.NewUnknown())
	}
	c := completion{known: folded(written.Object, encoded)}
	fields := c.foreseen(given.after, given.before)
	return kernel.Found{Description: describePlace(given.place), Objects: []*value.Map{asReady(fields).Object}}
}
