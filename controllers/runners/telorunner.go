package runners

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pods"
	"github.com/telo-operator/telo-operator/internal/text"
)

// usersOf names the applications that need a TeloRunner or may come to: one that is being deleted can
// still have an action to undo, in the runner or in its stand-in.
func (r *Reconciler) usersOf(ctx context.Context, s *snapshot) ([]string, error) {
	standIn := s.id.Key
	standIn.Undoing = true
	users := sets.New(s.demand.Users...).Insert(r.fleet.Demand(standIn).Users...)
	var apps v1alpha1.TeloApplicationList
	err := r.clients.Cached.List(ctx, &apps, client.InNamespace(s.id.Namespace), client.UnsafeDisableDeepCopy)
	for i := range apps.Items {
		if keyFor(&apps.Items[i]) == s.id.Key {
			users.Insert(apps.Items[i].Name)
		}
	}
	return sets.List(users), err
}

// holdTeloRunner keeps the finalizer on a TeloRunner for as long as it has users.
func (r *Reconciler) holdTeloRunner(ctx context.Context, s *snapshot) error {
	if s.teloRunner == nil || s.id.Key.Undoing {
		return nil
	}
	users, err := r.usersOf(ctx, s)
	if err != nil {
		return err
	}
	changed, after := false, s.teloRunner.DeepCopy()
	switch {
	case len(users) > 0 && after.DeletionTimestamp == nil:
		changed = controllerutil.AddFinalizer(after, v1alpha1.RunnerFinalizer)
	case len(users) == 0 && s.demand.Complete:
		changed = controllerutil.RemoveFinalizer(after, v1alpha1.RunnerFinalizer)
	}
	if !changed {
		return nil
	}
	return client.IgnoreNotFound(r.clients.Cached.Patch(ctx, after, client.MergeFromWithOptions(s.teloRunner, client.MergeFromWithOptimisticLock{})))
}

// reportTeloRunner writes its status, once it is known who uses it.
func (r *Reconciler) reportTeloRunner(ctx context.Context, s *snapshot, seen fleet.Observation) error {
	if s.teloRunner == nil || s.id.Key.Undoing || !s.demand.Complete {
		return nil
	}
	users, err := r.usersOf(ctx, s)
	if err != nil {
		return err
	}
	after := s.teloRunner.DeepCopy()
	status := &after.Status
	status.ObservedGeneration, status.Applications = after.Generation, int32(len(users))
	status.Selector = labels.FormatLabels(s.id.Key.Selector())
	status.Replicas, status.ReadyReplicas = 0, 0
	for _, place := range seen.Places {
		if !place.Ending {
			status.Replicas++
		}
		if !place.Ending && place.Routed {
			status.ReadyReplicas++
		}
	}

	ready := readiness(s, seen, users)
	ready.Type, ready.ObservedGeneration = v1alpha1.ReadyCondition, after.Generation
	meta.SetStatusCondition(&status.Conditions, ready)
	if ready.Status == metav1.ConditionTrue {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ReconcilingCondition)
	} else {
		reconciling := ready
		reconciling.Type, reconciling.Status = v1alpha1.ReconcilingCondition, metav1.ConditionTrue
		meta.SetStatusCondition(&status.Conditions, reconciling)
	}
	if equality.Semantic.DeepEqual(s.teloRunner.Status, after.Status) {
		return nil
	}
	// A patch that is made from an outdated status would leave a mix of the two.
	return client.IgnoreNotFound(r.clients.Cached.Status().Patch(ctx, after, client.MergeFromWithOptions(s.teloRunner, client.MergeFromWithOptimisticLock{})))
}

func readiness(s *snapshot, seen fleet.Observation, users []string) metav1.Condition {
	not := func(reason, message string) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
	}
	switch {
	case s.teloRunner.DeletionTimestamp != nil && len(users) > 0:
		return not(v1alpha1.DeletingReason, "it stays while these applications use it: "+text.Names(users))
	case !s.isNeeded():
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: v1alpha1.IdleReason, Message: "no application needs it, so it has no pods"}
	case seen.Trouble != "":
		return not(v1alpha1.RunnerUnavailableReason, seen.Trouble)
	case !pods.IsRolledOut(s.Deployment):
		return not(v1alpha1.ProgressingReason, "waiting for its pods")
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: v1alpha1.RunningReason, Message: fmt.Sprintf("%d of %[1]d pods are ready", seen.Wanted)}
}
