package objects

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Immutable is the code for a change that only replacing the object could make.
const Immutable = "ERR_OBJECT_IMMUTABLE"

// holdsData has the kinds whose deletion takes more with it than the manifest can make again.
var holdsData = []string{"PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition.apiextensions.k8s.io"}

// saysImmutable has the words of the built-in kinds. Others are known by a trial.
var saysImmutable = regexp.MustCompile(`(?i)immutable|(cannot|may not) (be )?(change|update)|updates to .* are forbidden`)

// immutableFields returns the causes of a refused update if the same object could be created, and
// otherwise an error. So nothing is ever deleted for an object that would be refused all the same.
func (o *Object) immutableFields(ctx context.Context, desired *unstructured.Unstructured, refusal error) (string, error) {
	causes := describeCauses(refusal)
	if causes == "" || isAllocated(refusal) {
		return "", refusal
	}
	switch err, says := o.tryCreating(ctx, desired), saysImmutable.MatchString(causes); {
	case err == nil, says && isTakenByItself(err):
		return causes, nil
	case says:
		return "", err
	}
	return "", refusal
}

// tryCreating is a dry run. The server validates and admits an object before it finds its name taken.
func (o *Object) tryCreating(ctx context.Context, desired *unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	trial := desired.DeepCopy()
	stripServerFields(trial)
	_, err := o.api.Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: fieldManager})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// isTakenByItself tells the refusals that the object which is still there may be the cause of.
func isTakenByItself(err error) bool {
	return isAllocated(err) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

// mayReplace returns the error for a change, of the given fields, that is not to be made by replacing.
func (o *Object) mayReplace(record effects.Record, fields string) error {
	var way string
	switch {
	case slices.Contains(holdsData, o.kind.GroupKind().String()):
		way = "`replace` never deletes a " + o.kind.Kind + ", so undo the change, or declare one of another name"
	case record.Retain:
		way = "`replace` never deletes what is retained, so undo the change, give it another name, or first take `retain` away"
	case !o.replace && !o.isJob():
		way = "set `replace: true` to delete it and make it again"
	default:
		return nil
	}
	return fault.New(Immutable, "%s. %s cannot be changed so; %s", fields, o.Description(), way)
}

// recreate deletes an object and makes it again. If the old one lingers it is returned, and whoever
// follows it goes on from there. The kept values are in the ledger meanwhile.
func (o *Object) recreate(ctx context.Context, record effects.Record, kept []keptValue, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	place := *record.Object
	// What was adopted cannot be put back as it was found, and no failure is to delete it.
	record.Inherited = record.Inherited || place.Previous != nil
	place.Previous, place.Carried = nil, nil
	if kept != nil {
		place.Carried = encode(kept)
	}
	record.Object = &place
	if err := o.announce(ctx, live, func() error { return o.ledger.Put(ctx, record) }); err != nil {
		return nil, err
	}
	if err := o.discard(ctx, live); err != nil {
		return nil, err
	}
	o.boot.Event(v1alpha1.ReplacedReason, record, "was deleted, to be made again as it is declared now")
	left, err := o.get(ctx)
	if err != nil || left != nil {
		return left, err
	}
	desired, err := o.render(kept)
	if err != nil {
		return nil, err
	}
	created, err := apply(context.WithoutCancel(ctx), o.api, desired, nil)
	if err != nil {
		return nil, o.explain(ctx, desired, err)
	}
	return created, o.recordDone(ctx, record, created)
}

// discard deletes an object, without waiting for it to go.
func (o *Object) discard(ctx context.Context, live *unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := remove(ctx, o.api, live); err != nil && !errors.Is(err, effects.ErrUnfinished) {
		return fmt.Errorf("cannot delete %s to replace it: %w", o.Description(), err)
	}
	return nil
}
