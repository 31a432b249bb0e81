package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// conclude writes the status that a pass has come to, if that is news, and returns what ended the pass.
func (p *pass) conclude(ctx context.Context, failure error) error {
	// A conflict means that the object has changed, and that change brings another pass.
	if p.gone || apierrors.IsConflict(failure) || ctx.Err() != nil {
		return nil
	}
	o := p.outcome(problemOf(failure, v1alpha1.APIErrorReason))
	status := p.status(o)
	shown := &p.object.Status
	defer func() { p.measure(shown, o) }()
	if p.catchingUp(o, &status) || p.settling(o) || !isNews(&p.object.Status, &status) {
		return failure
	}
	if err := p.writeStatus(ctx, &status); err != nil {
		return errors.Join(failure, client.IgnoreNotFound(err))
	}
	shown = &status
	p.announce(&p.object.Status, &status)
	return failure
}

func (p *pass) status(o outcome) v1alpha1.TeloApplicationStatus {
	status := v1alpha1.TeloApplicationStatus{
		ObservedGeneration: p.object.Generation, Conditions: p.conditions(o),
		Revision: p.object.Status.Revision, ReadyRevision: o.head.Ready,
		Resources: boundResources(o.resources), Effects: effectStatuses(o.head), LastHandledReconcileAt: p.request,
	}
	if p.desired != nil && !p.object.Spec.Suspend {
		status.Revision = p.desired.ID
	}
	if p.ledger == nil {
		status.Effects = p.object.Status.Effects
	}
	p.showPods(&status)
	for _, port := range p.ports() {
		status.Ports = append(status.Ports, v1alpha1.PortStatus(port))
	}
	return status
}

// volatile matches what differs each time an error is the same: times, ids, addresses and ports.
var volatile = regexp.MustCompile(`\b[[:xdigit:]]{8,}(-[[:xdigit:]]+)*\b|\d[\d.:TZ-]{3,}\w*`)

// isNews does not count a failure that comes again with other times or ports in its text.
func isNews(old, next *v1alpha1.TeloApplicationStatus) bool {
	return !equality.Semantic.DeepEqual(old, next) && !equality.Semantic.DeepEqual(masked(old), masked(next))
}

func masked(status *v1alpha1.TeloApplicationStatus) *v1alpha1.TeloApplicationStatus {
	status = status.DeepCopy()
	failures := []string{v1alpha1.InitFailedReason, v1alpha1.TargetFailedReason, v1alpha1.PodFailedReason, v1alpha1.WithheldReason,
		v1alpha1.InverseRefusedReason, v1alpha1.TimedOutReason, v1alpha1.LedgerUnavailableReason, v1alpha1.RolledBackReason}
	for i, condition := range status.Conditions {
		if slices.Contains(failures, condition.Reason) {
			status.Conditions[i].Message = volatile.ReplaceAllString(condition.Message, "")
		}
	}
	for i, resource := range status.Resources {
		status.Resources[i].Message = volatile.ReplaceAllString(resource.Message, "")
	}
	return status
}

// writeStatus replaces the whole status, which nobody else writes, so an edit of the spec is no conflict.
func (p *pass) writeStatus(ctx context.Context, status *v1alpha1.TeloApplicationStatus) error {
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"add","path":"/status","value":%s}]`, p.uid, data)
	patched := p.stub()
	if err := p.r.clients.Cached.Status().Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return err
	}
	p.written = patched.ResourceVersion
	return nil
}
