package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/services"
	"github.com/telo-operator/telo-operator/internal/validators"
)

// publisher keeps what the cluster shows of an application's boots, beside its status: the Service, the
// validators' ConfigMap, the note of its files, and what a dedicated pod mounts.
type publisher struct {
	routed plan.Routed
	// unpublished is why the Service is not as it should be.
	unpublished *runner.Problem
	retries     plan.Backoff
	// checkedRoute is set once no route to an earlier manager's pod is left.
	checkedRoute bool

	// validators is nil while it is not known which the live revisions use.
	validators validators.Entries
	// wrote is a boot that has written the application's first file, and location is where.
	wrote    *boot
	location string

	kept    []byte
	keptTag string
}

// gather takes what there is to publish from reports that are up to date.
func (p *publisher) gather(a *application, seen *observation) {
	used, isKnown := validators.Entries{}, true
	var ports []runner.Port
	isReported := false
	for _, view := range seen.Views {
		for _, replica := range view.Replicas {
			isReported = isReported || len(replica.Report.Boots) > 0
			if !replica.Runner.Dedicated {
				ports = append(ports, replica.Report.Ports...)
			}
			for i := range replica.Report.Boots {
				report := &replica.Report.Boots[i]
				artifacts, _ := a.r.fleet.Artifacts(replica, a.key.Name, report.ID)
				maps.Copy(used, artifacts.Validators)
				isKnown = isKnown && report.Stop == 0 && report.Phase != runner.Queued && report.Phase != runner.Compiling
				if known := a.boots.get(report.ID); known != nil && !known.marked && report.WroteFiles != "" {
					p.wrote, p.location = known, report.WroteFiles
				}
			}
		}
	}
	if isReported {
		a.r.placement.ports.Keep(a.key, ports)
	}
	// Those of a job that has finished stay, for its next run.
	if len(used) > 0 && isKnown {
		p.validators = used
	}
}

// publish tries again with backoff whatever fails.
func (p *publisher) publish(ctx context.Context, a *application, object *v1alpha1.TeloApplication, next *plan.Plan) {
	if next.Waiting {
		return
	}
	err := errors.Join(p.dropManagerRoute(ctx, a, object), p.route(ctx, a, object, next.Route))
	if !apierrors.IsConflict(err) {
		p.unpublished = problemOf(err, v1alpha1.ServiceFailedReason)
	}
	retry := err != nil
	complain := func(err error, message string) {
		retry = retry || err != nil
		if err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
			a.log.Error(err, message)
		}
	}
	complain(p.noteFiles(ctx, a, object), "Cannot note that the application has files")
	if p.validators != nil && object.DeletionTimestamp == nil {
		complain(a.r.validators.Sync(ctx, object, p.validators), "Cannot write the validator cache")
	}
	if retry {
		p.retries = p.retries.Next(time.Now())
		a.r.wakeAfter(a.key, time.Until(p.retries.Until))
	}
}

func (p *publisher) route(ctx context.Context, a *application, object *v1alpha1.TeloApplication, route *plan.Route) (err error) {
	switch {
	case route == nil:
		return nil
	case !a.r.placement.hasServices():
	case len(route.Ports) == 0 || !a.r.placement.isPods(route.To):
		err = services.Withdraw(ctx, a.r.clients, a.r.clients.Cached, object)
	default:
		err = services.Publish(ctx, a.r.clients, object, a.anchor, route.To.Selector(), route.Ports)
	}
	if len(route.Ports) == 0 {
		a.r.placement.ports.Keep(a.key, nil)
	}
	if err == nil && p.routed.To != route.To {
		p.routed = plan.Routed{To: route.To, Since: time.Now()}
		a.wake()
	}
	return err
}

// dropManagerRoute goes by a status that the first release wrote, whose ports have no targets.
func (p *publisher) dropManagerRoute(ctx context.Context, a *application, object *v1alpha1.TeloApplication) error {
	if p.checkedRoute || !a.r.placement.hasServices() || !slices.ContainsFunc(object.Status.Ports, func(port v1alpha1.PortStatus) bool { return port.TargetPort == 0 }) {
		return nil
	}
	err := services.DropManagerRoute(ctx, a.r.clients, object)
	p.checkedRoute = err == nil
	return err
}

// noteFiles sets the annotation once for a boot, so that whoever removes it is not overruled.
func (p *publisher) noteFiles(ctx context.Context, a *application, object *v1alpha1.TeloApplication) error {
	if p.wrote == nil {
		return nil
	}
	noted := object.Annotations[v1alpha1.HasFilesAnnotation]
	isOnClaim := strings.HasPrefix(p.location, runner.ClaimPrefix)
	if noted == "" || isOnClaim && !strings.HasPrefix(noted, runner.ClaimPrefix) {
		if err := a.writer.annotate(ctx, v1alpha1.HasFilesAnnotation, &p.location); err != nil {
			return err
		}
	}
	if isOnClaim && !p.wrote.replica.Runner.Dedicated {
		namespace, err := namespaceOf(ctx, a.r.clients.Cached, a.key.Namespace)
		if folder, exists := a.r.placement.stateDir.Uncopied(namespace.UID, a.key.Name); err == nil && exists {
			err = folder.MarkCopied(p.location)
		}
		if err != nil {
			return err
		}
	}
	p.wrote.marked, p.wrote = true, nil
	return nil
}

// keptFor returns what a new dedicated pod is to mount, with a tag for it, or nothing to leave that as it is.
func (p *publisher) keptFor(a *application, seen *observation) (kept []byte, tag string) {
	head := seen.Head
	if head == nil || head.Ready == "" {
		return nil, ""
	}
	tag = resolve.Digest(head.Ready, head.ReadyBasis())
	if p.keptTag == tag {
		return p.kept, tag
	}
	for _, view := range seen.Views {
		for _, replica := range view.Replicas {
			for _, report := range replica.Report.Boots {
				if report.Serves() && report.Revision == head.Ready && report.Basis == head.ReadyBasis() && replica.Runner.Dedicated {
					// A revision that is too large, or a job, leaves nothing to mount.
					artifacts, _ := a.r.fleet.Artifacts(replica, a.key.Name, report.ID)
					p.kept, p.keptTag = append([]byte{}, fleet.Bytes(artifacts.Kept)...), tag
					return p.kept, tag
				}
			}
		}
	}
	if head.ReadyIsJob {
		return []byte{}, tag
	}
	return nil, ""
}
