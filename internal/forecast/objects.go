package forecast

import (
	"context"
	"errors"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
)

var (
	jobKind     = schema.GroupKind{Group: "batch", Kind: "Job"}
	serviceKind = schema.GroupKind{Kind: "Service"}
)

// verbsOf has the rights that each step takes, beside get. To create an object by applying it takes both of its two.
var verbsOf = map[Verb][]string{
	Create: {"create", "patch"}, Change: {"patch"}, Replace: {"patch", "create", "delete"},
	Prune: {"delete"}, Release: {"patch"}, Restore: {"patch"},
}

// verdict is what applying an object would come to.
type verdict struct {
	// step has no verb if the object stays as it is.
	step Step
	seen kernel.Observation
	// labels are nil unless a dry run has shown them.
	labels labelings
}

// apply is what a rehearsal does in place of applying an object.
func (r *rehearsal) apply(ctx context.Context, o *object, declared effects.Record) (kernel.Observation, error) {
	if err := r.permit(ctx, o.Place(), "get"); err != nil {
		return kernel.Observation{}, err
	}
	v, err := r.judgeObject(ctx, o, declared)
	if err == nil {
		err = r.permit(ctx, o.Place(), verbsOf[v.step.Verb]...)
	}
	place := o.Place()
	apiVersion, _ := o.declared["apiVersion"].(string)
	declared.Object = &effects.ObjectRecord{APIVersion: apiVersion, Kind: place.Kind.Kind, Plural: place.Resource.Resource, Namespace: place.Namespace, Name: place.Name}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.declared[declared.ID], r.records = nil, append(r.records, declared)
	if err == nil && v.step.Verb != "" {
		v.step.Subject, v.step.Resource = o.Description(), declared.Resource
		r.declared[declared.ID], r.touched = &v.step, append(r.touched, write{place: place, labels: v.labels})
	}
	return v.seen, err
}

// permit fails if the ServiceAccount lacks a right, and nothing that would be applied can give it.
func (r *rehearsal) permit(ctx context.Context, place objects.Place, verbs ...string) error {
	err := r.account.check(ctx, place, verbs...)
	grants := func(other objects.Place) bool { return other.Kind.Group == rbacv1.GroupName }
	if errors.Is(err, errDenied) && !r.account.isMissing && r.expect(grants) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.awaitsRights = true
		return nil
	}
	return err
}

func (r *rehearsal) pastOf(o *object, id string) objects.Past {
	past := objects.Past{Entry: r.inventory.Entry(id)}
	if past.Entry == nil || past.Entry.State != effects.Done {
		return past
	}
	isKnown := !holds(o.declared, isUndecided)
	if same, canTell := past.Entry.Matches(o.Digest(), r.salts); isKnown && canTell {
		past.Same, past.Differs = same, !same
	} else if before := r.baseline.objects[id]; before != nil {
		past.Same = before.Digest() == o.Digest()
		past.Differs = !past.Same && isKnown && !holds(before.declared, isUndecided)
	}
	return past
}

func (r *rehearsal) judgeObject(ctx context.Context, o *object, declared effects.Record) (verdict, error) {
	past := r.pastOf(o, declared.ID)
	if past.Entry != nil && !past.Same && o.Place().Kind == jobKind && holds(o.declared, isUndecided) {
		return o.inDoubt(nil, "its declaration depends on a value that is not known yet, and it runs again if that changes it"), nil
	}
	c := &completion{values: r.baseline.values}
	trial, err := o.Try(ctx, declared, past, c.complete)
	if isRefusal(err) && !lacksRight(err) && holds(c.known, kernel.IsUnknown) {
		// A field that was left out may be required.
		c.sendsUnknowns = true
		trial, err = o.Try(ctx, declared, past, c.complete)
	}
	if trial.Before != nil {
		r.secrets.learnObject(trial.Before)
	}
	switch {
	case err == nil:
		v := o.judgeTrial(trial, c)
		if !holds(c.known["metadata"], kernel.IsUnknown) {
			v.labels = labelingsOf(trial.Before, trial.After)
		}
		return v, nil
	case lacksRight(err) && past.Same && trial.Rendered == nil:
		return verdict{seen: o.outline(unseen(declared.ID))}, nil
	case lacksRight(err), errors.Is(err, objects.ErrCannotTell):
		return o.inDoubt(c.creation(trial), reasonOf(err)), nil
	case lacksNamespace(err) && r.expect(func(p objects.Place) bool { return p.Kind == namespaceKind && p.Name == o.Place().Namespace }):
		step := Step{Verb: Create, Reason: "no dry run can check it before its namespace exists", change: c.creation(trial)}
		return verdict{step: step, seen: o.outline(kernel.NewUnknown())}, nil
	case isRefusal(err) && holds(c.known, kernel.IsUnknown):
		return o.inDoubt(c.creation(trial), "without the values that are not known yet, it is refused: "+err.Error()), nil
	case isRefusal(err) && r.expect(func(p objects.Place) bool { return strings.Contains(err.Error(), `"`+p.Name+`" not found`) }):
		return o.inDoubt(c.creation(trial), "it is refused for want of an object that would be applied too: "+err.Error()), nil
	}
	return verdict{}, err
}

func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered
}

func (o *object) inDoubt(shown *change, reason string) verdict {
	return verdict{step: Step{Verb: Unknown, Reason: reason, change: shown}, seen: o.outline(kernel.NewUnknown())}
}

func (o *object) judgeTrial(trial *objects.Trial, c *completion) verdict {
	before, after := trial.Before, trial.After
	isInDoubt := holds(c.known, isUndecided)
	if after != nil && before != nil && isInDoubt {
		before, after = objects.WithoutDigests(before), objects.WithoutDigests(after)
	}
	switch {
	case after == nil, !isInDoubt && !trial.Replaced && !differ(before, after):
		return verdict{seen: o.asItIs(trial)}
	case before == nil:
		return verdict{step: Step{Verb: Create, change: c.creation(trial)}, seen: asReady(c.foreseen(after, nil))}
	}
	shown := &change{before: before, after: c.withUnknowns(after)}
	// A dry run does not allocate the addresses and ids that the real one would.
	if trial.Replaced || o.Place().Kind == serviceKind {
		shown.after = c.withoutAllocated(after, before)
	}
	switch {
	case trial.Replaced:
		return verdict{step: Step{Verb: Replace, change: shown}, seen: asReady(c.foreseen(after, nil))}
	case isInDoubt && o.MayBeReplaced():
		return o.inDoubt(shown, "it is changed or replaced if the values that are not known yet are others")
	case isInDoubt && !differ(before, after):
		step := Step{Verb: Unknown, Reason: "it is changed if the values that are not known yet are others", change: shown}
		return verdict{step: step, seen: asReady(c.foreseen(after, before))}
	}
	return verdict{step: Step{Verb: Change, change: shown}, seen: asReady(c.foreseen(after, before))}
}

// asItIs leaves it to the controller whether an object that stays is ready.
func (o *object) asItIs(trial *objects.Trial) kernel.Observation {
	seen := o.outline(unseen(o.ID()))
	if trial.Before != nil {
		seen = asReady(forReaders(trial.Before))
	}
	told := trial.Seen
	seen.Progress, seen.Failed, seen.Final, seen.Leaving, seen.Established = told.Progress, told.Failed, told.Final, told.Leaving, false
	return seen
}
