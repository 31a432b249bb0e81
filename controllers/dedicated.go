package controllers

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/dedicated"
	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/owned"
)

// watchPods gives each dedicated boot the progress of its pods.
func (p *pass) watchPods(ctx context.Context) (err error) {
	if p.pods, err = p.r.deployer.Observe(ctx, p.object); err != nil {
		return err
	}
	for _, b := range []*boot{p.serving, p.attempt} {
		workload := b.place().workload
		if workload == nil {
			continue
		}
		health := p.pods.Health(workload)
		if health.Failing() && p.request != p.object.Status.LastHandledReconcileAt {
			p.retryPods = true
		}
		b.mu.Lock()
		b.reached = podProgress(health, b == p.serving)
		b.mu.Unlock()
		if b == p.attempt && health.RolledOut {
			p.metrics.Booted(time.Since(b.began))
		}
	}
	return nil
}

// replaceServing lets the serving boot go. One that pods take over from goes on listening until the
// nodes' proxies have stopped sending it clients.
func (p *pass) replaceServing() {
	if old := p.serving; old.place().shared() && p.attempt.place().dedicated {
		time.AfterFunc(pod.Linger, old.cancel)
		p.serving, p.retired = nil, append(p.retired, old)
	}
	p.retire(&p.serving)
}

// deploy keeps the Deployment as the boots need it, and until clients are routed elsewhere. Trouble
// with it is tried again with backoff.
func (p *pass) deploy(ctx context.Context, routed bool) {
	var err error
	if p.needsPods() {
		err = p.applyPods(ctx)
	} else if routed && (p.deployed || p.pods.Deployment != nil) {
		err = p.r.deployer.Remove(ctx, p.object)
		p.deployed = err != nil
	}
	if err != nil {
		p.r.wakeAfter(p.key, p.redeploy.next())
	}
	if err != nil && !cacheIsBehind(err) {
		p.obstruct(passing(v1alpha1.PodFailedReason, "%s", clip(err.Error(), maxMessage)))
	}
}

func cacheIsBehind(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// needsPods errs towards keeping them: they may serve a revision that this manager cannot read.
func (p *pass) needsPods() bool {
	if p.serving == nil {
		return p.object.Spec.Dedicated != nil && !p.rolledBack() || p.attempt.place().dedicated
	}
	return !p.serving.place().shared() || p.attempt.place().dedicated && p.attempt.progress().phase != invalid
}

// applyPods scales whatever else is going on, so that an autoscaler never waits for a revision.
func (p *pass) applyPods(ctx context.Context) error {
	change := dedicated.Change{Workload: p.leadingWorkload()}
	if change.Workload == nil && p.pods.Deployment == nil {
		return nil
	}
	if settings := p.object.Spec.Dedicated; settings != nil {
		change.Replicas = settings.Replicas
	}
	if p.retryPods && change.Workload != nil {
		change.Retry = p.request
	}
	p.deployed = true
	deployment, err := p.r.deployer.Apply(ctx, p.object, change)
	if err == nil {
		p.pods.Deployment, p.retryPods = deployment, p.retryPods && change.Workload == nil && !p.object.Spec.Suspend
	}
	if change.Workload == nil || cacheIsBehind(err) {
		return err
	}
	if err != nil && p.pods.Deployment != nil {
		_, _ = p.r.deployer.Apply(ctx, p.object, dedicated.Change{Replicas: change.Replicas}) // The first error brings a retry.
	}
	return cmp.Or(err, p.pruneBundles(ctx, change.Workload))
}

// pruneBundles waits until it is known what the serving revision mounts.
func (p *pass) pruneBundles(ctx context.Context, leading *dedicated.Workload) error {
	switch serving := p.serving.place(); {
	case serving.workload != nil:
		return p.r.deployer.Prune(ctx, p.object, p.pods, leading, serving.workload)
	case p.serving == nil || serving.shared():
		return p.r.deployer.Prune(ctx, p.object, p.pods, leading)
	}
	return nil
}

// leadingWorkload returns what the Deployment should roll to, or nil to leave it as it is. That is
// the attempt, and the serving revision again once no attempt can use the pods.
func (p *pass) leadingWorkload() *dedicated.Workload {
	switch attempt := p.attempt.place(); {
	case p.object.Spec.Suspend:
		return nil
	case attempt.workload != nil:
		return attempt.workload
	case attempt.dedicated && p.attempt.progress().problem == nil:
		return nil // It is being compiled.
	case p.attempt == nil && p.draining():
		return nil // Another attempt may follow.
	}
	return p.serving.place().workload
}

// removePods reports whether they are gone. Those of a dead node hold a deletion only until the timeout.
func (p *pass) removePods(ctx context.Context) (_ bool, err error) {
	if p.pods, err = p.r.deployer.Observe(ctx, p.object); err != nil {
		return false, err
	}
	if p.deployed || p.pods.Deployment != nil || p.object.Spec.Dedicated != nil {
		if err := p.r.deployer.Remove(ctx, p.object); err != nil {
			return false, err
		}
	}
	if p.pods.Pods() == 0 || p.deletionIsOverdue() {
		return true, nil
	}
	p.obstruct(passing(v1alpha1.DeletingReason, "waiting for its pods to drain"))
	return false, nil
}

// showPods fills in what the scale subresource reads.
func (p *pass) showPods(status *v1alpha1.TeloApplicationStatus) {
	if p.object.Spec.Dedicated != nil {
		status.Selector = labels.FormatLabels(owned.Labels(p.key.Name))
	}
	if p.pods == nil {
		status.Replicas, status.ReadyReplicas = p.object.Status.Replicas, p.object.Status.ReadyReplicas
	} else if deployment := p.pods.Deployment; deployment != nil {
		status.Replicas, status.ReadyReplicas = deployment.Status.Replicas, deployment.Status.ReadyReplicas
	}
}
