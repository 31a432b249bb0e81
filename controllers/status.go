package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/text"
)

// conclude publishes what a pass has come to, writes its status if that is news, and returns what
// kept its plan from being carried out.
func (a *application) conclude(ctx context.Context, object *v1alpha1.TeloApplication, next *plan.Plan, failure error) error {
	a.publisher.publish(ctx, a, object, next)
	next.Conclude(problemOf(failure, v1alpha1.APIErrorReason), a.publisher.unpublished)
	a.memory = next.Memory
	if !next.WakeAt.IsZero() {
		a.r.wakeAfter(a.key, time.Until(next.WakeAt))
	}
	status, shown := a.status(object, next), &object.Status
	defer func() { a.measure(object, shown, next) }()
	if delay := time.Until(a.debounce.holdUntil(object, next, &status)); delay > 0 {
		a.r.wakeAfter(a.key, delay)
		return failure
	}
	if !isNews(shown, &status) || ctx.Err() != nil {
		return failure
	}
	if err := a.writer.setStatus(ctx, &status); err != nil {
		return errors.Join(failure, client.IgnoreNotFound(err))
	}
	a.writer.announce(shown, &status)
	shown = &status
	return failure
}

// status keeps of the old one what the plan has no word on.
func (a *application) status(object *v1alpha1.TeloApplication, next *plan.Plan) v1alpha1.TeloApplicationStatus {
	o, old := &next.Outcome, &object.Status
	status := v1alpha1.TeloApplicationStatus{
		ObservedGeneration: object.Generation, Revision: old.Revision, ReadyRevision: old.ReadyRevision, Effects: old.Effects, Ports: old.Ports,
		LastHandledReconcileAt: cmp.Or(object.Annotations[v1alpha1.RequestedAtAnnotation], old.LastHandledReconcileAt),
	}
	if next.Waiting || next.State == plan.Blocked {
		status.LastHandledReconcileAt = old.LastHandledReconcileAt
	}
	if head := next.Ledger; head != nil {
		status.ReadyRevision, status.Effects = head.Ready, effectStatuses(head)
	}
	if desired := a.resolver.revision; desired != nil && !object.Spec.Suspend && object.DeletionTimestamp == nil {
		status.Revision = desired.ID
	}
	status.Source, status.Imports = a.resolver.sourceStatus(object, &status), importStatuses(old, status.ReadyRevision, a.lastReady)
	status.Inventory = a.stocktaker.inventory(old.Inventory, next.Ledger, &a.resolver)
	status.Outputs = outputStatuses(old.Outputs, o.Outputs)
	status.Conditions = conditionsOf(object, o, status.ReadyRevision)
	for _, resource := range o.Resources {
		status.Resources = append(status.Resources, v1alpha1.ResourceStatus(resource))
	}
	if route := next.Route; route != nil {
		status.Ports = nil
		for _, port := range route.Ports {
			status.Ports = append(status.Ports, v1alpha1.PortStatus{
				Name: port.Name, Port: port.Port, TargetPort: port.Target, Address: a.r.placement.address(a.key, route.To, port),
			})
		}
	}
	// The pods of a shared runner are its TeloRunner's to count. Otherwise each rollout would write every status.
	if o.Runner.Dedicated {
		status.Replicas, status.ReadyReplicas, status.Selector = o.Replicas, o.ReadyReplicas, labels.FormatLabels(o.Runner.Selector())
	}
	return status
}

func effectStatuses(head *ledger.Head) []v1alpha1.EffectStatus {
	const refusing = "Refusing"
	var statuses []v1alpha1.EffectStatus
	for _, record := range head.Effects {
		status := v1alpha1.EffectStatus{
			ID: record.ID, Resource: text.Clip(record.Resource, text.MaxName), Description: text.Clip(record.Description, text.MaxName), State: string(record.State),
		}
		if plan.IsRefusing(record) {
			status.State = refusing
		}
		statuses = append(statuses, status)
	}
	order := []string{refusing, string(effects.Undoing), string(effects.Pending), string(effects.Done)}
	slices.SortStableFunc(statuses, func(a, b v1alpha1.EffectStatus) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	return text.First(statuses)
}
