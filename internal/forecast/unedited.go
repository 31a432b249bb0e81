package forecast

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
)

// followGiven is for an application that gets no new revision, and that the other objects may still move.
// current is nil unless it has settled.
func (u *update) followGiven(ctx context.Context, current *resolved) error {
	if current != nil {
		return u.followLookups(ctx, current)
	}
	return u.resume(ctx)
}

// followLookups is for an application that has settled. That boots anew if it looks up an object that changes.
func (u *update) followLookups(ctx context.Context, current *resolved) error {
	mentionsLookup := func(file []byte) bool { return bytes.Contains(file, []byte("Lookup")) }
	if len(u.status().Imports) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(current.Files)), mentionsLookup) {
		return nil
	}
	if err := u.recall(ctx, current); err != nil {
		return err
	}
	isLookedUp := func(place objects.Place) bool {
		return slices.ContainsFunc(u.baseline.lookups, func(lookup objects.Place) bool { return covers(lookup, place) })
	}
	if !u.changesAny(isLookedUp) {
		return nil
	}
	u.keepsRevision = true
	return u.rehearseIfAffected(ctx, current)
}

// retriedReasons are those of an application that goes on as soon as it has what it lacks.
var retriedReasons = []string{v1alpha1.WaitingReason, v1alpha1.InitFailedReason, v1alpha1.UnhealthyReason}

// resume is for an application that is not Ready, and may lack just what would be applied: an object that it
// looks up, a right or a CRD.
func (u *update) resume(ctx context.Context) error {
	ready := u.notReady()
	if ready == nil || !slices.Contains(retriedReasons, ready.Reason) || !u.changesAny(func(objects.Place) bool { return true }) {
		return nil
	}
	attempted, err := u.resolve(ctx, u.live, nil)
	if err != nil || attempted.whyNoFiles != "" {
		return ctx.Err()
	}
	status := u.status()
	// A checkout may hold any commit, so only the ID can tell that it is the one that is attempted.
	if (attempted.isWhole() || attempted.spec.SourceRef != nil) && attempted.ID != status.Revision {
		return nil
	}
	if err := u.recall(ctx, nil); err != nil {
		return err
	}
	u.keepsRevision = status.Revision == status.ReadyRevision
	return u.rehearseIfAffected(ctx, attempted)
}

// rehearseIfAffected leaves out what the application would do, or fail at, without the apply too.
func (u *update) rehearseIfAffected(ctx context.Context, revision *resolved) error {
	notes := u.notes
	err := u.rehearse(ctx, revision)
	if !u.isAffected {
		u.steps, u.written, u.notes = nil, nil, notes
	}
	return err
}

// notReady returns the condition Ready if that is false of the spec in the cluster, and otherwise nil.
func (u *update) notReady() *metav1.Condition {
	ready := meta.FindStatusCondition(u.status().Conditions, v1alpha1.ReadyCondition)
	if ready == nil || ready.Status != metav1.ConditionFalse || u.status().ObservedGeneration != u.live.Generation {
		return nil
	}
	return ready
}

// noteTrouble keeps a forecast without steps from reading as if all were well.
func (u *update) noteTrouble() {
	if ready := u.notReady(); ready != nil && len(u.steps) == 0 {
		u.note("It is not Ready now (%s): %s", ready.Reason, printable(ready.Message))
	}
}
